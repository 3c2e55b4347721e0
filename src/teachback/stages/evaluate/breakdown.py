"""The report's section on the scores of each source, and of each value of a column."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Pair
from teachback.corpus.sources.raw_text import RawSource
from teachback.evaluation.groups import (
    FEWEST_LINES,
    SOURCE,
    GroupScore,
    Labels,
    line_keys,
    read_labels,
    score_groups,
)
from teachback.evaluation.report.blocks import Fold, Grid, Section
from teachback.evaluation.translations import Translated
from teachback.stages.evaluate.evidence import Evidence


class Breakdown(Settings):
    """The sources that some of a pair's sets were read from, or drawn from."""

    pair: Pair
    sets: list[str]
    sources: list[RawSource]
    columns: list[str]

    def scores(
        self,
        translated: Sequence[Translated],
        systems: Sequence[str],
        file_names: Mapping[str, str],
        scratch: Path,
    ) -> Iterator[GroupScore]:
        directions = self.pair.directions
        own = [x for x in translated if x.set_name in self.sets and x.direction in directions]
        wanted = {key for each in own for key in line_keys(each)}
        names = [file_names.get(x.files[0].folder.as_posix(), "generated") for x in self.sources]
        labels: Labels = {}
        # Backwards, so that a line which several sources have belongs to the first.
        for number, source in reversed(list(enumerate(self.sources))):
            name = f"{names[number]} ({SOURCE} {number + 1})"
            labels |= read_labels(source, name, self.columns, wanted, scratch)
        for each in own:
            for by in dict.fromkeys([SOURCE, *self.columns]):
                yield from score_groups(each, labels, by, systems)


def by_group(evidence: Evidence) -> Section | None:
    folds = [
        Fold(f"{set_name} {direction}, by {by}", [_grid(by, list(own))], is_open=not number)
        for number, ((set_name, direction, by), own) in enumerate(
            groupby(evidence.groups, attrgetter("set", "direction", "by"))
        )
    ]
    note = (
        f"Groups of under {FEWEST_LINES} lines are pooled. Some text is harder than other text, "
        "so compare the systems within a row, and trust a row less the fewer lines it has."
    )
    return Section("Scores by group", [note, *folds]) if folds else None


def _grid(by: str, scores: list[GroupScore]) -> Grid:
    systems = dict.fromkeys(each.system for each in scores)
    rows = []
    for (group, lines), found in groupby(scores, attrgetter("group", "lines")):
        chrf, bleu = zip(*((each.chrf, each.bleu) for each in found), strict=True)
        rows.append([group, f"{lines:,}", *(f"{value:.1f}" for value in chrf + bleu)])
    return Grid([by, "Lines", *(f"{x} {y}" for y in ("chrF", "BLEU") for x in systems)], rows)
