"""teachback dropped

It filters the workspace's copies of the sources again, so that no run has to store what it drops.
"""

import sys
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.cli.console import Console
from teachback.cli.trials import planned_graph
from teachback.corpus.filters.cleaning import Account, Cleaner
from teachback.corpus.normalisation import normalise
from teachback.corpus.readers.segments import Segment
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.stages.data.prepare import Prepare

_PREPARE_FIRST = "`teachback run --until report-data` prepares the text, and `dvc pull` fetches it"


def dropped(source: str, reason: str) -> None:
    config, graph = planned_graph()
    # Not from their records, so that it also works after a filter has stopped the run.
    jobs = [stage.job for stage in graph.stages.values() if isinstance(stage.job, Prepare)]
    wanted = [each for job in jobs for each in job.sources if source in _label(each)]
    if not wanted:
        known = "".join(f"\n  {_label(each)}" for job in jobs for each in job.sources)
        raise UserError(f"--source: no source has {source!r} in its name. They are:{known}")

    listings = {each.name: _Listing(source=each.name, reason=reason) for each in wanted}
    with TemporaryDirectory() as scratch:
        for job in jobs:
            if positions := [n for n, each in enumerate(job.sources) if each in wanted]:
                if absent := [path for path in job.inputs if not path.exists()]:
                    raise UserError(f"{absent[0]} is not here; {_PREPARE_FIRST}")
                cleaner = Cleaner(job.make_filters, config.runtime.cores)
                # A duplicate may repeat a row of an earlier source.
                for each in job.sources[: positions[-1] + 1]:
                    account = listings.get(each.name) or Account()
                    deque(cleaner.clean(each.read(Path(scratch)), account), maxlen=0)
    sys.stdout.buffer.flush()

    counts = sum((each.dropped for each in listings.values()), Counter[str]())
    shown = sum(count for name, count in counts.items() if reason in name)
    Console().note(f"showed {shown:,} of {counts.total():,} dropped segments")
    if counts and not shown:
        raise UserError(f"--reason: none has {reason!r} in it. They are {', '.join(counts)}")


@dataclass
class _Listing(Account):
    source: str = ""
    reason: str = ""

    def drop(self, segment: Segment, reason: str) -> None:
        super().drop(segment, reason)
        if self.reason in reason:
            file = segment.where.rpartition(", ")[0]
            cells = [f"{self.source} ({file})", str(segment.number), reason, *segment.texts]
            sys.stdout.buffer.write("\t".join(map(normalise, cells)).encode() + b"\n")


def _label(source: RawSource) -> str:
    files = dict.fromkeys(path.name for each in source.files for path in each.paths())
    return f"{source.name} ({', '.join(files)})"
