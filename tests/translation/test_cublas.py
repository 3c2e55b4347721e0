import shutil
from pathlib import Path

import ctranslate2
import psutil
import pytest

from support.models import EN_HA, new_model, saved
from teachback.config.models import Decoding, Runtime
from teachback.errors import UserError
from teachback.translation.translator import load_system


@pytest.fixture
def system(vocabulary, tmp_path):
    return saved(new_model(vocabulary), vocabulary, tmp_path / "system")


def pretend_gpu(monkeypatch, failure):
    """CTranslate2 loads a model without cuBLAS, and fails only in a translation's result."""

    class Failing:
        def translate_batch(self, sources, **options):
            return [self] * len(sources)

        def result(self):
            raise RuntimeError(failure)

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "Translator", lambda *given, **options: Failing())


@pytest.mark.parametrize(
    ("version", "remedy"), [(12, "pip install nvidia-cublas-cu12"), (13, "LD_LIBRARY_PATH")]
)
def test_a_missing_cublas_is_named_with_its_remedy(system, monkeypatch, version, remedy):
    pretend_gpu(monkeypatch, f"Library libcublas.so.{version} is not found or cannot be loaded")
    with pytest.raises(UserError, match=f"needs cuBLAS {version} .*{remedy}"):
        load_system(system, Decoding(), Runtime()).translate(["red dog"], EN_HA)


def test_other_failures_are_not_taken_for_a_missing_cublas(system, monkeypatch):
    pretend_gpu(monkeypatch, "CUDA failed with error out of memory")
    with pytest.raises(RuntimeError, match="out of memory"):
        load_system(system, Decoding(), Runtime()).translate(["red dog"], EN_HA)


def test_the_cublas_that_pip_installed_is_loaded_for_a_gpu_alone(system, tmp_path, monkeypatch):
    def loaded():
        return {Path(each.path) for each in psutil.Process().memory_maps()}

    library = tmp_path / "nvidia/cublas/lib/libcublas.so.12"
    library.parent.mkdir(parents=True)
    shutil.copyfile(next(each for each in loaded() if each.name.startswith("libgcc_s")), library)
    monkeypatch.syspath_prepend(tmp_path)
    pretend_gpu(monkeypatch, "")

    load_system(system, Decoding(), Runtime(device="cpu"))
    assert library not in loaded()
    load_system(system, Decoding(), Runtime())
    assert library in loaded()
