"""The processes that train one model together. Each holds all of it, and a share of each batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor

T = TypeVar("T")


@dataclass(frozen=True)
class ProcessGroup:
    """Every process must call `sum` and `any` in the same order."""

    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """Only rank 0 writes files."""
        return self.rank == 0

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def sum(self, tensor: Tensor) -> Tensor:
        """In place."""
        if self is not SINGLE_PROCESS:  # under torchrun even a group of one, to try NCCL
            distributed.all_reduce(tensor)
        return tensor

    def any(self, *flags: bool) -> list[bool]:
        """Whether each is true for anyone. It goes by the CPU, so it does not wait for a GPU."""
        if self is SINGLE_PROCESS:
            return list(flags)
        return [bool(count) for count in self.sum(torch.tensor(flags, dtype=torch.int32))]


SINGLE_PROCESS = ProcessGroup()
