"""Commands that show or score text."""

from teachback.cli.flags import AddCommand, add_json

_FORMATS = "text, tsv, csv, xlsx, jsonl, parquet, arrow, tmx, tbx, xliff, po, wmt or sgm"


def add_commands(add: AddCommand) -> None:
    preview = add("preview", "print a source's segments as they are read, before filtering")
    preview.add_argument("files", nargs="+", metavar="FILE", help="one file, or one a language")
    preview.add_argument("--langs", dest="languages", nargs="+", required=True, metavar="LANG")
    reading = preview.add_argument_group("how to read it, as a source's keys of the same names")
    reading.add_argument("--member", help="of an archive: a name or a glob, which may hold {lang}")
    reading.add_argument("--format", help=_FORMATS)
    reading.add_argument("--encoding", help="such as cp1252")
    reading.add_argument("--columns", metavar="en=2,ha=3", help="by name, or by number from 1")
    reading.add_argument("--sheet", help="of a workbook")
    quoting = reading.add_mutually_exclusive_group()
    quoting.add_argument("--quoting", action="store_const", const=True, help="quotes enclose cells")
    quoting.add_argument(
        "--no-quoting", dest="quoting", action="store_const", const=False, help="they are text"
    )

    score = add("score", "score translations with BLEU, chrF and chrF++, and compare them")
    score.add_argument("hypotheses", nargs="+", metavar="HYP")
    score.add_argument(
        "--ref",
        dest="references",
        action="append",
        required=True,
        metavar="REF",
        help="repeat it for several references",
    )
    score.add_argument(
        "--lang", dest="language", required=True, metavar="LANG", help="the language of the files"
    )
    add_json(score)
    reading = score.add_argument_group("how to read the references, as in `preview`")
    reading.add_argument("--format", help=_FORMATS)
    reading.add_argument("--encoding", help="such as cp1252")
    reading.add_argument("--column", help="of a table: by name, or by number from 1")

    dropped = add("dropped", "print each segment that is dropped from a source, as TSV")
    dropped.add_argument("--source", default="", help="part of a source's key or of a file's name")
    dropped.add_argument("--reason", default="", help="part of a reason, such as ratio")
