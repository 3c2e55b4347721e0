"""`fairseq-train` with `--bf16` on a CPU.

Its command line takes that flag to mean a TPU, though its trainer needs none.
"""

import argparse
import warnings
from importlib import import_module

if __name__ == "__main__":
    import_module("teachback.fairseq.launcher")  # which makes fairseq importable
    warnings.simplefilter("ignore")
    train = import_module("fairseq_cli.train")  # first, or its log does not go to standard output
    options = import_module("fairseq.options")
    parse = options.parse_args_and_arch

    def parse_without_tpu(*arguments: object, **named: object) -> argparse.Namespace:
        parsed = parse(*arguments, **named)
        parsed.tpu = False
        return parsed

    options.parse_args_and_arch = parse_without_tpu
    train.cli_main()
