"""Hugging Face models as systems. transformers' own decoding is the reference."""

import json
import re
import shutil

import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file

from support import hugging_face, toy
from support.workspaces import facts, make_workspace, run_without_dvc
from teachback import Translator
from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.stages.data.pretrained import ConvertPretrained
from teachback.translation.manifest import MANIFEST, read_manifest

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")
FAMILIES = {"nllb": "nllb", "m2m_100": "m2m-100", "opus_mt": "opus-mt", "t5": "t5"}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return {name: getattr(hugging_face, name)(folder / name) for name in FAMILIES}


@pytest.fixture
def convert(tmp_path, context):
    def run(files, *directions, **settings):
        unset = dict.fromkeys(["hub", "revision", "precision"]) | {
            "languages": {},
            "unpickle": False,
        }
        out = tmp_path / f"system-{len(list(tmp_path.glob('system-*')))}"
        parsed = list(map(Direction.parse, directions))
        job = ConvertPretrained(
            name="x", files=files, directions=parsed, out=out, **unset | settings
        )
        job.run(context)
        return out

    return run


def by_transformers(folder, line, prefix="", source=None, target=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    if source:
        tokenizer.src_lang = source
    start = tokenizer.convert_tokens_to_ids(target) if target else None
    (tokens,) = model.generate(
        **tokenizer(prefix + line, return_tensors="pt"),
        forced_bos_token_id=start,
        suppress_tokens=[tokenizer.unk_token_id],
        max_new_tokens=8,
    )
    return re.sub(r"\s|__[a-z]+__|<unk>", "", tokenizer.decode(tokens, skip_special_tokens=True))


@pytest.mark.parametrize(
    ("family", "direction", "prompt"),
    [
        ("nllb", "en-ha", {"source": "eng_Latn", "target": "hau_Latn"}),
        ("nllb", "ha-zu", {"source": "hau_Latn", "target": "zul_Latn"}),
        ("m2m_100", "en-ha", {"source": "en", "target": "__ha__"}),
        ("m2m_100", "zu-en", {"source": "zu", "target": "__en__"}),
        ("opus_mt", "en-ha", {}),
        ("t5", "en-ha", {"prefix": "translate English to Hausa: "}),
    ],
)
def test_each_family_translates_as_transformers_does(originals, convert, family, direction, prompt):
    system, lines = convert(originals[family], direction), toy.lines(direction[:2], 8, seed=1)
    ours = Translator(system, beam_size=1, threads=1).translate(lines)
    theirs = [by_transformers(originals[family], line, **prompt) for line in lines]

    assert read_manifest(system).family == FAMILIES[family]
    assert len(set(theirs)) > 1
    assert ["".join(x.split())[: len(y)] for x, y in zip(ours, theirs, strict=True)] == theirs


@pytest.mark.parametrize("family", ["nllb", "m2m_100"])
def test_both_language_codes_reach_the_model(originals, convert, family):
    translator = Translator(convert(originals[family], "en-ha", "en-zu", "zu-ha"), threads=1)
    lines = toy.lines("en", 8, seed=1)
    outputs = [translator.translate(lines, source=x, target=y) for x, y in translator.directions]
    assert len(set(map(tuple, outputs))) == 3


def test_our_codes_are_matched_to_nllbs_and_may_be_overruled(originals, convert):
    directions = ["ar-sw", "zh_Hant-eng", "zh-qqq"]
    system = convert(originals["nllb"], *directions, languages={"qqq": "zul_Latn"})
    assert [x.source + x.target for x in read_manifest(system).prompts.values()] == [
        ["arb_Arab", "swh_Latn"],
        ["zho_Hant", "eng_Latn"],
        ["zho_Hans", "zul_Latn"],
    ]


def test_an_opus_model_with_several_targets_gets_its_tag(convert, tmp_path):
    files = hugging_face.opus_mt(tmp_path / "group", "mul", [">>hau<<", ">>zul<<"])
    (prompt,) = read_manifest(convert(files, "en-zu")).prompts.values()
    assert (prompt.source, prompt.target) == ([">>zul<<"], [])


@pytest.mark.parametrize(
    ("family", "direction", "settings", "message"),
    [
        ("nllb", "en-xh", {}, "cannot tell this model's code for xh.*eng_Latn"),
        ("nllb", "en-ha", {"languages": {"ha": "hausa"}}, "languages.ha: this model has no hausa"),
        ("m2m_100", "qqq-en", {}, "code for qqq"),
        ("opus_mt", "ha-en", {}, "source_lang is en, so it does not translate ha-en"),
        ("t5", "ha-en", {}, r"does not list ha-en \(it lists en-ha\)"),
    ],
)
def test_a_direction_that_the_model_lacks_is_refused(
    originals, convert, family, direction, settings, message
):
    with pytest.raises(UserError, match=f"pretrained.x: .*{message}"):
        convert(originals[family], direction, **settings)


def test_an_opus_model_with_three_letter_codes_is_refused_for_the_opposite_direction(
    convert, tmp_path
):
    files = hugging_face.opus_mt(tmp_path / "pair", source="eng", target="hau")
    assert read_manifest(convert(files, "en-ha")).family == "opus-mt"
    for opposite in ("ha-en", "hau-eng"):
        with pytest.raises(UserError, match="source_lang is eng, so it does not translate ha"):
            convert(files, opposite)


def test_an_opus_model_of_a_family_translates_from_its_members(convert, tmp_path):
    files = hugging_face.opus_mt(tmp_path / "family", source="bnt", target="eng")
    assert read_manifest(convert(files, "zu-en")).family == "opus-mt"
    with pytest.raises(UserError, match="target_lang is eng"):
        convert(files, "en-zu")


def test_madlad_gets_the_targets_tag_as_its_model_card_says(convert, tmp_path):
    files, model = hugging_face.madlad(tmp_path / "madlad")
    system, lines = convert(files, "en-ha", "en-hi", "en-fra"), toy.lines("en", 8, seed=1)
    pieces = sentencepiece.SentencePieceProcessor(str(files / "spiece.model"))

    def by_the_card(line):
        source = torch.tensor([[*pieces.encode(f"<2ha> {line}"), pieces.eos_id()]])
        (tokens,) = model.generate(source, suppress_tokens=[0], max_new_tokens=8)
        return "".join(pieces.decode(tokens[1:].tolist()).split())

    ours = Translator(system, beam_size=1, threads=1).translate(lines, target="ha")
    theirs = list(map(by_the_card, lines))
    assert [x.text for x in read_manifest(system).prompts.values()] == ["<2ha>", "<2hi>", "<2fr>"]
    assert len(set(theirs)) > 1
    assert ["".join(x.split())[: len(y)] for x, y in zip(ours, theirs, strict=True)] == theirs


@pytest.fixture
def files(originals, tmp_path):
    return shutil.copytree(originals["nllb"], tmp_path / "files")


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_folder_with_only_tokenizer_json_translates_the_same(originals, files, convert):
    (files / "sentencepiece.bpe.model").unlink()
    lines = toy.lines("en", 8, seed=1)
    one, other = (Translator(convert(x, "en-ha"), threads=1) for x in (files, originals["nllb"]))
    assert one.translate(lines) == other.translate(lines)


def test_a_tokeniser_that_transformers_cannot_rebuild_is_asked_for_by_name(files, convert):
    (files / "tokenizer.json").unlink()
    (files / "sentencepiece.bpe.model").write_bytes(b"unreadable under any protobuf")
    with pytest.raises(UserError, match=r"it has no tokenizer\.json"):
        convert(files, "en-ha")


def test_code_that_comes_with_a_model_is_never_run(files, convert, tmp_path):
    (files / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoModelForSeq2SeqLM"], "own.Own")
    edit(files / "config.json", auto_map=classes)
    edit(files / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Own", "own.Own"]})
    assert (convert(files, "en-ha") / MANIFEST).exists()

    edit(files / "config.json", model_type="own")
    with pytest.raises(UserError, match="model_type is own"):
        convert(files, "en-ha")
    assert not (tmp_path / "ran").exists()


def test_pickled_weights_are_read_only_when_asked(files, convert):
    torch.save(load_file(files / "model.safetensors"), files / "pytorch_model.bin")
    (files / "model.safetensors").unlink()
    with pytest.raises(UserError, match="unpickle: true"):
        convert(files, "en-ha")
    assert (
        read_manifest(convert(files, "en-ha", unpickle=True, precision="int8")).precision == "int8"
    )


def test_weights_that_are_incomplete_or_cut_short_are_refused(files, convert):
    weights = load_file(path := files / "model.safetensors")
    save_file({k: v.clone() for k, v in weights.items() if "fc1" not in k}, files / "fewer")
    (files / "fewer").replace(path)
    with pytest.raises(UserError, match="its weights lack"):
        convert(files, "en-ha")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(UserError, match="cannot be converted"):
        convert(files, "en-ha")


def test_it_is_scored_teaches_and_feeds_the_combiner_with_no_teacher_of_ours(originals, tmp_path):
    changes = {
        "data.pairs.en-ha.directions": ["en-ha"],
        "pretrained.nllb.path": str(originals["nllb"]),
        "multilingual.enabled": False,
        **{
            f"{step}.teacher": "nllb"
            for step in ("back_translation", "distillation", "combination")
        },
        "combination.init": "scratch",
        "student.kd_ratios": [1],
        "selection.final": "combination",
        "training.updates": 2,
        "language_id.default": "none",
    }
    run_without_dvc(folder := make_workspace(tmp_path, changes=changes))

    scores = json.loads((folder / "reports/scores.json").read_text())["test"]
    assert list(scores) == ["copy", "baseline", "student", "combination", "final", "nllb"]
    assert scores["student"]["en-ha"]["previous"] == "nllb"
    assert {"kd", "bt1"} < facts(folder, "student-en-ha-kd1")["data"].keys()
    assert read_manifest(folder / "outputs/models/final/en-ha/first").family == "nllb"


@pytest.mark.slow
def test_t5_small_comes_from_the_hub_with_its_revision(convert):
    system = convert(None, "en-de", hub="google-t5/t5-small")
    assert len(read_manifest(system).revision) == 40
    assert Translator(system).translate("The house is wonderful.") == "Das Haus ist wunderbar."
