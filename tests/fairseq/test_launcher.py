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
