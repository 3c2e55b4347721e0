from support.events import Listener
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import StageEvents
from teachback.planning.progress import RunProgress


def test_the_time_left_follows_the_pace_so_far_and_leaves_out_what_was_cached():
    now = [0]
    seconds = {"first": 6000, "cached": 9000, "last": 1800}
    parents = {"first": set(), "cached": {"first"}, "last": {"cached"}}
    progress = RunProgress(seconds, parents, at_once=2, clock=lambda: now[0])

    progress.start("first")
    assert progress.line() is None
    now[0] = 13_680  # over twice as slow as was thought
    progress.end("first")
    progress.end("cached")
    assert progress.line() == "The run is 77% done, with about 1 h left. Stages to go: 1."
    assert progress.line() is None


def test_a_busy_machine_is_as_far_as_its_work_whatever_the_clock_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layout.SCRATCH.mkdir(parents=True)
    now = [0]
    progress = RunProgress({"train": 2000}, {"train": set()}, at_once=2, clock=lambda: now[0])

    progress.start("train")
    with StageEvents("train", Listener()).progress(1000, "updates") as advance:
        for _ in range(100):
            advance(1)
    now[0] = 1200

    assert progress.line() == "The run is 10% done, with about 3 h left. Stages to go: 1."


def test_a_slow_start_on_the_text_hardly_moves_the_time_left_for_training():
    now = [0]
    seconds, parents = {"prepare": 20, "train": 7200}, {"prepare": set(), "train": {"prepare"}}
    progress = RunProgress(seconds, parents, at_once=2, clock=lambda: now[0])

    progress.start("prepare")
    now[0] = 80
    progress.end("prepare")

    assert "about 2 h 10 min left" in progress.line()
