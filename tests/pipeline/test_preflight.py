import pytest

from support.workspaces import edit_params, make_workspace
from teachback.cli.main import main
from teachback.config.params import load_config
from teachback.pipeline.workspace import preflight
from teachback.translation.beam_search import BeamSearch


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(make_workspace(tmp_path))
    return tmp_path


def test_a_sound_machine_passes(capsys):
    assert main(["preflight"]) == 0
    *_, translated, baseline, multilingual, verdict = capsys.readouterr().err.splitlines()
    assert "BLEU" in translated
    assert "baseline model fits" in baseline
    assert "multilingual model fits" in multilingual
    assert verdict == "preflight: passed"


def test_a_decoder_that_computes_wrongly_fails(capsys, monkeypatch):
    search = BeamSearch.__call__
    monkeypatch.setattr(BeamSearch, "__call__", lambda *given: search(*given)[::-1])
    assert main(["preflight"]) == 1
    assert "this set-up computes wrongly" in capsys.readouterr().err


def test_a_gpu_that_only_one_library_finds_fails(capsys, monkeypatch):
    monkeypatch.setattr(preflight, "decoding_gpus", lambda runtime: 1)
    assert main(["preflight"]) == 1
    assert "PyTorch finds 0 GPUs and CTranslate2 finds 1" in capsys.readouterr().err


def test_it_is_due_on_a_gpu_until_it_has_passed_with_these_settings(folder, monkeypatch):
    assert not preflight.is_preflight_due(load_config())
    monkeypatch.setattr(preflight, "decoding_gpus", lambda runtime: 1)
    assert preflight.is_preflight_due(load_config())

    monkeypatch.setattr("teachback.training.device.count_gpus", lambda runtime: 1)
    monkeypatch.setattr("teachback.training.device.describe_devices", str)
    monkeypatch.setattr("teachback.training.speed.dry_run_update", lambda *_: 1.0)
    monkeypatch.setattr(preflight, "_train_and_translate", lambda *_: None)
    assert main(["preflight"]) == 0
    assert not preflight.is_preflight_due(load_config())

    edit_params(folder, {"runtime.micro_batch_tokens": 16384})
    assert preflight.is_preflight_due(load_config())


def test_it_tries_the_models_of_the_variant_that_was_planned(tmp_path, monkeypatch):
    variants = {"wide": {"baseline.model.width": 128}}
    monkeypatch.chdir(make_workspace(tmp_path / "variant", changes={"variants": variants}))
    tried = []
    monkeypatch.setattr("teachback.cli.running.plan.run_preflight", lambda x, _: tried.append(x))
    assert main(["plan", "--variant", "wide", "--no-estimate"]) == main(["preflight"]) == 0
    assert tried[0].baseline.model.width == 128
