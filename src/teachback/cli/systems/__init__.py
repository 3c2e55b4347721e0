"""Commands that use, export and import trained systems."""

import argparse
from pathlib import Path
from typing import Any

from teachback.cli.flags import AddCommand, add_direction, add_system, add_trial


def add_commands(add: AddCommand) -> None:
    translate = add("translate", "translate documents, or standard input line for line")
    translate.add_argument(
        "files",
        type=Path,
        nargs="*",
        metavar="FILE",
        help="plain text, SRT, WebVTT, PO, XLIFF, .docx, .xlsx, CSV or TSV",
    )
    add_system(translate, "FOLDER", "an export; it needs no workspace")
    add_trial(translate)
    translate.add_argument(
        "--output",
        type=Path,
        metavar="PATH",
        help="a new file, or a folder for several (default: NAME.LANG.SUFFIX beside each)",
    )
    translate.add_argument(
        "--review",
        dest="sheet_for_review",
        type=Path,
        metavar="SHEET.xlsx",
        help="also list every line with its confidence and flags, doubtful ones first",
    )
    translate.add_argument("--column", help="of a spreadsheet: its heading, or its letter")
    translate.add_argument("--sheet", help="of a workbook that has several")
    translate.add_argument("--encoding", help="of text that is not UTF-8, such as cp1252")
    _add_no_split(translate)

    serve = add("serve", "translate over HTTP, with LibreTranslate's API")
    serve.add_argument("--model", type=Path, required=True, metavar="FOLDER", help="an export")
    serve.add_argument("--host", default="127.0.0.1", help="(default: %(default)s)")
    serve.add_argument("--port", type=int, default=5000, help="(default: %(default)s)")
    serve.add_argument("--threads", type=int, metavar="N", help="(default: every core)")
    serve.add_argument(
        "--max-characters",
        type=int,
        default=50_000,
        metavar="N",
        help="in one request (default: %(default)s)",
    )
    _add_no_split(serve)

    export = add("export", "write a system as a folder that needs no workspace")
    export.add_argument("folder", type=Path, metavar="DIR")
    export.add_argument(
        "--format",
        dest="form",
        choices=["teachback", "fairseq", "ctranslate2", "transformers"],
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


def _add_no_split(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--no-split", dest="split", action="store_false", help="take each line for one sentence"
    )
