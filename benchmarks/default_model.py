"""The model that `init` writes, trained by another checkout and by this one, as a run trains it.

The two baselines of a pair train at once, with one thread each.
"""

import argparse
import shutil
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from turns import THIS_CHECKOUT, in_turns

from peers.training_speed import matrix_multiply_rate
from stage_runs import facts, pair_sources
from teachback.config.languages import Pair
from teachback.config.overrides import dump_params, lay_over
from teachback.config.params import PARAMS, params_values, parse_config
from teachback.evaluation.tables import aligned
from teachback.training.device import product_precision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("other", type=Path, help="a checkout that runs with these same libraries")
    parser.add_argument("--pair", type=Pair.parse, default="en-ha")
    parser.add_argument("--updates", type=int, default=1000)
    options = parser.parse_args()
    sources = pair_sources(options.corpus.resolve(), str(options.pair))
    changes = {
        "baseline.training.updates": options.updates,
        "runtime.threads": 1,
        "tracking.enabled": False,
    }
    with TemporaryDirectory() as work:
        ours, theirs = Path(work, "this"), Path(work, "other")
        in_turns({THIS_CHECKOUT: ours}, "teachback", "init", ".", "--profile", "small")
        params = lay_over(params_values((ours / PARAMS).read_text(encoding="utf-8")), changes)
        params["data"] = {"pairs": {str(options.pair): sources}}
        (ours / PARAMS).write_text(dump_params(params), encoding="utf-8")
        workspaces = {options.other.resolve(): shutil.copytree(ours, theirs), THIS_CHECKOUT: ours}
        in_turns(workspaces, "teachback", "run", "--until", f"vocab-{options.pair}")
        seconds = in_turns(workspaces, "teachback", "run", "--until", "baseline")

        config = parse_config(params)
        shape, pieces = config.baseline.model, config.vocabulary.pair_size
        rate = matrix_multiply_rate(config.runtime, product_precision(config.runtime, shape))
        rows = [["Trained by", "seconds", "tokens/s a stage", "of the CPU's rate", "dev loss"]]
        for folder, own in zip(workspaces.values(), seconds, strict=True):
            with chdir(folder):
                models = [facts(f"baseline-{each}") for each in options.pair.directions]
            speed = fmean(each["target_tokens"] for each in models) / own
            share = 6 * shape.multiplications(pieces) * speed / rate
            loss = fmean(each["dev_loss"] for each in models)
            rows.append([folder.name, f"{own:.0f}", f"{speed:,.0f}", f"{share:.0%}", f"{loss:.3f}"])
    print(aligned(rows))
    print(f"This checkout is {seconds[0] / seconds[1]:.2f} times as fast.")
    print(f"One core multiplies large matrices at {rate / 1e9:.0f} GFLOP/s.")


if __name__ == "__main__":
    main()
