from teachback.pipeline.execution.progress import RunProgress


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
    assert progress.line() == "The run is 79% done, with about 1 h left. Stages to go: 1."
    assert progress.line() is None

    progress.start("last")
    now[0] += 3000
    assert "about 10 min left" in progress.line()


def test_a_slow_start_on_the_text_hardly_moves_the_time_left_for_training():
    now = [0]
    seconds, parents = {"prepare": 20, "train": 7200}, {"prepare": set(), "train": {"prepare"}}
    progress = RunProgress(seconds, parents, at_once=2, clock=lambda: now[0])

    progress.start("prepare")
    now[0] = 80
    progress.end("prepare")

    assert "about 2 h 10 min left" in progress.line()
