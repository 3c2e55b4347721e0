"""What only a GPU can show. Every test here skips without one."""

import shutil
import signal
from contextlib import chdir

import pytest
import torch
import torch.nn.functional as F

from support.events import Listener
from support.models import (
    MODERN,
    backward,
    context_in,
    examples_by_task,
    new_model,
    toy_spec,
    weights_of,
)
from support.processes import run_doomed
from support.workspaces import facts, make_workspace, run_without_dvc
from teachback.config.models import Runtime, Training
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import run_stage
from teachback.training.backward import Backward
from teachback.training.data.loader import make_passes
from teachback.training.distributed.torchrun import train_in_parallel
from teachback.training.engine import own_engine
from teachback.training.optim.adam import Adam

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

STAGE = "multilingual-mt-mlm-dae"
WITH_GRAPHS = Runtime(device="cuda", fast_path=True)


@pytest.fixture
def examples(vocabulary, tmp_path):
    return [x for each in examples_by_task(40, vocabulary, tmp_path).values() for x in each]


def gradients(vocabulary, examples, device, precision=torch.float32, **kernels):
    is_mixed = precision != torch.float32
    model = new_model(vocabulary, MODERN).placed(
        Runtime(device=device, mixed_precision=is_mixed, **kernels)
    )
    Adam(model.parameters(), weight_decay=0, clip_norm=None)
    backward(model, make_passes(examples, 200, precision=precision), precision)
    return {name: each.grad.cpu() for name, each in model.named_parameters() if each.grad.any()}


def test_the_gradient_in_float32_is_the_cpus(vocabulary, examples):
    torch.testing.assert_close(*(gradients(vocabulary, examples, each) for each in ("cuda", "cpu")))


@pytest.mark.parametrize("kernels", [{}, {"fast_path": True}], ids=str)
def test_the_gradient_in_bfloat16_points_the_same_way(vocabulary, examples, kernels):
    rough = gradients(vocabulary, examples, "cuda", torch.bfloat16, **kernels)
    for name, exact in gradients(vocabulary, examples, "cpu").items():
        assert F.cosine_similarity(rough[name].flatten(), exact.flatten(), dim=0) > 0.98, name


def test_a_replayed_graph_gives_the_gradient_of_new_examples(vocabulary, examples, monkeypatch):
    model = new_model(vocabulary).placed(WITH_GRAPHS)
    gradient = Adam(model.parameters(), weight_decay=0, clip_norm=None).gradient
    graphs, plain = (Backward(model, Training(), torch.bfloat16) for _ in range(2))
    plain.graphs, replays = None, []
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda x: replays.append(replay(x)))

    def update(some, way):
        gradient.zero_()
        passes = make_passes(some, 200, torch.bfloat16)
        losses = way(passes)
        return losses, gradient.clone()

    update(examples[::2], graphs)
    losses, replayed = update(examples[1::3], graphs)
    expected_losses, expected = update(examples[1::3], plain)

    assert len(replays) > 2
    torch.testing.assert_close(losses, expected_losses, rtol=0.002, atol=0)
    assert (replayed - expected).norm() < 0.02 * expected.norm()


def test_a_replayed_graph_draws_dropout_from_the_seed(vocabulary, examples):
    model = new_model(vocabulary, dropout=0.3).placed(WITH_GRAPHS)
    Adam(model.parameters(), weight_decay=0, clip_norm=None)
    graphs = Backward(model, Training(), torch.bfloat16)
    passes = make_passes(examples, 200, torch.bfloat16)

    def losses(seed):
        torch.cuda.manual_seed(seed)
        return graphs(passes).tolist()

    while_capturing = losses(1)
    assert losses(2) != pytest.approx(while_capturing, rel=1e-4)
    assert losses(1) == pytest.approx(while_capturing, rel=1e-5)


def test_a_model_learns_in_float16_as_on_an_older_gpu(vocabulary, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    context = context_in(tmp_path, device="cuda", processes=1)
    assert own_engine(toy_spec(vocabulary, tmp_path), context).best[0].dev_loss < 0.3
    assert "training in float16" in context.events.notes


def test_a_group_of_one_learns_through_torchrun_and_nccl(vocabulary, tmp_path, monkeypatch):
    monkeypatch.setenv("NCCL_DEBUG", "INFO")
    monkeypatch.setenv("NCCL_DEBUG_FILE", str(log := tmp_path / "nccl.log"))
    context = context_in(tmp_path, device="cuda")

    progress = train_in_parallel(toy_spec(vocabulary, tmp_path), context, processes=1)

    assert progress.best[0].dev_loss < 0.3
    assert "Init COMPLETE" in log.read_text()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = make_workspace(
        tmp_path_factory.mktemp("unbroken"),
        changes={
            "training.updates": 30,
            "training.validate_every": 10,
            "training.dropout": 0.1,
            "language_id.default": "none",
            "runtime.device": "cuda",
            "runtime.processes": 1,
        },
    )
    run_without_dvc(folder, STAGE)
    return folder


@pytest.mark.parametrize(
    ("name", "status", "saved"), [("SIGKILL", -signal.SIGKILL, 10), ("SIGTERM", 1, 17)]
)
def test_stopped_training_goes_on_as_if_unbroken(unbroken, tmp_path, name, status, saved):
    folder = shutil.copytree(unbroken, tmp_path / "copy")
    stopped = run_doomed(folder, STAGE, "teachback.training.optim.adam.Adam.step", 17, signal=name)
    assert stopped.returncode == status

    with chdir(folder):
        run_stage(STAGE, events := Listener())

    assert f"resuming after update {saved}" in events.notes
    resumed, whole = facts(folder, STAGE), facts(unbroken, STAGE)
    assert resumed["device"] == "cuda"
    assert resumed["examples_drawn"] == whole["examples_drawn"]
    # Not bit for bit: a GPU adds the embedding's gradient in no fixed order.
    assert resumed["curve"] == [pytest.approx(point, rel=0.01) for point in whole["curve"]]
    ours, theirs = (weights_of(each / layout.MODELS / "mt-mlm-dae") for each in (folder, unbroken))
    torch.testing.assert_close(ours, theirs, atol=0.01, rtol=0)
