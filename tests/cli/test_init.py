from contextlib import chdir

import pytest

from support import toy
from support.workspaces import checked
from teachback.cli.main import main
from teachback.config.loading import load_config
from teachback.pipeline.workspace.estimate import estimate, stage_seconds
from teachback.pipeline.workspace.speeds import Speeds


def init(folder, *arguments):
    assert main(["init", str(folder), *map(str, arguments)]) == 0
    return load_config(folder / "params.yaml")


@pytest.mark.parametrize("profile", ["demo", "small", "gpu", "wmt21"])
@pytest.mark.parametrize("pairs", ["ha-en", "en-de", "fr-sw,xh-zu"])
def test_every_profile_takes_any_pairs(tmp_path, profile, pairs):
    config = init(tmp_path, "--profile", profile, "--pairs", pairs)
    assert ",".join(map(str, config.data.pairs)) == pairs
    assert "# one student for each" in (tmp_path / "params.yaml").read_text()


def test_a_corpus_folder_is_found_as_it_is(tmp_path):
    corpus = toy.write_corpus(tmp_path / "text", ["en-ha", "en-zu"], monolingual=["ha"])
    data = init(tmp_path / "work", "--corpus", corpus, "--helpers", "en-zu").data
    assert list(map(str, data.directions)) == ["en-ha", "ha-en", "en-zu", "zu-en"]
    assert list(map(str, data.primary_directions)) == ["en-ha", "ha-en"]
    assert list(data.monolingual) == ["ha"]
    assert data.monolingual["ha"][0].path == "../text/corpus/mono/ha.txt"


def test_an_incomplete_corpus_is_refused_and_nothing_is_made(tmp_path, capsys):
    corpus = toy.write_corpus(tmp_path / "text")
    (corpus / "parallel/en-ha/dev.ha").unlink()
    assert main(["init", str(tmp_path / "work"), "--corpus", str(corpus)]) == 1
    assert "parallel/en-ha/dev.ha" in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_a_corpus_may_lack_dev_and_test(tmp_path):
    corpus = toy.write_corpus(tmp_path)
    for path in corpus.glob("parallel/en-ha/dev.*"):
        path.unlink()
    (pair,) = init(tmp_path, "--corpus", corpus).data.pairs.values()
    assert pair.dev is None
    assert pair.test[0].path == "corpus/parallel/en-ha/test.{lang}"


def test_wmt21_can_be_planned_but_its_run_stops_at_once_for_two_addresses(
    tmp_path, monkeypatch, capsys
):
    init(tmp_path, "--profile", "wmt21")
    monkeypatch.chdir(tmp_path)
    assert "UNCONFIRMED" in (tmp_path / "params.yaml").read_text()
    assert main(["plan", "--no-estimate"]) == 0
    capsys.readouterr()

    assert main(["stage", "check"]) == 1

    asked = [line.split()[0] for line in capsys.readouterr().err.splitlines()[1:]]
    assert asked == ["data.monolingual.xh", "data.monolingual.zu"]


def test_a_workspace_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "params.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "params.yaml already exists" in capsys.readouterr().err
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_a_folders_own_gitignore_is_kept(tmp_path):
    (tmp_path / ".gitignore").write_text("notes.txt")
    init(tmp_path)
    assert (tmp_path / ".gitignore").read_text().startswith("notes.txt\n/outputs/\n")


@pytest.mark.parametrize("command", ["plan", "run", "translate --from en --to ha"])
def test_outside_a_workspace_a_command_says_how_to_make_one(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 1
    assert "teachback init" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_budgets_follow_the_size_of_the_corpus_and_stay_as_tuned_for_a_like_one(tmp_path):
    def config_for(pairs):
        (bitext := tmp_path / f"{pairs}.tsv").write_text(f"{'a' * 120}\t{'b' * 120}\n" * pairs)
        return init(tmp_path / str(pairs), "--bitext", bitext, "--pairs", "en-yo")

    few, like, many = map(config_for, (2000, 21_000, 200_000))
    tuned = init(tmp_path / "tuned", "--profile", "small")
    assert like.model_dump(exclude={"data", "tracking"}) == tuned.model_dump(
        exclude={"data", "tracking"}
    )
    for step in tuned.trained_steps:
        small, middle, large = (x.training_of(getattr(x, step)) for x in (few, like, many))
        assert (
            middle.updates / 10
            < small.updates
            < middle.updates
            < large.updates
            < middle.updates * 10
        )
        assert small.warmup_updates < small.updates / 5
        assert small.validate_every < small.updates / 7
    assert few.vocabulary.pair_size < like.vocabulary.pair_size < many.vocabulary.pair_size


@pytest.fixture
def timed(tmp_path, monkeypatch):
    """Makes a workspace on a machine of known speed, and gives each stage's seconds."""
    monkeypatch.setattr(Speeds, "seconds_an_update", lambda _, shape, *__: shape.width / 500)
    monkeypatch.setattr(Speeds, "seconds_a_token", lambda *_: 0.01)
    corpus = toy.write_corpus(tmp_path / "text")

    def made(*flags):
        config = init(folder := tmp_path / "_".join(map(str, flags)), "--corpus", corpus, *flags)
        with chdir(folder):
            graph = checked(folder)
            total = estimate(config, graph, graph.stages).seconds
            return config, graph, total, stage_seconds(config, graph, graph.stages)

    return made


@pytest.mark.parametrize("flags", [[], ["--control"]])
def test_the_run_fills_the_hours_that_were_given_and_no_more(timed, flags):
    for hours in (0.5, 8):
        _, _, seconds, _ = timed("--hours", hours, *flags)
        assert 0.85 * hours < seconds / 3600 <= hours


def test_the_controls_share_the_time_of_all_that_final_needs_and_never_stop_early(timed):
    config, graph, _, seconds = timed("--control", "--hours", 2)
    needed = set(graph.needed_for(["final-en-ha", "final-ha-en"]))
    controls = {"control-en-ha", "control-ha-en"}
    recipe = [x for x in needed - controls if graph.stages[x].job.kind.role != "data"]

    assert {"bt1-en-ha", "baseline-ha-en", "combination-en-ha"} < set(recipe)
    ratio = sum(map(seconds.get, controls)) / sum(map(seconds.get, recipe))
    assert 0.98 < ratio < 1.1
    assert config.control_training.patience is None


def test_too_few_hours_are_refused_with_the_least_that_would_do(timed, tmp_path, capsys):
    arguments = ["init", str(tmp_path / "work"), "--corpus", str(tmp_path / "text/corpus")]
    assert main([*arguments, "--hours", "0.001"]) == 1
    assert "needs at least" in capsys.readouterr().err
    assert main(arguments) == 0


def test_the_gpu_profile_is_the_small_one_with_larger_models(tmp_path):
    small, gpu = (init(tmp_path / name, "--profile", name) for name in ("small", "gpu"))
    assert gpu.baseline.model.width > small.baseline.model.width
    assert (gpu.data, gpu.cluster.pods.training.gpus) == (small.data, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--bitext pairs.tsv", "--pairs en-yo"),
        ("--bitext absent.tsv --pairs en-yo", "absent.tsv is not a file"),
        ("--bitext pairs.tsv --pairs en-yo --monolingual yo.txt", "write en=FILE or yo=FILE"),
        ("--monolingual yo=yo.txt", "goes with --bitext"),
    ],
)
def test_own_files_that_cannot_be_used_are_refused(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.tsv").write_text("a\tb\n")
    assert main(["init", "work", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_vocabularies_get_room_for_a_script_with_thousands_of_characters(tmp_path):
    def written(pairs):
        assert main(["init", str(tmp_path / pairs), "--pairs", pairs]) == 0
        return load_config(tmp_path / pairs / "params.yaml")

    plain, large = written("en-ha").vocabulary, written("en-zh,en-ha")
    sizes = {str(pair): data.vocabulary_size for pair, data in large.data.pairs.items()}
    assert sizes == {"en-zh": plain.pair_size + 5000, "en-ha": None}
    assert large.vocabulary.multilingual_size == plain.multilingual_size + 5000
