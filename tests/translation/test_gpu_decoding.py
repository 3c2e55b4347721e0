"""Every test here skips without a GPU."""

import ctranslate2
import pytest
import torch

from support import toy
from support.models import EN_HA, toy_spec, train
from teachback.config.models import Decoding, Runtime
from teachback.evaluation.metrics import score
from teachback.translation.translator import load_system

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def system(vocabulary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    outcome = train(toy_spec(vocabulary, folder), folder, device="cuda", processes=1)
    assert outcome.dev_loss < 0.3
    return folder / "system"


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16", "int8"])
def test_a_model_trained_on_a_gpu_translates_there_as_on_the_cpu(system, precision):
    if precision not in ctranslate2.get_supported_compute_types("cuda"):
        pytest.skip(f"this GPU has no {precision}")
    lines = toy.lines("en", 100, seed="new")
    on_cpu = load_system(system, Decoding(), Runtime(device="cpu", threads=1))
    on_gpu = load_system(system, Decoding(precision=precision), Runtime(device="cuda"))

    ours, expected = on_gpu.translate(lines, EN_HA), on_cpu.translate(lines, EN_HA)

    assert score(ours, expected, "ha")["bleu"] > 95
