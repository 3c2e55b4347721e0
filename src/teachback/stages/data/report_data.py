"""Says what became of every source, and how much of each test set training all but contains."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.corpus.filters.cleaner import (
    EXAMPLES_FOR_A_REASON,
    Account,
    DroppedSegment,
    SourceCounts,
)
from teachback.corpus.filters.near_copies import with_near_copies
from teachback.corpus.filters.token_limit import OVER_TOKEN_LIMIT, TokenLimit, over_token_limit
from teachback.corpus.folder import read_column, read_rows
from teachback.corpus.language_id.identifiers import WRONG_LANGUAGE
from teachback.corpus.normalisation import for_training
from teachback.corpus.readers.segments import Segment
from teachback.corpus.scored_sets import read_test_sets
from teachback.evaluation.report.similarity import Histogram
from teachback.events import Advance
from teachback.stages.data.held_out import HeldOutLines
from teachback.stages.data.prepare import Prepare, Prepared
from teachback.stages.data.similarity import Similarities
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role
from teachback.stages.record import Record, read_record, results

_RARE_SHARE = 0.005  # of a source's lines
_LONGEST_BAR = 50


class NearCopies(Result, frozen=True):
    near_copies: dict[str, dict[str, float]]  # shares of lines, by test set and direction


class ReportData(Job):
    kind = Kind(
        "report_data",
        Role.SCORING,
        version=4,
        change="it counts the lines that are too long to train on",
    )

    preparations: Input[list[Path]]  # records
    identifiers: Input[list[Path]]  # records
    tests: Input[dict[Direction, Path]]
    training_text: Input[dict[str, list[Path]]]
    token_limits: Input[dict[str, list[TokenLimit]]] = added({})  # by the name of a corpus
    out: Output[Path]

    def run(self, context: Context) -> NearCopies:
        with context.events.progress(len(self.training_text), "languages") as advance:
            shares = self._near_copy_shares(context.runtime.cores, advance)
        preparations = list(map(read_record, self.preparations))
        sections: list[str] = []
        for job, result in ((record.job, record.result) for record in preparations):
            if isinstance(job, Prepare) and isinstance(result, Prepared):
                sections += self._training_sections(job, result, context)
            elif isinstance(result, HeldOutLines):
                sections += ("\n".join(_source_lines(*each)) for each in result.sources.items())
                sections += job.caveats(result)
        sections += ("\n".join(_histogram_lines(each)) for each in histograms(preparations))
        for record in map(read_record, self.identifiers):
            sections.append(_section("Language identifiers", record.notes))
        overlap = [
            f"{name} {direction}: {share:.1%}"
            for name, by_direction in shares.items()
            for direction, share in by_direction.items()
        ]
        sections.append(_section("Test lines with a near copy in the training text", overlap))
        self.out.write_text("\n\n".join(sections) + "\n", encoding="utf-8")
        context.events.note(f"counts and examples are in {self.out}; `teachback dropped` lists all")
        return NearCopies(near_copies=shares)

    def caveats(self, result: NearCopies) -> list[str]:
        return [
            f"{test_set} lines with a near copy in training: "
            + ", ".join(f"{direction} {share:.0%}" for direction, share in shares.items())
            for test_set, shares in result.near_copies.items()
        ]

    def _training_sections(self, job: Prepare, result: Prepared, context: Context) -> Iterator[str]:
        find_fault = over_token_limit(self.token_limits.get(job.out.name, []))
        rows = enumerate(read_rows(job.out, job.languages), 1)
        for name, counts in result.sources.items():  # in the order of their rows
            lines, overlong = list(_source_lines(name, counts)), Account()
            if split := result.paragraphs.get(name):
                lines[0] += f", after {split:,} paragraphs were split into sentences"
            if moved := result.moved.get(name):
                lines += [
                    "  its sides slip, so these lines were paired anew",
                    *(f"    {x}" for x in moved),
                ]
            for number, row in islice(rows, counts.kept):
                if reason := find_fault(row):
                    overlong.drop(Segment(row, f"{job.out.as_posix()}, line", number), reason)
            if overlong.read:
                finding = f"{overlong.read:,} of those kept are {OVER_TOKEN_LIMIT}"
                context.events.note(f"{name}: {finding}, and training will drop them")
                lines.append(f"  {finding}, and training drops them")
                lines += map(_example_line, overlong.examples[OVER_TOKEN_LIMIT])
            yield "\n".join(lines)

    def _near_copy_shares(self, processes: int, advance: Advance) -> dict[str, dict[str, float]]:
        """A line counts if its source or its first reference has one."""
        sides = {
            (name, direction): {
                direction.source: list(map(for_training, text.sources)),
                direction.target: list(map(for_training, text.references[0])),
            }
            for direction, folder in self.tests.items()
            for name, text in read_test_sets(folder, direction)
        }
        copied = {}
        for language, folders in self.training_text.items():
            copied[language] = with_near_copies(
                (line for each in sides.values() for line in each.get(language, [])),
                chain.from_iterable(read_column(folder, language) for folder in folders),
                processes,
            )
            advance(1)
        shares: dict[str, dict[str, float]] = {}
        for (name, direction), lines in sides.items():
            found = [[line in copied[language] for line in lines[language]] for language in lines]
            shares.setdefault(name, {})[str(direction)] = fmean(map(any, zip(*found, strict=True)))
        return shares


def histograms(records: Sequence[Record]) -> list[Histogram]:
    """Finds, for the reports, each source's similarity scores and the threshold that cut them."""
    bins = {record.job.outputs[0]: found.bins for record, found in results(records, Similarities)}
    return [
        Histogram(source.name, source.similarity.threshold, bins[source.similarity.scores])
        for record in records
        if isinstance(record.job, Prepare)
        for source in record.job.sources
        if source.similarity
    ]


def _section(title: str, lines: list[str]) -> str:
    return "\n  ".join([title, *lines])


def _source_lines(name: str, counts: SourceCounts) -> Iterator[str]:
    yield f"{name}: kept {counts.kept:,} of {counts.read:,}"
    rare = {
        reason: count
        for reason, count in counts.dropped.items()
        if reason.startswith(WRONG_LANGUAGE) and count < max(2, _RARE_SHARE * counts.read)
    }
    for reason, count in counts.dropped.items():
        if reason not in rare or len(rare) == 1:
            yield f"  {count:,} {reason}"
            yield from map(_example_line, counts.examples[reason])
    if len(rare) > 1:
        each = ", ".join(f"{x.removeprefix(WRONG_LANGUAGE)} {n:,}" for x, n in rare.items())
        yield f"  {sum(rare.values()):,} {WRONG_LANGUAGE}other languages ({each})"
        for reason in list(rare)[:EXAMPLES_FOR_A_REASON]:
            yield _example_line(counts.examples[reason][-1])


def _histogram_lines(histogram: Histogram) -> Iterator[str]:
    yield f"{histogram.source}: similarity, with a threshold of {histogram.threshold:g}"
    for each in histogram.bins:
        bar = "#" * math.ceil(_LONGEST_BAR * histogram.height(each))
        yield f"  {each.label} {histogram.verdict(each):<11} {each.pairs:>11,} {bar}"
    for each in histogram.nearest:
        yield f"  {histogram.verdict(each)}, at {each.label}"
        yield from map(_example_line, each.examples)


def _example_line(example: DroppedSegment) -> str:
    return f"    {example.place}: {' | '.join(example.text)}".rstrip()
