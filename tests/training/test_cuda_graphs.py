"""The padding that CUDA graphs need. test_gpu.py replays them."""

import random

import pytest
import torch

from support.models import backward, examples_by_task, new_model
from teachback.training.cuda_graphs import padded, shape_of
from teachback.training.data.examples import TASKS, Example
from teachback.training.data.loader import make_passes
from teachback.training.optim.adam import Adam


@pytest.mark.parametrize("task", TASKS)
def test_padding_changes_neither_the_losses_nor_the_gradient(vocabulary, tmp_path, task):
    def losses_and_gradient(passes):
        model = new_model(vocabulary)
        gradient = Adam(model.parameters(), weight_decay=0, clip_norm=None).gradient
        return backward(model, passes), gradient

    passes = make_passes(examples_by_task(12, vocabulary, tmp_path)[task], 4096)

    torch.testing.assert_close(
        losses_and_gradient(list(map(padded, passes))), losses_and_gradient(passes)
    )


def test_hundreds_of_updates_need_only_a_few_graphs():
    rng, shapes = random.Random(0), set()
    for _ in range(300):
        examples, tokens = [], 0
        while tokens < 4096:
            length = rng.randint(3, 70)
            examples.append(Example("mt", [5] * length, [6] * (length + rng.randint(-2, 12))))
            tokens += examples[-1].size
        (one_pass,) = make_passes(examples, 65536, torch.bfloat16)
        batch = padded(one_pass).batch
        for side in (batch.source, batch.previous):
            assert side.lengths.sum() == len(side.tokens) == len(batch.labels)
            assert side.lengths.min() > 0  # attention to no keys has no value
        shapes.add(shape_of(batch))
    assert len(shapes) <= 6
