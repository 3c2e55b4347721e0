"""Commands that use, export and import trained systems."""

import argparse
from pathlib import Path
from typing import Any

from teachback.cli.flags import AddCommand, add_direction, add_system, add_trial


def add_commands(add: AddCommand) -> None:
    translate = add("translate", "translate standard input, line for line")
    add_system(translate, "FOLDER", "an export; it needs no workspace")
    add_trial(translate)

    export = add("export", "write a system as a folder that needs no workspace")
    export.add_argument("folder", type=Path, metavar="DIR")
    export.add_argument(
        "--format",
        dest="form",
        choices=["teachback", "fairseq", "ctranslate2"],
        default="teachback",
        help="(default: teachback, with a model card and every direction)",
    )
    add_system(export, "URI", "a registered version, such as models:/NAME@champion")
    add_trial(export)
    export.add_argument("--force", action="store_true", help="even if it is unusable on dev")

    import_ = add("import", "make a system of a fairseq Transformer, to compare or to start from")
    import_.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    import_.add_argument("folder", type=Path, metavar="DIR")
    add_direction(import_)
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE"}
    import_.add_argument(
        "--sentencepiece", **files, required=True, help="one model, or one for each language"
    )
    import_.add_argument(
        "--dictionary",
        **files,
        dest="dictionaries",
        help="one, or one for each language (default: dict.LANG.txt beside the checkpoint)",
    )
    import_.add_argument(
        "--tag",
        dest="tags",
        action="append",
        default=[],
        metavar="PIECE",
        help="put this before every source sentence",
    )
    import_.add_argument("--unpickle", action="store_true", help="agree to read a pickle")

    fairseq = add("fairseq", "install the official fairseq, or run one of its commands")
    fairseq.add_argument(
        "tool", choices=["install", "preprocess", "train", "generate", "interactive", "validate"]
    )
    fairseq.add_argument("arguments", nargs=argparse.REMAINDER, help="for that command")
