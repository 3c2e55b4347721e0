"""The machines that train one model together. They share no disk, and each runs the same stage."""

import os
from dataclasses import dataclass


class ShareDone(Exception):
    """Ends the stage on every node but the first, which alone has the checkpoints."""


@dataclass(frozen=True)
class Nodes:
    rank: int
    count: int

    @classmethod
    def from_environment(cls) -> "Nodes":
        """Kubeflow Trainer sets these variables, which torchrun reads too."""
        return cls(int(os.environ.get("PET_NODE_RANK", 0)), int(os.environ.get("PET_NNODES", 1)))
