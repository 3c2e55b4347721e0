"""teachback dropped"""

import sys

from teachback.cli.console import Console
from teachback.corpus.normalisation import normalise
from teachback.pipeline.workspace.dropped import DroppedLine, list_dropped


def dropped(*, source: str = "", reason: str = "") -> None:
    """Print each segment that is dropped from a source, as TSV.

    Args:
        source: part of a source's key or of a file's name
        reason: part of a reason, such as ratio
    """
    findings = list_dropped(source, reason, _print)
    sys.stdout.buffer.flush()
    for finding in findings:
        Console().note(finding)


def _print(each: DroppedLine) -> None:
    cells = [f"{each.source} ({each.file})", str(each.line), each.reason, *each.text]
    sys.stdout.buffer.write("\t".join(map(normalise, cells)).encode() + b"\n")
