"""Trains the wmt21 profile's teacher, with its vocabulary size and batch, briefly on real text."""

import argparse
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from ruamel.yaml import YAML

from stage_runs import facts, pair_sources, run, temporary_workspace
from teachback.pipeline import layout
from teachback.training.data.examples import Example
from teachback.training.data.sampler import Sampler

STAGE = "multilingual-mt-mlm-dae"
WARM_UP_UPDATES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--updates", type=int, default=1, help="(default: 1)")
    parser.add_argument("--batch-tokens", type=int, help="in place of the profile's")
    parser.add_argument(
        "--micro-batch-tokens", type=int, nargs="+", help="in place of the profile's; a run each"
    )
    options = parser.parse_args()

    params = profile_on(options.corpus.resolve())
    training, runtime = params["multilingual"]["training"], params["runtime"]
    training["updates"] = options.updates
    training["batch_tokens"] = options.batch_tokens or training["batch_tokens"]
    with temporary_workspace():
        for tokens in options.micro_batch_tokens or [runtime["micro_batch_tokens"]]:
            runtime["micro_batch_tokens"] = tokens
            print(f"passes of {tokens:,} tokens: {train(params)}", flush=True)


def profile_on(corpus: Path) -> dict[str, Any]:
    params: dict[str, Any] = YAML(typ="safe").load(
        files("teachback.config").joinpath("profiles/wmt21.yaml").read_text()
    )
    pairs = {pair: pair_sources(corpus, pair) for pair in params["data"]["pairs"]}
    for pair, sources in pairs.items():  # one direction of dev, which takes longer than an update
        sources |= {"directions": [pair]} if pair == "xh-zu" else {"helper": True}
    monolingual = {each: str(corpus / f"mono/{each}.txt") for each in params["data"]["monolingual"]}
    params["data"] = {"pairs": pairs, "monolingual": monolingual}
    params["runtime"]["processes"] = 1  # so that this process sees the updates and the memory
    params["language_id"], params["combination"]["with_source"] = {"default": "none"}, False
    params["vocabulary"]["algorithm"] = "bpe"  # which fills 64,000 pieces from little text
    return params


def train(params: dict[str, Any]) -> str:
    layout.record_file(STAGE).unlink(missing_ok=True)
    with timed_updates() as starts:
        run(params, STAGE)
    model, pieces = facts(STAGE), facts("vocab-multilingual")["size"]
    labels = model["target_tokens"] / model["updates"]
    parts = [
        f"{model['parameters']:,} parameters, {pieces:,} pieces, {labels:,.0f} labels an update",
        f"{model['seconds']:.0f} s on {model['device']} with validation",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB",
    ]
    if len(steady := starts[WARM_UP_UPDATES:]) > 1:
        seconds = (steady[-1] - steady[0]) / (len(steady) - 1)
        parts.append(f"{seconds:.3f} s an update, {labels / seconds:,.0f} labels a second")
    if model["device"] == "cuda":
        used, held = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
        parts.append(f"{used / 1e9:.1f} GB of the GPU's memory used, and {held / 1e9:.1f} held")
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    return "; ".join([*parts, str(model["curve"][-1])])


@contextmanager
def timed_updates() -> Iterator[list[float]]:
    """When each update's examples were drawn. The trainer is never more than one update ahead."""
    starts, draw = [], Sampler.batch

    def timed(sampler: Sampler, update: int) -> list[Example]:
        starts.append(time.monotonic())
        return draw(sampler, update)

    with patch.object(Sampler, "batch", timed):
        yield starts


if __name__ == "__main__":
    main()
