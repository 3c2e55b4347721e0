"""Prints a line for each update, once the device has done its work."""

from concurrent.futures import ThreadPoolExecutor

import torch


class UpdateLog:
    """A thread waits for a GPU, so that the trainer need not."""

    def __init__(self) -> None:
        self._waiter = ThreadPoolExecutor(1)

    def __call__(self, target_tokens: int) -> None:
        if torch.cuda.is_initialized():
            (ended := torch.cuda.Event(blocking=True)).record()
            self._waiter.submit(ended.synchronize)
        self._waiter.submit(print, "tokens", target_tokens, flush=True)
