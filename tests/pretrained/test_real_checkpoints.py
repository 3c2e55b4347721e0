"""What the real checkpoints have and tiny models lack: their spelling rules, gaps and size."""

from pathlib import Path
from types import SimpleNamespace

import ctranslate2
import pytest
import torch
from safetensors.torch import load_file

from support import hugging_face, toy
from support.models import EN_HA, TINY, weights_of
from support.workspaces import make_workspace, run_without_dvc
from teachback.config.models import Decoding, Runtime
from teachback.corpus.vocabulary import Vocabulary
from teachback.errors import UserError
from teachback.pretrained.converter import convert, converted_pieces
from teachback.pretrained.hub import Snapshot
from teachback.pretrained.prompts import Model
from teachback.pretrained.weights import starting_rows
from teachback.stages.evaluate.comet import INSTALL
from teachback.training.optim import adam
from teachback.translation.beam_search import BeamSearch
from teachback.translation.export import EMBEDDING
from teachback.translation.manifest import VOCABULARY
from teachback.translation.translator import load_system

DOCS = Path(__file__).parents[2] / "docs"
PERSIAN, THAI = "می\u200cخواهم", "ทำ"
SPELT = f"kare {PERSIAN} {THAI} “kifi” — ci… x² ሀ"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """The original has SentencePiece's default rules, as NLLB's has."""
    folder = tmp_path_factory.mktemp("tuned")
    hugging_face.nllb(folder / "nllb", [f'{PERSIAN} {THAI} " - . 2'] * 60, nameless_rows=2)
    changes = {
        "pretrained.big.path": "nllb",
        "baseline": {"init": "big", "model": TINY.model_dump()},
        "language_id.default": "none",
        "vocabulary.multilingual_size": 1,
    }
    make_workspace(folder, changes=changes)
    toy.write(
        folder / "corpus/mono/ha.txt", [*toy.lines("ha", 20, seed=0), f"{'gani ' * 9}{SPELT}"]
    )
    run_without_dvc(folder, "trainable-big")
    system = folder / "outputs/models/trainable/big"
    theirs = load_file(folder / "nllb/model.safetensors")["model.shared.weight"]
    pieces = converted_pieces(folder / "outputs/models/pretrained/big")
    vocabulary = Vocabulary(system / VOCABULARY)
    return SimpleNamespace(
        original=Vocabulary(folder / "nllb/sentencepiece.bpe.model"),
        vocabulary=vocabulary,
        ours=dict(zip(vocabulary.pieces, weights_of(system)[EMBEDDING].tolist(), strict=True)),
        theirs=dict(zip(pieces, theirs.tolist(), strict=True)),
    )


def test_training_text_comes_back_unchanged_through_the_tokeniser(tuned):
    for word in (PERSIAN, THAI):
        assert tuned.original.decode(*tuned.original.encode([word])) != word
    assert tuned.vocabulary.decode(*tuned.vocabulary.encode([SPELT])) == SPELT


@pytest.mark.parametrize("word", [PERSIAN, THAI])
def test_such_a_word_starts_as_the_model_knew_it(tuned, word):
    ours, theirs = (x.as_pieces(*x.encode([word])) for x in (tuned.vocabulary, tuned.original))
    assert len(theirs) <= 2
    assert [tuned.ours[x] for x in ours] == [tuned.theirs[x] for x in theirs]


def test_punctuation_starts_from_its_equivalent(tuned):
    for ours, theirs in {"“": '"', "—": "-", "²": "2", "ሀ": "<unk>", "<HYP>": "<unk>"}.items():
        assert tuned.ours[ours] == tuned.theirs[theirs]
    assert tuned.ours["…"] == pytest.approx(tuned.theirs["."])


def test_a_piece_that_the_dictionary_lacks_starts_from_its_parts():
    theirs = ["<unk>", *"▁perhas", "▁per", "haps"]
    ((*rows,),) = starting_rows(["▁perhaps"], theirs, {}, str)
    assert [theirs[row] for row in rows] == ["▁per", "haps"]


def test_the_tag_of_back_translation_starts_as_nllbs_own(tuned):
    assert list(tuned.theirs)[-2] == "madeupword0"
    assert tuned.ours["<BT>"] == tuned.theirs["madeupword0"]


@pytest.mark.parametrize(
    ("last", "tag"),
    [
        (["zul_Latn", "<mask>", "madeupword0", "madeupword1"], "madeupword0"),  # as on the hub
        (["zul_Latn", "<mask>", "bzd_Latn", "madeupword0"], None),  # a user's language took it
        (["__zu__", "madeupword0", "madeupword1"], None),
    ],
)
def test_that_tag_is_found_by_its_place(last, tag):
    assert Model({"model_type": "m2m_100"}, ["<s>", *last], {}).back_translation_tag == tag


def test_no_dot_product_is_too_long_for_cuda(monkeypatch):
    lengths, dot = [], torch.Tensor.dot
    monkeypatch.setattr(torch.Tensor, "dot", lambda x, y: lengths.append(len(x)) or dot(x, y))
    adam.sum_of_squares(torch.empty(3_300_000_000, device="meta"))
    assert (sum(lengths), max(lengths) < 2**31) == (3_300_000_000, True)

    monkeypatch.setattr(adam, "_LONGEST_DOT", 2)
    assert adam.sum_of_squares(torch.arange(5.0)) == 30


@pytest.fixture
def gpu(monkeypatch):
    """CTranslate2 on a GPU with room for `room` tokens. Its model copies its source."""
    state = SimpleNamespace(room=100, compute_type=None)

    def result(source, tokens):
        if tokens > state.room:
            raise RuntimeError("CUDA failed with error out of memory")
        return SimpleNamespace(hypotheses=[source])

    def translate_batch(sources, **_):
        tokens = sum(map(len, sources))
        return [SimpleNamespace(result=lambda x=x: result(x, tokens)) for x in sources]

    def translator(_, compute_type, **__):
        state.compute_type = compute_type
        return SimpleNamespace(translate_batch=translate_batch)

    types = {"float32", "float16", "bfloat16", "int8"}
    monkeypatch.setattr(ctranslate2, "Translator", translator)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: types)
    monkeypatch.setattr("teachback.translation.beam_search.load_installed_cublas", lambda: None)
    return state


def test_decoding_halves_its_batch_until_it_fits(gpu):
    search = BeamSearch(Path(), [], 64, Decoding(), Runtime(decode_batch_tokens=8192))
    sources = [[str(number)] * 5 for number in range(300)]
    assert search(sources, [5] * 300) == sources

    gpu.room = 4
    with pytest.raises(RuntimeError, match="out of memory"):
        search(sources, [5] * 300)


@pytest.mark.parametrize(
    ("family", "precision", "used"),
    [("nllb", "auto", "float16"), ("t5", "auto", "bfloat16"), ("t5", "float16", "bfloat16")],
)
def test_a_frozen_model_uses_the_16_bits_that_suit_it(gpu, tmp_path, family, precision, used):
    files = Snapshot(getattr(hugging_face, family)(tmp_path / family))
    convert(files, [EN_HA], {}, None, False, tmp_path / "system")
    load_system(tmp_path / "system", Decoding(precision=precision), Runtime())
    assert gpu.compute_type == used


def test_t5_cannot_be_stored_in_float16(tmp_path):
    with pytest.raises(UserError, match="overflow in float16"):
        convert(Snapshot(hugging_face.t5(tmp_path)), [EN_HA], {}, "float16", False, tmp_path / "x")


def test_the_documented_installs_have_what_they_need():
    assert INSTALL in (DOCS / "scores.md").read_text()
    assert "EXTRAS=s3,pretrained,cuda" in (DOCS / "pretrained.md").read_text()
