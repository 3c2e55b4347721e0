import json

import pytest

from support import toy
from support.fairseq import needs_fairseq, run_fairseq

# It keeps the thread that reads ahead inside PyTorch, where a busy machine leaves it by chance.
SLOW_BATCHES = """
import time
import torch
from fairseq.data import LanguagePairDataset

collate = LanguagePairDataset.collater

def collate_slowly(*arguments):
    until = time.monotonic() + 0.3
    while time.monotonic() < until:
        torch.ones(64, 64) @ torch.ones(64, 64)
    return collate(*arguments)

LanguagePairDataset.collater = collate_slowly
"""


@needs_fairseq
@pytest.mark.parametrize("workers", [0, 1])
def test_training_that_ends_while_batches_are_read_ahead_succeeds(tmp_path, workers):
    for language in ("en", "ha"):
        toy.write(tmp_path / f"train.en-ha.{language}", ["a b c"] * 100)
        toy.write(tmp_path / f"dict.{language}.txt", ["a 1", "b 1", "c 1"])
    (tmp_path / "slow_batches").mkdir()
    (tmp_path / "slow_batches" / "__init__.py").write_text(SLOW_BATCHES)

    printed = run_fairseq(
        tmp_path,
        "train . --user-dir slow_batches --dataset-impl raw --arch transformer_tiny --batch-size 1 "
        "--optimizer adam --max-update 1 --valid-subset train --disable-validation --no-save "
        f"--num-workers {workers}",
    )

    assert "done training" in printed


# Two processes on the CPU stand in for two GPUs. Each notes where it and its parent listen.
TWO_DEVICES = """
import json, os
import psutil, torch
from fairseq.trainer import Trainer

torch.cuda.device_count = lambda: 2
step, spawn = Trainer.train_step, torch.multiprocessing.spawn

def spawn_without_a_tcp_store(**options):
    method = options["args"][1].distributed_training.distributed_init_method
    assert not method.startswith("tcp:"), "it would listen on every interface"
    spawn(**options)

def step_and_look(*arguments):
    sockets = psutil.Process().net_connections() + psutil.Process().parent().net_connections()
    with open(f"listening-{os.getpid()}", "w") as file:
        json.dump([each.laddr.ip for each in sockets if each.status == "LISTEN"], file)
    return step(*arguments)

Trainer.train_step = step_and_look
torch.multiprocessing.spawn = spawn_without_a_tcp_store
"""


@needs_fairseq
def test_several_devices_listen_on_loopback_only(tmp_path, monkeypatch):
    for language in ("en", "ha"):
        toy.write(tmp_path / f"train.en-ha.{language}", ["a b c"] * 8)
        toy.write(tmp_path / f"dict.{language}.txt", ["a 1", "b 1", "c 1"])
    (tmp_path / "two_devices").mkdir()
    (tmp_path / "two_devices" / "__init__.py").write_text(TWO_DEVICES)

    run_fairseq(
        tmp_path,
        "train . --user-dir two_devices --dataset-impl raw --arch transformer_tiny --batch-size 1 "
        "--optimizer adam --max-update 1 --valid-subset train --disable-validation --no-save "
        "--num-workers 0 --cpu --distributed-world-size 2 --distributed-backend gloo "
        "--ddp-backend legacy_ddp",
    )

    first, second = (json.loads(each.read_text()) for each in tmp_path.glob("listening-*"))
    assert first
    assert set(first + second) <= {"127.0.0.1", "::1"}
