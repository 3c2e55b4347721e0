"""Lists each segment that is dropped from a source.

It filters the workspace's copies of the sources again, so that no run has to store what it drops.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.params import load_config
from teachback.corpus.filters.cleaner import Account, Cleaner
from teachback.corpus.filters.funnel import Filter, Funnel
from teachback.corpus.filters.token_limit import TokenLimit, over_token_limit
from teachback.corpus.folder import Row
from teachback.corpus.readers.segments import Segment
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.pipeline.dvc.dvc_yaml import planned_trial
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.data.held_out import HeldOutLines, HoldOut, reason_to_skip
from teachback.stages.data.prepare import Prepare
from teachback.stages.data.report_data import ReportData
from teachback.stages.job import paths_in
from teachback.stages.record import read_record
from teachback.stages.train.training_job import Trained, TrainingJob

_PREPARE_FIRST = "`teachback run --until report-data` prepares the text, and `dvc pull` fetches it"


@dataclass(frozen=True)
class DroppedLine:
    source: str  # its key in params.yaml
    file: str
    line: int | str
    reason: str
    text: Row


def list_dropped(
    source: str, reason: str, take: Callable[[DroppedLine], None], cores: int | None = None
) -> list[str]:
    """Those whose source and reason have these words. Returns what else there is to say."""
    graph = build_graph(config := load_config(trial=planned_trial()))
    # Not from their records, so that it also works after a filter has stopped the run.
    jobs = [stage.job for stage in graph.stages.values()]
    corpora = [job for job in jobs if isinstance(job, Prepare)]
    scored = [text for job in jobs if isinstance(job, HoldOut) for text in job.given]
    every = [each for job in corpora for each in job.sources] + [text.source for text in scored]
    listings = {
        x.name: _Listing(source=x.name, reason=reason, take=take)
        for x in every
        if source in _label(x)
    }
    if not listings:
        known = "".join(f"\n  {_label(each)}" for each in every)
        raise UserError(f"--source: no source has {source!r} in its name. They are:{known}")

    cores = cores or config.runtime.cores
    (report,) = (job for job in jobs if isinstance(job, ReportData))
    with TemporaryDirectory() as scratch:
        for job in corpora:
            _clean(job, listings, report.token_limits[job.out.name], Path(scratch), cores)
        for text in (each for each in scored if each.source.name in listings):
            _require(paths_in(text))
            for segment in text.source.read(Path(scratch), beside=text.references):
                if fault := reason_to_skip(segment):
                    listings[text.source.name].drop(segment, fault)

    counts = sum((each.dropped for each in listings.values()), Counter[str]())
    shown = sum(count for name, count in counts.items() if reason in name)
    if counts and not shown:
        raise UserError(f"--reason: none has {reason!r} in it. They are {', '.join(counts)}")
    others = [] if source or reason else _other_losses(graph)
    return [f"showed {shown:,} of {counts.total():,} dropped segments", *others]


@dataclass
class _Listing(Account):
    source: str = ""
    reason: str = ""
    take: Callable[[DroppedLine], None] = lambda _: None
    in_training: Filter = lambda _: None

    def keep(self, segment: Segment, row: Row) -> None:
        if fault := self.in_training(row):
            self.drop(segment, fault)

    def drop(self, segment: Segment, reason: str) -> None:
        super().drop(segment, reason)
        if self.reason in reason:
            file = segment.where.rpartition(",")[0]
            self.take(DroppedLine(self.source, file, segment.number, reason, segment.texts))


def _clean(
    job: Prepare,
    listings: dict[str, _Listing],
    limits: list[TokenLimit],
    scratch: Path,
    cores: int,
) -> None:
    if not (positions := [n for n, each in enumerate(job.sources) if each.name in listings]):
        return
    _require(job.inputs)
    cleaner, splitter = Cleaner(job.make_filters, cores), job.splitter()
    # A run that a filter has stopped has no vocabularies yet.
    in_training = over_token_limit([each for each in limits if each.vocabulary.exists()])
    for each in job.sources[: positions[-1] + 1]:  # a duplicate may repeat an earlier source's row
        if listing := listings.get(each.name):
            listing.in_training = in_training
        deque(cleaner.clean(splitter.split(each.read(scratch)), listing or Account()), maxlen=0)


def _other_losses(graph: Graph) -> Iterator[str]:
    """Of text that has no line in a source to point to, such as what a teacher wrote."""
    for name, stage in graph.stages.items():
        if isinstance(stage.job, HoldOut | TrainingJob) and stage.record.exists():
            result = read_record(stage.record).result
            if isinstance(result, HeldOutLines):
                yield from stage.job.caveats(result)
            for stream, counts in result.data.items() if isinstance(result, Trained) else ():
                if counts.kept < counts.read:
                    yield f"{name}, {stream}: {Funnel(counts.kept, Counter(counts.dropped))}"


def _require(paths: Iterable[Path]) -> None:
    if absent := [path for path in paths if not path.exists()]:
        raise UserError(f"{absent[0]} is not here; {_PREPARE_FIRST}")


def _label(source: RawSource) -> str:
    files = dict.fromkeys(path.name for each in source.files for path in each.paths())
    return f"{source.name} ({', '.join(files)})"
