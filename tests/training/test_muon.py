import copy

import pytest
import torch

from support.models import new_model
from teachback.training.optim import muon
from teachback.training.optim.adam import BETAS, EPSILON


@pytest.mark.parametrize("shape", [(3, 16, 64), (3, 64, 16)])
def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    left, sizes, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    matrices = left @ torch.diag_embed(sizes * torch.logspace(0, -1, 16)) @ right

    core = left.mT @ muon.orthogonalised(matrices) @ right.mT

    diagonal = core.diagonal(dim1=1, dim2=2)
    assert 0.6 < diagonal.min() < diagonal.max() < 1.25
    torch.testing.assert_close(core, torch.diag_embed(diagonal), atol=1e-3, rtol=0)


def test_its_steps_are_pytorchs_muon_for_layers_and_adamw_for_the_rest(vocabulary):
    ours = new_model(vocabulary)
    theirs = copy.deepcopy(ours)
    start = copy.deepcopy(ours.state_dict())
    optimiser = muon.Muon(ours, weight_decay=0.1, clip_norm=1.0)
    matrices = [x for x in theirs.parameters() if x.ndim == 2 and x is not theirs.embedding]
    norms_and_biases = [x for x in theirs.parameters() if x.ndim == 1]
    others = [{"params": [theirs.embedding]}, {"params": norms_and_biases, "weight_decay": 0}]
    shared = {"lr": 0.01, "weight_decay": 0.1}
    peers = [
        torch.optim.Muon(
            matrices, **shared, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, **shared, betas=BETAS, eps=EPSILON),
    ]
    for size in (1, 30, 0.001):  # so that clipping matters
        for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            other.grad = own.grad.copy_(size * torch.randn_like(own)).clone()
        optimiser.step(0.01)
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        for peer in peers:
            peer.step()

    for name, weights in theirs.state_dict().items():
        error, moved = ours.state_dict()[name] - weights, weights - start[name]
        assert error.norm() < 0.05 * moved.norm(), name  # PyTorch's works in bfloat16
