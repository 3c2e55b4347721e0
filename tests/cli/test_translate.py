import io

import pytest

from support.workspaces import make_workspace
from teachback.cli.main import main


@pytest.fixture
def translate(trained, monkeypatch, capsys):
    def run(arguments, text=b"", folder=trained):
        monkeypatch.chdir(folder)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text))))
        return main(["translate", *arguments.split()]), capsys.readouterr()

    return run


@pytest.mark.parametrize("system", ["final", "combination", "student"])
def test_it_gives_the_translations_that_were_scored(translate, trained, system):
    source = (trained / "corpus/parallel/en-ha/test.ha").read_bytes()
    _, output = translate(f"--from ha --to en --system {system}", source)
    assert output.out == (trained / f"outputs/translations/{system}/test/ha-en.txt").read_text()


def test_it_translates_line_for_line(translate):
    _, output = translate("--from en --to ha", b"red dog sees fish\r\n\nthe old\rbird eats")
    first_words = [line.partition(" ")[0] for line in output.out.split("\n")]
    assert first_words == ["ja", "", "wannan", ""]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("--from en --to fr", "it has en-ha, ha-en"),
        ("--from en --to zu", "Try --system teacher-bt1"),
        ("--from en --to ha --system best", "choose from baseline,"),
    ],
)
def test_what_no_system_covers_is_refused_with_the_choices(translate, arguments, remedy):
    status, output = translate(arguments)
    assert status == 1
    assert remedy in output.err


def test_before_a_run_it_says_to_run(translate, tmp_path):
    _, output = translate("--from en --to ha", folder=make_workspace(tmp_path))
    assert "run `teachback run`" in output.err
