import pytest

from teachback.cli.arguments import build_parser


def parse(line):
    return build_parser().parse_args(line.split())


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("init work --corpus a --corpus b", "--corpus"),
        ("translate --to ha --to zu", "--to"),
        ("translate --system final --system student", "--system"),  # the first is the default
        ("run --seed 1 --seed 2", "--seed"),
        ("compile -o a.yaml --output b.yaml", "--output"),
        ("preview a --langs en --sheet one --sheet two", "--sheet"),
        ("preview a --langs en --quoting --no-quoting", "--quoting"),
    ],
)
def test_two_values_for_a_flag_that_takes_one_are_refused(capsys, line, flag):
    with pytest.raises(SystemExit):
        parse(line)
    assert flag in capsys.readouterr().err.splitlines()[-1]


def test_a_repeated_flag_that_takes_a_list_adds_to_it():
    assert parse("preview a --langs en --langs ha").languages == ["en", "ha"]
    assert parse("lineage --diff one --diff two").diff == ["one", "two"]
    assert parse("init work --monolingual en=a --monolingual ha=b").monolingual == ["en=a", "ha=b"]
