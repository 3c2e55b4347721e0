"""`teachback import`, on models that the official fairseq trained, and on damaged ones."""

import io
import json
import os
import shutil
from argparse import Namespace
from contextlib import chdir

import pytest
import sentencepiece
import torch

from support import toy
from support.fairseq import fairseq_log_probabilities, needs_fairseq, run_fairseq
from support.models import (
    EN_HA,
    ctranslate2_log_probabilities,
    log_probabilities,
    new_model,
    roughened,
    saved,
)
from support.workspaces import (
    checked,
    edit_params,
    facts,
    make_workspace,
    minimal_params,
    run_without_dvc,
)
from teachback import Translator
from teachback.cli.main import main
from teachback.config.models import Decoding, Runtime
from teachback.config.params import parse_config
from teachback.corpus.vocabulary import Vocabulary
from teachback.errors import UserError
from teachback.fairseq.export import FAIRSEQ_FORMAT
from teachback.training.starting_point import start_from
from teachback.translation.manifest import CTRANSLATE2
from teachback.translation.standalone import write_standalone
from teachback.translation.translator import load_system

ROWS = toy.rows(["en", "ha"], 8, seed="import")
SHAPE = (
    "--arch transformer --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 64 "
    "--encoder-ffn-embed-dim 64 --encoder-attention-heads 4 --decoder-attention-heads 4"
)
PRE_NORM = "--encoder-normalize-before --decoder-normalize-before"


def import_from(folder, *flags, checkpoint="model.pt", pieces="sentencepiece.model"):
    with chdir(folder):
        arguments = [checkpoint, "imported", "--from", "en", "--to", "ha"]
        return main(["import", *arguments, "--sentencepiece", pieces, *flags])


def train_with_fairseq(folder, preprocessing, flags):
    """As its users do: SentencePiece's own ids, and a dictionary in order of frequency."""
    rows, model = toy.rows(["en", "ha"], 400, "train"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for row in rows for text in row),
        model_writer=model,
        model_type="bpe",
        vocab_size=100,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (folder / "sentencepiece.model").write_bytes(model.getvalue())
    theirs = Vocabulary(folder / "sentencepiece.model")

    def pieces(lines):
        return list(map(theirs.as_pieces, theirs.encode(lines)))

    for language, lines in zip(["en", "ha"], zip(*rows, strict=True), strict=True):
        toy.write(folder / f"text.{language}", map(" ".join, pieces(lines)))
    run_fairseq(
        folder,
        f"preprocess -s en -t ha --trainpref text --validpref text --destdir . {preprocessing}",
    )
    run_fairseq(
        folder,
        f"train . {SHAPE} {flags} --max-tokens 256 --optimizer adam --lr 0.002 --dropout 0 "
        "--max-update 200 --disable-validation --no-epoch-checkpoints --num-workers 0 --save-dir .",
    )
    (folder / "checkpoint_last.pt").rename(folder / "model.pt")
    return [pieces(side) for side in zip(*ROWS, strict=True)]


@needs_fairseq
@pytest.mark.parametrize(
    ("preprocessing", "flags"),
    [("--joined-dictionary", f"--share-all-embeddings {PRE_NORM}"), ("", "")],
    ids=["pre-norm, one table", "post-norm, three tables, two dictionaries"],
)
def test_an_import_gives_fairseqs_log_probabilities_and_translates(tmp_path, preprocessing, flags):
    pieces = train_with_fairseq(tmp_path, preprocessing, flags)

    assert import_from(tmp_path, "--unpickle") == 0

    (theirs,) = fairseq_log_probabilities([(tmp_path / "model.pt", *pieces)])
    ours = ctranslate2_log_probabilities(tmp_path / "imported" / CTRANSLATE2, *pieces)
    assert ours == pytest.approx(theirs, abs=1e-4)
    system = load_system(tmp_path / "imported", Decoding(), Runtime(threads=1))
    written = " ".join(system.translate([source for source, _ in ROWS], EN_HA)).split()
    assert sum(word in toy.WORDS["ha"] for word in written) > 0.8 * len(written) > 0


@pytest.fixture
def original(vocabulary):
    return roughened(new_model(vocabulary))


@pytest.fixture
def folder(original, vocabulary, tmp_path):
    """A checkpoint in fairseq's format, made without fairseq."""
    system = saved(original, vocabulary, tmp_path / "system")
    write_standalone(system, EN_HA, FAIRSEQ_FORMAT, tmp_path / "fairseq")
    return tmp_path / "fairseq"


def edit_checkpoint(folder, edit, **options):
    with torch.serialization.safe_globals([Namespace]):
        state = torch.load(folder / "model.pt")
    edit(state)
    torch.save(state, folder / "model.pt", **options)


def refusal(folder, capsys, *flags, **files):
    assert import_from(folder, *flags, **files) == 1
    assert not [path for path in folder.iterdir() if path.is_dir()]
    return capsys.readouterr().err


def as_hydra_stores_it(state):
    flat, model = vars(state.pop("args")), {"_name": "transformer", "encoder": {}, "decoder": {}}
    for key, value in flat.items():
        stack, _, rest = key.partition("_")
        model.get(stack, model)[rest if stack in ("encoder", "decoder") else key] = value
    del model["arch"], model["task"]
    state["cfg"] = {"model": model, "task": {"_name": "translation"}}


def as_version_0_8_stored_it(state):
    model = state["model"]
    for name in [name for name in model if ".q_proj." in name]:
        parts = [model.pop(name.replace("q_proj", f"{letter}_proj")) for letter in "qkv"]
        model[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    del model["decoder.output_projection.weight"]


@pytest.mark.parametrize(
    "layout", [lambda state: None, as_hydra_stores_it, as_version_0_8_stored_it]
)
def test_a_model_that_starts_from_an_import_is_that_model(folder, original, vocabulary, layout):
    is_zip = layout is not as_version_0_8_stored_it
    edit_checkpoint(folder, layout, _use_new_zipfile_serialization=is_zip)
    assert import_from(folder, "--unpickle") == 0

    start_from(model := new_model(vocabulary, seed=5), vocabulary, folder / "imported")

    sides = list(map(vocabulary.encode, zip(*ROWS, strict=True)))
    assert log_probabilities(model, *sides) == log_probabilities(original, *sides)


def test_a_line_that_its_tokeniser_drops_whole_is_an_empty_line(folder):
    """SentencePiece's usual normalisation, which ours leave off, removes U+200B and U+FFFD."""
    with (folder / "theirs.model").open("wb") as file:
        text = iter([side for row in ROWS for side in row])
        options = {"vocab_size": 60, "hard_vocab_limit": False, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=text, model_writer=file, **options
        )
    assert import_from(folder, "--unpickle") == 0
    shutil.copyfile(folder / "theirs.model", folder / "imported/source.model")
    lines = ["\u200b", "\ufffd", "\u200b" * 3]

    system = load_system(folder / "imported", Decoding(), Runtime(threads=1))

    assert system.translate(lines, EN_HA) == ["", "", ""]
    assert Translator(folder / "imported", threads=1).translate(lines[:1]) == [""]


def test_what_cannot_be_represented_is_listed_by_name(folder, capsys):
    odd = {"activation_fn": "gelu", "encoder_learned_pos": True, "decoder_attention_heads": 2}
    edit_checkpoint(folder, lambda state: vars(state["args"]).update(odd))
    assert refusal(folder, capsys, "--unpickle").splitlines()[1:] == [
        "  activation_fn gelu",
        "  encoder_learned_pos",
        "  encoder_attention_heads 4 with decoder_attention_heads 2",
    ]


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda state: setattr(state["args"], "arch", "lstm"), "arch lstm"),
        (lambda state: setattr(state["args"], "task", "multilingual_translation"), "task multi"),
        (lambda state: state["model"].update(adapter=torch.ones(1)), "the weight adapter"),
        (lambda state: state["model"].pop("decoder.layer_norm.bias"), "decoder.layer_norm.bias"),
        (lambda state: state.pop("args"), "is not a fairseq checkpoint"),
        (lambda state: delattr(state["args"], "encoder_layers"), "encoder_layers"),
    ],
)
def test_another_kind_of_model_is_refused(folder, capsys, edit, named):
    edit_checkpoint(folder, edit)
    assert named in refusal(folder, capsys, "--unpickle")


def test_a_pickle_is_read_only_when_asked_and_its_code_never_runs(folder, capsys):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    edit_checkpoint(folder, lambda state: state["extra_state"].update(meter=MakesAFolder()))
    assert "add --unpickle" in refusal(folder, capsys)
    assert import_from(folder, "--unpickle") == 0
    assert not (folder / "ran").exists()


def test_files_that_do_not_belong_together_are_named(folder, capsys, tmp_path):
    def refused(*flags, **files):
        return refusal(folder, capsys, "--unpickle", *flags, **files)

    lines = (folder / "dict.en.txt").read_text().splitlines()
    toy.write(folder / "short.txt", lines[:-1])
    toy.write(folder / "bpe.txt", (line.replace(" 1", "@@ 1") for line in lines))
    (folder / "cut.pt").write_bytes((folder / "model.pt").read_bytes()[:5000])
    assert "short.txt gives" in refused("--dictionary", "short.txt")
    assert "subword-nmt" in refused("--dictionary", "bpe.txt")
    assert "README.md, line 1: expected a piece" in refused("--dictionary", "README.md")
    assert "absent.txt is not a file" in refused("--dictionary", "absent.txt")
    assert "README.md is not a SentencePiece model" in refused(pieces="README.md")
    assert "cut.pt is not a PyTorch checkpoint" in refused(checkpoint="cut.pt")
    assert "--tag: <2fr> is not in" in refused("--tag", "<2fr>")


def test_separate_embeddings_can_be_compared_but_not_started_from(folder, vocabulary):
    name = "decoder.output_projection.weight"
    edit_checkpoint(folder, lambda state: state["model"].update({name: state["model"][name] * 2}))
    assert import_from(folder, "--unpickle") == 0
    with pytest.raises(UserError, match="share_all_embeddings"):
        start_from(new_model(vocabulary), vocabulary, folder / "imported")


def test_an_import_is_a_row_of_the_tables_and_a_starting_point(trained, tmp_path, capsys):
    teacher = trained / "outputs/models/teacher-bt1"
    write_standalone(teacher, EN_HA, FAIRSEQ_FORMAT, tmp_path / "old [1]")
    assert import_from(tmp_path / "old [1]", "--unpickle", "--tag", "<2ha>") == 0
    assert "init: fairseq" in capsys.readouterr().out
    folder = make_workspace(tmp_path / "workspace", monolingual=[], changes={"training.updates": 1})
    run_without_dvc(folder, "baseline-en-ha")
    from_scratch = facts(folder, "baseline-en-ha")["dev_loss"]

    imported = {"old": {"en-ha": str(tmp_path / "old [1]/imported")}}
    edit_params(folder, {"imported": imported, "baseline.init": "old", "student.kd_ratios": [1]})
    edit_params(folder, {"multilingual.objectives": ["mt"]})
    run_without_dvc(folder)

    assert facts(folder, "baseline-en-ha")["dev_loss"] < from_scratch - 2  # nats
    scores = json.loads((folder / "reports/scores.json").read_text())["test"]["old"]
    expected = facts(trained, "evaluate-teacher-bt1")["scores"]["test"]["en-ha"]
    assert list(scores) == ["en-ha"]
    assert scores["en-ha"].items() > expected.items()
    assert ["old", f"{expected['bleu']:.1f}", "-", "-"] in [
        line.split() for line in (folder / "reports/summary.txt").read_text().splitlines()
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"imported": {"final": {"en-ha": "x"}}}, "imported.final: the recipe uses this name"),
        ({"imported": {"old": {"fr-de": "x"}}}, "imported.old: no pair has its directions"),
        ({"imported": {"My Model": {"en-ha": "x"}}}, "expected a name in lower case"),
        ({"baseline.init": "old"}, "baseline.init: expected scratch, a name under `imported`"),
    ],
)
def test_a_mistake_in_naming_an_import_is_explained(changes, message):
    with pytest.raises(UserError, match=message):
        parse_config(minimal_params(changes=changes))


def test_a_checkpoint_in_place_of_an_imported_folder_is_explained(folder, tmp_path):
    changes = {"imported": {"old": {"en-ha": str(folder / "model.pt")}}}
    with pytest.raises(UserError, match="`teachback import` makes one"):
        checked(make_workspace(tmp_path / "workspace", changes=changes))
