"""A model that continues another, and learns nothing, translates as that one did."""

import io
import shutil
from contextlib import chdir

import pytest
import sentencepiece

from support import toy
from support.models import EN_HA, TINY, new_model, roughened, saved
from support.workspaces import edit_params, graph_in, make_workspace, run_without_dvc
from teachback.config.models import Decoding, Runtime
from teachback.corpus.extended_vocabulary import extended
from teachback.corpus.vocabulary import SPECIAL_PIECES, UNK, Vocabulary
from teachback.fairseq.checkpoint import write_checkpoint
from teachback.fairseq.imported_system import SideFiles, import_checkpoint
from teachback.stages.data.frozen_vocab import FreezeVocabulary
from teachback.translation.export import EMBEDDING
from teachback.translation.manifest import (
    MEMBERS,
    VOCABULARY,
    CombinationManifest,
    ModelManifest,
    read_manifest,
)
from teachback.translation.translator import load_system

BOTH_WAYS = [EN_HA, EN_HA.reverse]
LINES = toy.lines("en", 30, seed="unseen")
MODELS = "outputs/models"


@pytest.fixture
def folder(tmp_path):
    """Its own vocabularies are unlike any parent's, and a source has a tag that no parent has."""
    changes = {
        "data.pairs.en-ha.directions": ["en-ha"],
        "data.pairs.en-ha.train": {"path": "corpus/parallel/en-ha/train.{lang}", "tag": "mined"},
        "imported.old.en-ha": "old",
        "vocabulary": {"algorithm": "bpe", "pair_size": 310, "multilingual_size": 320},
        # So low, because random weights give near ties that any real step would break.
        "training": {"updates": 1, "learning_rate": 1e-12, "warmup_updates": 0, "batch_tokens": 64},
        "language_id.default": "none",
        "multilingual.objectives": ["mt"],
        "back_translation.max_lines": 4,
        "distillation.max_lines": 4,
        "student.kd_ratios": [0],
        "decoding.beam_size": 1,
    }
    return make_workspace(tmp_path, changes=changes)


def untrained(vocabulary, seed=0, shape=TINY):
    """Its output depends on every piece of its input."""
    model = roughened(new_model(vocabulary, shape, seed=seed))
    for name, weight in model.state_dict().items():
        if "encoder_attn" in name and weight.dim() == 2:
            weight *= 4
    return model


def teacher(vocabulary, out, seed=0, shape=TINY):
    model = untrained(vocabulary, seed, shape)
    return saved(model, vocabulary, out, directions=BOTH_WAYS, language_tags=True)


def combination(vocabulary, out):
    saved(untrained(vocabulary), vocabulary, out)
    fields = {"directions": [EN_HA], "architecture": TINY, "max_sentence_tokens": 100}
    CombinationManifest(**fields, with_source=False).write(out)
    for seed, member in enumerate(MEMBERS, 1):
        teacher(vocabulary, out / member, seed)
    return out


def translations(system, beam=2):
    found = load_system(system, Decoding(beam_size=beam), Runtime(threads=1)).translate(
        LINES, EN_HA
    )
    assert len(set(found)) > 5
    return found


@pytest.mark.parametrize(
    ("changes", "stage", "model"),
    [
        ({"baseline.init": "old"}, "baseline-en-ha", "baseline/en-ha"),
        ({"baseline.init": "old"}, "student-en-ha-kd0", "sweep/en-ha-kd0"),
        ({"student.init": "old"}, "student-en-ha-kd0", "sweep/en-ha-kd0"),
        ({"multilingual.init": "old"}, "teacher-bt1", "teacher-bt1"),
        (
            {
                "multilingual.init": "old",
                "student.init": "teacher",
            },
            "student-en-ha-kd0",
            "sweep/en-ha-kd0",
        ),
    ],
    ids=["baseline", "student of that", "student", "teachers", "student of those"],
)
def test_it_keeps_its_parents_vocabulary_and_tags(folder, vocabulary, changes, stage, model):
    teacher(vocabulary, folder / "old")
    edit_params(folder, changes)
    run_without_dvc(folder, stage)
    assert translations(folder / MODELS / model) == translations(folder / "old")
    pieces = Vocabulary(folder / MODELS / model / VOCABULARY).pieces
    assert pieces == [*vocabulary.pieces, "<from:mined>"]


def test_a_combination_is_continued_member_by_member(folder, vocabulary):
    shutil.copytree(combination(vocabulary, folder / "old") / MEMBERS[0], folder / "first")
    inits = {"multilingual.init": "first", "student.init": "old", "combination.init": "old"}
    edit_params(folder, {"imported.first.en-ha": "first", "back_translation.rounds": 1, **inits})
    edit_params(folder, {"training.max_sentence_tokens": 100})
    run_without_dvc(folder, "combination-en-ha")
    new = folder / MODELS / "combination/en-ha"
    for part in (*MEMBERS, "."):
        assert translations(new / part) == translations(folder / "old" / part)


def test_a_student_takes_the_pairs_vocabulary_when_it_is_told_to(folder):
    edit_params(folder, {"student.init": "teacher", "student.vocabulary": "pair", "imported": {}})
    run_without_dvc(folder, "student-en-ha-kd0")
    own = (folder / MODELS / "sweep/en-ha-kd0" / VOCABULARY).read_bytes()
    assert own == (folder / "outputs/vocabularies/en-ha.model").read_bytes()


def test_a_parent_for_other_languages_gives_only_its_weights(folder, vocabulary):
    saved(new_model(vocabulary), vocabulary, folder / "old", directions=[EN_HA.parse("en-zu")])
    edit_params(folder, {"baseline.init": "old"})
    run_without_dvc(folder, "baseline-en-ha")
    own = (folder / MODELS / "baseline/en-ha" / VOCABULARY).read_bytes()
    assert own == (folder / "outputs/vocabularies/en-ha.model").read_bytes()


def test_the_last_champion_is_continued_in_its_own_shape(folder, vocabulary):
    deeper = TINY.model_copy(update={"decoder_layers": 2})
    teacher(vocabulary, folder / "old", shape=deeper)
    edit_params(folder, {"imported.last-champion.en-ha": "old", "student.init": "last-champion"})
    run_without_dvc(folder, "student-en-ha-kd0")
    assert read_manifest(student := folder / MODELS / "sweep/en-ha-kd0").architecture == deeper
    assert translations(student) == translations(folder / "old")


def foreign_vocabulary(path, algorithm="bpe"):
    """With SentencePiece's own ids, no bytes, and no letter ƙ."""
    lines = toy.lines("en", 100, 0) + [x.replace("ƙ", "k") for x in toy.lines("ha", 100, 0)]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=(model := io.BytesIO()),
        model_type=algorithm,
        vocab_size=60,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    return Vocabulary(path)


def test_an_import_from_fairseq_keeps_its_subwords_and_its_own_tag(folder):
    theirs = foreign_vocabulary(folder / "spm.model")
    words = [*sorted(theirs.pieces[3:]), "__ha__"]
    dictionary = toy.write(folder / "dict.txt", (f"{word} 1" for word in words))
    weights = untrained([*SPECIAL_PIECES, *words]).state_dict()
    weights[EMBEDDING][UNK] = 0  # a trained model hardly writes it, or a piece that starts as it
    manifest = ModelManifest(directions=[EN_HA], architecture=TINY, max_sentence_tokens=250)
    write_checkpoint(weights, manifest, EN_HA, folder / "model.pt")
    (old := folder / "old").mkdir()
    side = SideFiles(dictionary, theirs.path)
    import_checkpoint(folder / "model.pt", EN_HA, side, side, ["__ha__"], old)
    edit_params(folder, {"baseline.init": "old"})

    run_without_dvc(folder, "student-en-ha-kd0")

    student = folder / MODELS / "sweep/en-ha-kd0"
    assert read_manifest(student).prompt(EN_HA).source == ["__ha__"]
    assert not Vocabulary(student / VOCABULARY).cannot_spell("ƙarami")
    assert translations(student, beam=1) == translations(old, beam=1)


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_an_extended_vocabulary_splits_text_as_before_and_spells_more(tmp_path, algorithm):
    theirs = foreign_vocabulary(tmp_path / "theirs", algorithm)
    ours = extended(theirs, ["<2ha>"], "ƙa", tmp_path / "ours")
    before, after = (list(map(x.as_pieces, x.encode(LINES))) for x in (theirs, ours))
    assert before == after
    assert (ours.pieces[:4], ours.pieces[-2:]) == (list(SPECIAL_PIECES), ["ƙ", "<2ha>"])
    assert ours.decode([ours.language_tag("ha"), *ours.encode(["ƙarami"])[0]]) == "ƙarami"
    assert UNK in ours.encode(["ẹ"])[0]
    assert extended(ours, ["<2ha>"], "ƙa", tmp_path / "again") is ours


def test_a_frozen_vocabulary_gains_the_tag_of_a_new_source(folder, vocabulary, context):
    edit_params(folder, {"vocabulary.frozen_from": "january"})
    job = graph_in(folder).stages["vocab-en-ha"].job
    assert isinstance(job, FreezeVocabulary)
    with chdir(folder):
        for each in (job.earlier, job.out.parent):
            each.mkdir(parents=True)
        shutil.copy(vocabulary.path, job.earlier / job.out.name)
        job.run(context)
        assert Vocabulary(job.out).pieces == [*vocabulary.pieces, "<from:mined>"]
