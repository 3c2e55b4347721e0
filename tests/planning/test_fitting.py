"""The settings that `init` writes, for amounts of text and of time."""

import json
from contextlib import chdir

import pytest

from support.workspaces import checked
from teachback.cli.main import main
from teachback.config.params import load_config
from teachback.pipeline.recipe.recipe import build_graph
from teachback.planning.estimate import estimate, stage_seconds
from teachback.planning.speeds import Speeds

NLLB = {
    "model_type": "m2m_100",
    **{"encoder_layers": 12, "decoder_layers": 12, "d_model": 1024},
    **{"encoder_ffn_dim": 4096, "encoder_attention_heads": 16},
}


@pytest.fixture
def machine(monkeypatch):
    """One of known speed, in multiples of a CPU core's."""

    def set_speed(times):
        def seconds(shape, pieces):
            return shape.multiplications(pieces) / 1e10 / times

        monkeypatch.setattr(Speeds, "seconds_an_update", lambda _, x, y, z: 2048 * seconds(x, y))
        monkeypatch.setattr(Speeds, "seconds_a_token", lambda _, x, y, z: seconds(x, y))

    set_speed(1)
    return set_speed


@pytest.fixture
def arguments(tmp_path, machine):
    def write(pairs, monolingual):
        (bitext := tmp_path / f"{pairs}.tsv").write_text(f"{'a' * 120}\t{'b' * 120}\n" * pairs)
        (text := tmp_path / f"{monolingual}.txt").write_text(f"{'c' * 120}\n" * monolingual)
        texts = ["--monolingual", f"en={text}", f"yo={text}"] if monolingual else []
        folder = tmp_path / f"work-{len(list(tmp_path.glob('work-*')))}"
        return ["init", str(folder), "--pairs", "en-yo", "--bitext", str(bitext), *texts]

    return write


@pytest.fixture
def fitted(arguments):
    """Gives the settings, the graph, the run's seconds, and each stage's."""

    def made(pairs, monolingual, *flags):
        given = arguments(pairs, monolingual)
        assert main([*given, *map(str, flags)]) == 0
        with chdir(given[1]):
            config, graph = load_config(), checked(given[1])
            total = estimate(config, graph, graph.stages).seconds
            return config, graph, total, stage_seconds(config, graph, graph.stages)

    return made


def test_the_baseline_and_the_vocabulary_follow_the_bitext(fitted):
    few, like, many = (fitted(pairs, 0, "--hours", 40)[0] for pairs in (3000, 20_000, 100_000))
    assert [each.baseline.training.updates for each in (few, like, many)] == [640, 2000, 5200]
    assert few.vocabulary.pair_size == 5400 < like.vocabulary.pair_size
    assert like.baseline.training.dropout == 0.05
    assert few.baseline.training.weight_decay > 5 * like.baseline.training.weight_decay


@pytest.mark.parametrize(
    ("monolingual", "objective", "bt_share", "reason"),
    [
        (0, "mt", None, "no back-translation or DAE"),
        (200, "mt", None, "no back-translation or DAE"),
        (1500, "mt", 0.33, "no DAE: there is less monolingual text than bitext"),
        (3000, "mt-dae", 0.5, "no distillation: these hours are too few"),
    ],
)
def test_monolingual_text_is_used_as_far_as_there_is_enough_and_init_says_why_not(
    fitted, capsys, monolingual, objective, bt_share, reason
):
    config, *_ = fitted(3000, monolingual)
    assert config.objectives == [objective]
    assert (config.teacher_bt1.bt_share if config.bt_rounds else None) == bt_share
    assert reason in capsys.readouterr().err


def test_the_rescoring_is_distilled_given_monolingual_text_and_time(fitted, capsys):
    config, graph, _, seconds = fitted(3000, 30_000, "--hours", 2)
    assert "no distillation" not in capsys.readouterr().err
    assert (
        graph.stages["kd-monolingual-en-yo"].job.system == graph.stages["rescoring-en-yo"].job.out
    )
    kd = config.distillation.kd_ratio * config.distillation.max_lines
    assert kd / 3000 == pytest.approx(2, rel=0.1)
    own = sum(seconds[name] for name in seconds if name.startswith(("kd-", "distilled-")))
    assert own < 0.15 * sum(seconds.values())

    for monolingual, hours, why in ((30_000, 0.25, "these hours"), (0, 2, "there is only the")):
        assert not fitted(3000, monolingual, "--hours", hours)[0].distillation.enabled
        assert f"no distillation: {why}" in capsys.readouterr().err


def test_a_bitext_that_is_distilled_is_counted_in_lines_of_its_own_length(tmp_path, machine):
    (bitext := tmp_path / "short.tsv").write_text(f"{'a' * 40}\t{'b' * 40}\n" * 20_000)
    (text := tmp_path / "long.txt").write_text(f"{'c' * 200}\n" * 30_000)
    given = ["--bitext", str(bitext), "--monolingual", f"yo={text}", "--directions", "en-yo"]
    assert main(["init", str(tmp_path / "work"), "--pairs", "en-yo", *given, "--hours", "1"]) == 0

    step = (config := load_config(tmp_path / "work/params.yaml")).distillation
    assert step.text == "bitext"
    assert step.kd_ratio * step.max_lines / 20_000 == pytest.approx(2, rel=0.1)
    assert config.distilled_training.validate_every == step.training.updates


def test_a_short_run_gives_the_students_the_updates_of_little_back_translation(fitted, capsys):
    config, *_ = fitted(20_000, 15_000, "--hours", 0.5)
    assert not config.bt_rounds
    assert config.student.bt_share is None
    students = 2 * config.student.training.updates
    assert students == pytest.approx(config.multilingual.training.updates, rel=0.1)
    assert "in these hours the models gain more" in capsys.readouterr().err

    assert fitted(20_000, 25_000, "--hours", 0.5)[0].bt_rounds == 2
    assert fitted(20_000, 15_000, "--hours", 8)[0].bt_rounds == 2


@pytest.mark.parametrize("flags", [[], ["--control"]])
def test_the_run_fills_the_hours_that_were_given_and_no_more(fitted, flags):
    for hours in (0.25, 2):
        _, _, seconds, _ = fitted(3000, 15_000, "--hours", hours, *flags)
        assert 0.85 * hours < seconds / 3600 <= hours


@pytest.mark.parametrize("hours", [0.25, 2])
def test_the_teacher_and_the_students_each_read_their_back_translation_twice(fitted, hours):
    config, *_ = fitted(3000, 100_000, "--hours", hours)
    tokens = config.back_translation.max_lines * 30  # a line of 120 characters
    for step, directions in ((config.teacher_bt1, 2), (config.student, 1)):
        read = step.training.updates * config.training.batch_tokens * step.bt_share / directions
        assert read / tokens == pytest.approx(2, rel=0.15)


def test_helpers_weigh_less_the_further_the_hours_are_from_what_the_text_needs(tmp_path, machine):
    for pair in ("en-yo", "en-de"):
        (folder := tmp_path / "corpus/parallel" / pair).mkdir(parents=True)
        for language in pair.split("-"):
            (folder / f"train.{language}").write_text(f"{'a' * 120}\n" * 5000)

    def teacher(hours, *flags):
        workspace = tmp_path / f"work-{hours}-{len(flags)}"
        corpus = ["--corpus", str(tmp_path / "corpus")]
        assert main(["init", str(workspace), *corpus, "--hours", str(hours), *flags]) == 0
        return load_config(workspace / "params.yaml").multilingual

    short, longer, ample = (teacher(hours, "--helpers", "en-de") for hours in (0.25, 0.5, 4))
    assert 0 < short.helper_weight < longer.helper_weight < ample.helper_weight == 1
    without = teacher(0.25)
    assert without.helper_weight == 1
    assert short.training.weight_decay > 1.4 * without.training.weight_decay


def test_without_hours_it_takes_what_the_text_needs_up_to_two(fitted):
    little, much = (fitted(pairs, pairs)[2] / 3600 for pairs in (1000, 100_000))
    assert little < 0.5
    assert 1.7 < much <= 2


def test_hours_that_would_only_overfit_are_not_used(fitted, capsys):
    assert fitted(1000, 1000, "--hours", 100)[2] < 2 * 3600
    assert "it will take less" in capsys.readouterr().err


def test_a_larger_teacher_needs_both_the_time_and_the_text_and_is_then_distilled(fitted, machine):
    slow, *_ = fitted(100_000, 200_000, "--hours", 2)
    machine(100)
    little, *_ = fitted(2000, 2000, "--hours", 2)
    config, graph, seconds, _ = fitted(100_000, 200_000, "--hours", 2)

    assert slow.multilingual.model.width == little.multilingual.model.width == 128
    assert config.multilingual.model.width >= 256
    assert config.multilingual.training.learning_rate <= 0.006
    assert config.student.model.decoder_layers < config.multilingual.model.decoder_layers
    assert {"kd-en-yo", "rescoring-en-yo"} < graph.stages.keys()
    assert seconds <= 2 * 3600


def test_a_teacher_grows_once_it_can_still_read_the_text_twenty_times(fitted):
    short, long = (fitted(8000, 0, "--hours", hours)[0] for hours in (1, 3))
    assert (short.multilingual.model.width, long.multilingual.model.width) == (128, 192)
    assert long.bilingual_model(long.student) == long.multilingual.model
    student = long.training_of(long.student)
    assert student.updates * student.batch_tokens / (8000 * 30) == pytest.approx(12, rel=0.05)


def test_the_controls_share_the_time_of_all_that_final_needs_and_never_stop_early(fitted):
    config, graph, _, seconds = fitted(3000, 15_000, "--control", "--hours", 1)
    needed = set(graph.needed_for(["final-en-yo", "final-yo-en"]))
    controls = {"control-en-yo", "control-yo-en"}
    recipe = [x for x in needed - controls if graph.stages[x].job.kind.role != "data"]

    assert {"bt1-en-yo", "baseline-yo-en", "select-student-en-yo"} < set(recipe)
    ratio = sum(map(seconds.get, controls)) / sum(map(seconds.get, recipe))
    assert 0.98 < ratio < 1.1
    assert config.control_training.patience is None
    assert config.control_training.dropout > config.baseline.training.dropout
    assert config.control_training.weight_decay == 1.2


def test_the_control_grows_as_the_teacher_does(fitted, machine):
    machine(100)
    config, *_ = fitted(100_000, 200_000, "--control", "--hours", 2)
    assert config.control.model.width > config.baseline.model.width


def test_too_few_hours_are_refused_with_the_least_that_would_do(arguments, capsys):
    given = arguments(3000, 3000)
    assert main([*given, "--hours", "0.001"]) == 1
    assert "needs at least" in capsys.readouterr().err
    assert main(given) == 0


def test_a_fixed_recipe_only_has_its_updates_scaled(tmp_path, machine):
    assert main(["init", str(tmp_path / "plain")]) == 0
    assert main(["init", str(tmp_path / "short"), "--hours", "0.05"]) == 0
    plain, short = (load_config(tmp_path / x / "params.yaml") for x in ("plain", "short"))
    assert short.trained_steps.keys() == plain.trained_steps.keys()
    assert short.multilingual.training.updates < plain.training_of(plain.multilingual).updates


def test_a_pretrained_teacher_is_fine_tuned_gently_and_distilled(tmp_path, arguments):
    (model := tmp_path / "nllb").mkdir()
    (model / "config.json").write_text(json.dumps(NLLB))
    given = arguments(3000, 100_000)
    assert main([*given, "--pretrained", str(model), "--unpickle"]) == 0

    config = load_config(tmp_path / given[1] / "params.yaml")
    assert (config.pretrained["untuned"].path, config.fine_tuned) == ("../nllb", ["untuned"])
    assert (config.multilingual.model.width, config.multilingual.model.heads) == (1024, 16)
    for step in (config.multilingual, config.teacher_bt1):
        training = config.training_of(step)
        assert (training.optimizer, training.learning_rate) == ("adam", 1e-4)
    assert config.bilingual_model(config.student).width == 128
    assert not config.multilingual.model.classic_settings
    assert not config.rescoring.enabled
    assert config.distillation.text == "both"

    teacher, pods = config.training_of(config.teacher_bt1), config.cluster.pods
    assert 3000 < teacher.updates == config.multilingual.training.updates <= 5000
    graph = build_graph(config)
    first, last = (graph.stages[f"bt{x}-en-yo"].job.max_lines for x in (1, 2))
    read = teacher.updates * teacher.batch_tokens / 2 / 2 / 30  # half is BT, in two directions
    assert first == pytest.approx(read, rel=0.05)
    assert last == config.back_translation.max_lines != first
    assert (config.decoding.length_penalty, config.back_translation.precision) == (1, "auto")
    assert (pods.default.memory, pods.training.gpus, pods.decoding.gpus) == ("10Gi", 1, 1)
    assert (config.runtime.decode_batch_tokens, config.runtime.activation_checkpointing) == (
        8192,
        False,
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [(None, "has no valid config.json"), ({"model_type": "t5"}, "only NLLB and M2M-100")],
)
def test_a_model_that_cannot_be_fine_tuned_is_refused(
    tmp_path, arguments, capsys, settings, message
):
    if settings:
        (tmp_path / "config.json").write_text(json.dumps(settings))
    assert main([*arguments(300, 0), "--pretrained", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("flags", [[], ["--directions", "en-yo"]])
def test_the_baselines_take_at_most_a_tenth_of_the_updates(fitted, flags):
    _, graph, *_ = fitted(20_000, 0, "--hours", 0.3, *flags)
    jobs = {x: y.job for x, y in graph.stages.items() if y.job.kind.role == "training"}
    baselines = sum(jobs[name].training.updates for name in jobs if name.startswith("baseline"))
    assert 0.05 < baselines / sum(job.training.updates for job in jobs.values()) <= 0.1


@pytest.mark.parametrize(("dev_letters", "chance"), [(40, 0), (60, 0), (100, 0.4), (300, 0.5)])
def test_sentences_are_concatenated_to_the_length_of_devs(tmp_path, machine, dev_letters, chance):
    (folder := tmp_path / "corpus/parallel/en-yo").mkdir(parents=True)
    for part, letters in {"train": 60, "dev": dev_letters, "test": 200}.items():
        for language in ("en", "yo"):
            (folder / f"{part}.{language}").write_text(f"{'a' * letters}\n" * 500)
    assert main(["init", str(tmp_path / "work"), "--corpus", str(tmp_path / "corpus")]) == 0
    assert load_config(tmp_path / "work/params.yaml").training.concatenation == chance


def test_the_control_has_the_recipes_layout_and_word_dropout_for_its_own_epochs(fitted):
    config, graph, *_ = fitted(3000, 0, "--control", "--hours", 1)
    control, student = (graph.stages[x].job for x in ("control-en-yo", "student-en-yo-kd0"))
    assert control.architecture == student.architecture
    assert control.architecture.positions == "rotary"
    assert control.training.word_dropout > config.baseline.training.word_dropout


@pytest.mark.parametrize(
    ("dev_word", "loanwords", "back_translates"),
    [("one", 0, False), ("Lagos", 0.5, False), ("omi", 0, True)],
)
def test_devs_words_ask_for_loanwords_or_for_back_translation(
    tmp_path, machine, dev_word, loanwords, back_translates
):
    (folder := tmp_path / "corpus/parallel/en-yo").mkdir(parents=True)
    (tmp_path / "corpus/mono").mkdir()
    line = "one " * 9
    for name, text in {
        "train.en": f"{line}\n" * 6000,
        "train.yo": f"{line}\n" * 6000,
        "dev.en": f"{line}Lagos\n" * 100,
        "dev.yo": f"{line}{dev_word}\n" * 100,
        "../../mono/yo.txt": f"{line}omi\n" * 3000,
    }.items():
        (folder / name).write_text(text)
    corpus = ["--corpus", str(tmp_path / "corpus"), "--hours", "0.1"]
    assert main(["init", str(tmp_path / "work"), *corpus]) == 0

    config = load_config(tmp_path / "work/params.yaml")
    assert (config.training.loanwords, bool(config.bt_rounds)) == (loanwords, back_translates)


@pytest.mark.parametrize(
    ("like_monolingual", "share", "objective"),
    [(0, None, "mt"), (2, 0.2, "mt-dae"), (9, 0.5, "mt-dae")],
)
def test_monolingual_text_counts_by_how_like_dev_it_is(
    tmp_path, machine, like_monolingual, share, objective
):
    verses, news = "amen " * 10 + "\n", "vote " * 10 + "\n"
    dev = news * like_monolingual + verses * (10 - like_monolingual)
    texts = {"parallel/en-yo/train.": verses * 3000, "parallel/en-yo/dev.": dev}
    for language in ("en", "yo"):
        files = {name + language: text for name, text in texts.items()}
        for name, text in (files | {f"mono/{language}.txt": news * 30_000}).items():
            (path := tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    corpus = ["--corpus", str(tmp_path / "corpus"), "--hours", "10"]
    assert main(["init", str(tmp_path / "work"), *corpus]) == 0

    config = load_config(tmp_path / "work/params.yaml")
    assert (config.student.bt_share, config.objectives) == (share, [objective])
    assert config.vocabulary.multilingual_text == ("both" if share else "bitext")
