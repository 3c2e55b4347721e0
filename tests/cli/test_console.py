import io
from itertools import count

from teachback.cli.console import Console


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_away_from_a_terminal_progress_is_a_plain_line_now_and_then(capsys):
    console = Console("student", clock=count(step=10).__next__)
    with console.progress(7, "updates") as advance:
        console.measure(1, {"dev_loss": 2.5})
        for _ in range(7):
            advance(1)
    assert capsys.readouterr().err.splitlines() == [
        "student: 3 of 7 updates, 0:00:40 left, dev loss 2.500",
        "student: 6 of 7 updates, 0:00:10 left, dev loss 2.500",
    ]


def test_on_a_terminal_progress_is_a_bar_with_the_time_remaining(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    console = Console("student")
    with console.progress(10, "updates") as advance:
        advance(5)
        console.measure(5, {"dev_loss": 2.5})
    (bar,) = (frame for frame in terminal.getvalue().split("\r") if "dev loss 2.500" in frame)
    assert bar.startswith("student:  50%|")
    assert "5/10 [" in bar
    assert "<00:" in bar
