"""NLLB and M2M-100 in our trainer. transformers is the reference."""

from contextlib import chdir

import numpy as np
import pytest
import torch
import transformers

from support import hugging_face, toy
from support.models import EN_HA, logits_of, weights_of
from support.workspaces import (
    facts,
    graph_in,
    graph_of,
    make_workspace,
    minimal_params,
    run_without_dvc,
)
from teachback.config.models import Decoding, Runtime
from teachback.corpus.vocabulary import UNK, Vocabulary
from teachback.errors import UserError
from teachback.training.engine import save_system
from teachback.training.model.transformer import Transformer
from teachback.training.starting_point import start_from
from teachback.translation.export import EMBEDDING
from teachback.translation.manifest import VOCABULARY, read_manifest
from teachback.translation.translator import load_system

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")
SHAPE = {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "feed_forward": 16, "heads": 2}
CODES = {"nllb": ("eng_Latn", "hau_Latn"), "m2m_100": ("en", "__ha__")}
TRAINABLE = "outputs/models/trainable/big"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return {name: getattr(hugging_face, name)(folder / name) for name in [*CODES, "t5"]}


def fine_tuning(original, changes=None):
    return {
        "pretrained.big": {"path": str(original)},
        "multilingual": {"init": "big", "model": SHAPE, "objectives": ["mt-dae"]},
        **(changes or {}),
    }


def imported(folder):
    system = folder / TRAINABLE
    vocabulary, manifest = Vocabulary(system / VOCABULARY), read_manifest(system)
    model = Transformer(manifest.architecture, len(vocabulary), 0, manifest.positions).eval()
    start_from(model, vocabulary, system)
    return model, vocabulary, manifest


@pytest.mark.parametrize("family", CODES)
@pytest.mark.parametrize("is_trimmed", [False, True])
def test_it_has_transformers_logits_and_greedy_output(originals, tmp_path, family, is_trimmed):
    pairs = ["en-ha"] if is_trimmed else ["en-ha", "en-zu"]  # the original also knows zu
    size = {"vocabulary.multilingual_size": 1 if is_trimmed else 10_000}
    make_workspace(tmp_path, pairs, changes=fine_tuning(originals[family], size))
    run_without_dvc(tmp_path, "trainable-big")
    model, vocabulary, manifest = imported(tmp_path)
    source_code, target_code = CODES[family]
    tokenizer = transformers.AutoTokenizer.from_pretrained(originals[family], src_lang=source_code)
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(originals[family]).eval()
    text = [x for x in range(UNK + 1, len(vocabulary)) if vocabulary.is_text(x)]
    rows = tokenizer.convert_tokens_to_ids(vocabulary.as_pieces(text))
    start, end = tokenizer.convert_tokens_to_ids(target_code), tokenizer.eos_token_id
    original_pieces = len(Vocabulary(originals[family] / "sentencepiece.bpe.model")) - 3
    assert (len(text) < original_pieces) == is_trimmed

    save_system(model, vocabulary, manifest, tmp_path / "system")
    translator = load_system(tmp_path / "system", Decoding(beam_size=1), Runtime(threads=1))
    for source, target in toy.rows(["en", "ha"], 5, seed=9):
        given = tokenizer(source, return_tensors="pt")
        x, y = vocabulary.encode([source, target])
        previous = [end, start, *tokenizer.convert_tokens_to_ids(vocabulary.as_pieces(y))]
        logits = theirs(**given, decoder_input_ids=torch.tensor([previous])).logits[0]
        tags = map(vocabulary.language_tag, EN_HA.languages)
        ours = logits_of(model, *([tag, *side] for tag, side in zip(tags, (x, y), strict=True)))
        torch.testing.assert_close(ours[:, text], logits[:, rows], atol=1e-3, rtol=1e-4)

        trimmed_away = set(range(theirs.config.vocab_size)) - {*rows, start, end}
        (tokens,) = theirs.generate(
            **given,
            logits_processor=[only_first(start)],
            suppress_tokens=list(trimmed_away),
            max_new_tokens=10,
        )
        pieces = tokenizer.convert_ids_to_tokens([x for x in tokens.tolist() if x in rows])
        (translation,) = translator.translate([source], EN_HA)
        assert pieces
        assert translation.startswith(vocabulary.decode([vocabulary.ids[x] for x in pieces]))


def only_first(tag):
    def process(tokens, scores):
        scores[:, tag] = 1e9 if tokens.shape[1] == 1 else -torch.inf
        return scores

    return process


def test_a_new_language_starts_from_the_one_that_is_named_and_gets_its_characters(
    originals, tmp_path
):
    changes = fine_tuning(originals["nllb"], {"pretrained.big.languages": {"yo": "hau_Latn"}})
    make_workspace(tmp_path, ["en-ha", "en-yo"], changes=changes)
    run_without_dvc(tmp_path, "trainable-big")
    model, vocabulary, _ = imported(tmp_path)

    def row(piece):
        return model.embedding[vocabulary.ids[piece]].tolist()

    (tokens,) = vocabulary.encode(["ẹyẹ àgbà"])
    assert vocabulary.decode(tokens) == "ẹyẹ àgbà"
    assert row("<2yo>") == row("<2ha>") != row("<2en>")
    assert row("ẹ") == row("e") != row("à")
    assert {"ẹ", "à"} <= set(facts(tmp_path, "trainable-big")["new_characters"])


def test_the_whole_recipe_runs_on_top_of_it_with_its_own_tags(originals, tmp_path, context):
    changes = {"student.init": "scratch", "distillation.text": "both", "student.kd_ratios": 1}
    make_workspace(tmp_path, changes=fine_tuning(originals["nllb"], changes))
    run_without_dvc(tmp_path, "final-en-ha", "evaluate-big")

    teacher, student = (
        read_manifest(tmp_path / "outputs/models" / x) for x in ("teacher-bt1", "student/en-ha")
    )
    assert (teacher.tags_each_side, student.tags_each_side) == (True, False)
    with chdir(tmp_path):
        job = graph_in(tmp_path).stages["teacher-bt1"].job
        data = job.data(context)
        streams = {each.name: each for each in job.mixture("mt-dae", data).streams}
    en, ha = map(data.vocabulary.language_tag, ["en", "ha"])
    rng = np.random.default_rng(0)
    for name, tags in {
        "bitext/en-ha": (en, ha),
        "bitext/ha-en": (ha, en),
        "dae/ha": (ha, ha),
    }.items():
        example = streams[name].example(0, rng, 0)
        assert (example.source[0], example.target[0]) == tags


def test_frozen_layers_stay_as_they_were_and_the_embedding_learns(originals, tmp_path):
    baseline = {"init": "big", "model": SHAPE, "training": {"frozen_layers": 1}}
    make_workspace(
        tmp_path,
        changes={"pretrained.big": {"path": str(originals["m2m_100"])}, "baseline": baseline},
    )
    run_without_dvc(tmp_path, "baseline-en-ha")

    before, after = (weights_of(tmp_path / x) for x in (TRAINABLE, "outputs/models/baseline/en-ha"))
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert EMBEDDING in changed
    assert not [name for name in changed if ".layers." in name]


def test_a_model_of_another_family_can_only_teach(originals, tmp_path):
    changes = fine_tuning(originals["t5"], {"pretrained.big.directions": ["en-ha"]})
    with pytest.raises(UserError, match="only NLLB and M2M-100 can be fine-tuned"):
        run_without_dvc(make_workspace(tmp_path, changes=changes), "trainable-big")


@pytest.mark.parametrize(
    ("student", "vocabulary"),
    [
        ({"init": "teacher", "vocabulary": "teacher"}, "multilingual"),
        ({"init": "teacher"}, "en-ha"),
        ({"init": "baseline"}, "en-ha"),
        ({"init": "scratch"}, "en-ha"),
    ],
)
def test_a_student_has_its_pairs_vocabulary_unless_it_keeps_its_teachers(student, vocabulary):
    graph = graph_of(minimal_params(changes={"student": student}))
    assert graph.stages["student-en-ha-kd1"].job.vocabulary.stem == vocabulary
