"""The words of a command line reach its function as they were typed, or are refused."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from teachback.cli.main import build_app, main


def parse(line):
    return build_app().parse_args(line)[1].arguments


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("init work --corpus a --corpus b", "--corpus"),
        ("translate --to ha --to zu", "--to"),
        ("translate --system final --system student", "--system"),  # the first is the default
        ("run --seed 1 --seed 2", "--seed"),
        ("compile -o a.yaml --output b.yaml", "--output"),
        ("preview a --langs en --quoting --no-quoting", "--no-quoting"),
        ("translate --system final --model folder", "--model"),
        ("run --variant wide --all-variants", "--all-variants"),
        ("promote --version 1.5", "--version"),
        ("run --seed none", "--seed"),
        ("init work --hours inf", "a number above 0"),
        ("run --label ' '", "--label"),
        ("run --label --smoke-test", "--label"),
        ("run --no-smoke-test", "--no-smoke-test"),
        ("run --empty-until", "--empty-until"),
        ("gc --ye", "--ye"),
        ("preview a --langs", "--langs"),
        ("score --ref a --lang en", "HYP"),
        ("compare --metric '[/b]:smile:'", "[/b]:smile:"),
        ("translat", '"translate"'),
        ("pull one https://ada:secret@example.org/", "ada:***@"),
    ],
)
def test_a_mistake_is_named_and_ends_with_status_2(capsys, monkeypatch, tmp_path, line, named):
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(line)) == 2
    assert named in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("preview a --langs en --langs ha", "languages", ["en", "ha"]),
        ("lineage --diff one --diff two", "diff", ["one", "two"]),
        ("lineage --diff", "diff", []),
        ("init w --monolingual en=a ha=b --monolingual c", "monolingual", ["en=a", "ha=b", "c"]),
        ("init w --bitext [1] --bitext {}", "bitext", [Path("[1]"), Path("{}")]),
        ("init w --bitext [1]", "bitext", [Path("[1]")]),
        ("translate [1]", "files", (Path("[1]"),)),
        ("translate a --to ha -- -b", "files", (Path("a"), Path("-b"))),
        ("translate --sheet None", "sheet", "None"),
        ("score --ref a - --lang en", "hypotheses", ["-"]),
        ("run --label=-x", "label", "-x"),
        ("promote --version 2", "version", 2),
        ("preview a --langs en --no-quoting", "quoting", False),
    ],
)
def test_values_arrive_as_they_were_typed(line, name, value):
    assert parse(line)[name] == value


def test_a_value_with_a_space_may_begin_with_a_dash(capsys):
    assert main(["compare", "--metric", "-20% text"]) == 2
    assert '"-20% text" for --metric' in capsys.readouterr().err


def test_every_word_after_fairseqs_tool_goes_to_that_tool(monkeypatch):
    words, started = ["--help", "-h", "--version", "--", "-", "--x", "-a b"], []
    monkeypatch.setattr("teachback.fairseq.installation.command", lambda x, rest: [x, *rest])
    monkeypatch.setattr("os.execv", lambda _, command: sys.exit(started.extend(command)))
    with pytest.raises(SystemExit):
        main(["fairseq", "train", *words])
    assert started == ["train", *words]


def test_help_describes_the_commands_and_imports_none():
    program = (
        "import sys; from teachback.cli.main import main; status = main(['--help']);"
        "loaded = [x for x in sys.modules if x.startswith(('teachback.cli.', 'pydantic'))];"
        "sys.exit(status or loaded != ['teachback.cli.main'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "Create a workspace." in printed


def test_bash_completes_commands_flags_and_choices(capsys):
    assert main(["completion", "bash"]) == 0
    script = capsys.readouterr().out
    for line in ("teachback transl", "teachback run --smo", "teachback compare --format la"):
        script += f"""
            COMP_LINE="{line}" COMP_POINT={len(line)} COMP_WORDS=({line})
            COMP_CWORD={line.count(" ")}; _teachback; echo "${{COMPREPLY[@]}}"
        """
    printed = subprocess.check_output(["bash"], input=script, text=True)
    assert printed.split() == ["translate", "--smoke-test", "latex"]
