from contextlib import chdir

import numpy as np
import pytest

from support import toy
from support.models import EN_HA, MODERN, log_probabilities, new_model, roughened, saved
from support.workspaces import graph_of, minimal_params
from teachback.config.models import Decoding, Runtime
from teachback.corpus.folder import write_rows
from teachback.corpus.training_text import TrainingText
from teachback.errors import UserError
from teachback.evaluation.measure import Measure
from teachback.evaluation.significance import Bootstrap
from teachback.stages.decode.rescorer import Tried, best_search, best_weights
from teachback.translation.manifest import MEMBERS, Features, Search, read_manifest
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone
from teachback.translation.translator import Hypothesis, Rescorer, load_system, ranked

ON = {"rescoring.enabled": True}
RUNTIME = Runtime(device="cpu", threads=1)


@pytest.fixture
def dev_lines():
    return 0


@pytest.fixture
def system(trained, context, tmp_path, dev_lines):
    job = graph_of(minimal_params(changes=ON)).stages["rescoring-en-ha"].job
    write_rows(tmp_path / "dev", ["en", "ha"], toy.rows(["en", "ha"], dev_lines, "dev"))
    with chdir(trained):
        job.model_copy(update={"dev": tmp_path / "dev", "out": tmp_path / "system"}).run(context)
    return tmp_path / "system"


def with_weights(system, **weights):
    weights = Features(0, 0, 0, 0)._replace(**weights)
    manifest = read_manifest(system).model_copy(update={"weights": weights})
    return Rescorer(system, manifest, Decoding(), RUNTIME)


def test_a_model_scores_a_translation_as_pytorch_does(vocabulary, tmp_path):
    model = roughened(new_model(vocabulary, MODERN))
    system = load_system(saved(model, vocabulary, tmp_path / "system"), Decoding(), RUNTIME)
    sources, targets = map(list, zip(*toy.rows(["en", "ha"], 5, 0), strict=True))

    pairs = zip(vocabulary.encode(sources), vocabulary.encode(targets), strict=True)
    expected = [np.mean(log_probabilities(model, [x], [y])) for x, y in pairs]
    assert system.score(sources, targets, EN_HA) == pytest.approx(expected, abs=1e-4)


def test_the_weights_choose_among_the_students_candidates(system):
    lines = toy.lines("en", 10, seed="new")
    student = load_system(system / MEMBERS[1], Decoding(beam_size=8), RUNTIME)
    candidates = [[each.text for each in own] for own in student.n_best(lines, EN_HA, 8)]

    assert with_weights(system).translate(lines, EN_HA) == [own[0] for own in candidates]
    longest = with_weights(system, length=1).translate(lines, EN_HA)
    assert longest == [max(own, key=len) for own in candidates] != [x[0] for x in candidates]


def test_the_teacher_gives_only_the_scores_that_have_weight(system):
    (((_, features), *_),) = with_weights(system, reverse=1).judged(["red dog"], EN_HA)
    assert features.reverse < features.teacher == 0


@pytest.mark.parametrize("dev_lines", [0, 100])
def test_the_teacher_mends_a_weak_student(system):
    sources, references = map(list, zip(*toy.rows(["en", "ha"], 100, "new"), strict=True))
    alone, rescored = (
        Bootstrap("chrf", [references], "ha").resample(each.translate(sources, EN_HA))
        for each in (load_system(x, Decoding(), RUNTIME) for x in (system / MEMBERS[1], system))
    )
    assert rescored.score > alone.score + 2


def test_blank_and_very_long_lines_keep_their_places(system):
    lines = ["", " ".join(toy.lines("en", 400, seed=1)), " ", "red dog"]
    translations = load_system(system, Decoding(), RUNTIME).translate(lines, EN_HA)
    assert list(map(bool, translations)) == [False, True, False, True]


def test_it_has_seen_what_its_members_have(system):
    members = np.concatenate([TrainingText.of(system / name).hashes for name in MEMBERS])
    assert set(TrainingText.of(system).hashes) == set(members) != set()


def test_another_tool_is_offered_the_student(system, tmp_path):
    with pytest.raises(UserError, match="add --system student"):
        write_standalone(system, EN_HA, CTRANSLATE2_FORMAT, tmp_path / "out")


def test_dev_chooses_weights_that_find_the_best_candidates():
    references = toy.lines("ha", 100, seed=1)
    wrong = toy.lines("ha", 100, seed=2)
    judged = [
        [(Hypothesis(x, 0), Features(-1, -1, -3, 0)), (Hypothesis(y, 0), Features(-2, -3, -1.5, 0))]
        for x, y in zip(wrong, references, strict=True)
    ]
    weights = best_weights(judged, references, "ha", "chrf")
    assert [ranked(line, weights)[0].text for line in judged] == references


def test_one_lucky_line_does_not_move_the_weights():
    references = toy.lines("ha", 1000, seed=1)
    right = [[(Hypothesis(x, 0), Features(-1, -1, -1, 0))] for x in references]
    lucky = [
        (Hypothesis("x", 0), Features(-1, -1, -2, 0)),
        (Hypothesis(references[0], 0), Features(-2, -2, -0.5, 0)),
    ]
    usual = best_weights(right, references, "ha", "chrf")
    assert best_weights([lucky, *right[1:]], references, "ha", "chrf") == usual
    assert best_weights([lucky, *right[1:10]], references[:10], "ha", "chrf") != usual


def test_padding_that_only_chrf_rewards_is_not_chosen():
    references = [f"one two three four five six seventy{x}" for x in range(100)]
    plain, padded = "one two three four five six", "one two three four five six , seventy , ,"
    assert chrf(padded, references) > chrf(f"{plain} x", references)
    line = [
        (Hypothesis(f"{plain} x", 0), Features(-1, -1, -1, 3.3)),
        (Hypothesis(padded, 0), Features(-1.2, -1.2, -1.2, 3.7)),
    ]
    weights = best_weights([line] * 100, references, "ha", "chrf")
    assert ranked(line, weights)[0].text == f"{plain} x"


def chrf(line, references):
    return Measure("chrf", [references], "ha")([line] * len(references))


def test_final_is_chosen_on_lines_that_the_weights_were_not_fitted_on():
    stages = graph_of(minimal_params(changes=ON | {"combination.enabled": False})).stages
    fitted, final = stages["rescoring-en-ha"].job, stages["final-en-ha"].job
    assert final.candidates["rescoring"] == fitted.out
    assert (fitted.dev.name, final.dev[EN_HA].name) == ("dev-for-combiner", "dev-kept-out")


def test_dev_chooses_a_search_one_setting_at_a_time_and_never_for_length_alone():
    def tried(search):
        gains = {"bt_tag": 1, "patience": 1, "repetition_penalty": 0.1, "length_penalty": 5}
        score = sum(gain for key, gain in gains.items() if getattr(search, key))
        return Tried(score, 1.3 if search.length_penalty else 0.9)

    assert best_search(tried, knows_bt_tag=True) == Search(bt_tag=True, patience=3)
    assert best_search(tried, knows_bt_tag=False) == Search(patience=3)


def test_the_chosen_search_is_the_one_that_translates(system):
    lines = toy.lines("en", 10, seed="new")

    def translated(**search):
        manifest = read_manifest(system).model_copy(update={"search": Search(**search)})
        manifest.write(system)
        return load_system(system, Decoding(), RUNTIME).n_best(lines, EN_HA, 8)

    plain = translated()
    assert translated(bt_tag=True) != plain != translated(repetition_penalty=1.5)


@pytest.mark.parametrize(
    ("length", "searches"),
    [
        (0.8, [Search(patience=3), Search(repetition_penalty=1.2), Search(length_penalty=2)]),
        (1.0, [Search(repetition_penalty=1.2), Search(length_penalty=1)]),
    ],
)
def test_only_translations_that_are_too_short_are_made_longer(length, searches):
    tried = []
    best_search(lambda search: tried.append(search) or Tried(20, length), knows_bt_tag=False)
    assert tried == [Search(), *searches]
