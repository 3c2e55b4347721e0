"""Gathers the scores, the choices and the training curves."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.evaluation.control import control_caveats, control_table
from teachback.evaluation.metrics import COLUMNS, METRICS
from teachback.evaluation.tables import AllScores, score_table, signatures
from teachback.stages.findings import gather_scores
from teachback.stages.job import Context, Facts, Job
from teachback.stages.record import Record, read_record
from teachback.stages.report_page import build_page, choices
from teachback.stages.translations import Translations

_ONLY_ON_THE_PAGE = "chrfpp"
_DEMONSTRATION = (
    "A demonstration on generated phrases: these scores are no evidence of translation quality."
)


class Reports(Settings):
    scores: Path
    summary: Path
    curves: Path
    page: Path


class Report(Job):
    records: list[Path]
    data_report: Path  # a record too
    translations: Translations
    primary: list[Direction]
    others: list[Direction]
    is_demonstration: bool
    out: Reports

    def run(self, context: Context) -> Facts:
        records = list(map(read_record, self.records))
        scores = gather_scores(records)
        columns = list(map(str, self.primary)), list(map(str, self.others))
        caveats = [*self._near_copies(), *control_caveats(scores, columns[0])]
        caveats += [_DEMONSTRATION] * self.is_demonstration
        page = build_page(records, scores, columns, self.translations, caveats)

        summary = "\n\n".join([*_summary(records, scores, columns), "\n".join(caveats)])
        self.out.scores.write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")
        self.out.summary.write_text(summary + "\n", encoding="utf-8")
        self.out.page.write_text(page.as_html(), encoding="utf-8")
        self._write_curves(records)
        context.events.note(f"wrote {self.out.page} and {self.out.summary}")
        return {}

    def _near_copies(self) -> Iterator[str]:
        for test_set, shares in read_record(self.data_report).facts["near_copies"].items():
            listed = ", ".join(f"{direction} {share:.0%}" for direction, share in shares.items())
            yield f"{test_set} lines with a near copy in training: {listed}"

    def _write_curves(self, records: list[Record]) -> None:
        self.out.curves.mkdir()
        for record in records:
            if record.is_training:
                curve = record.facts["curve"]
                columns = list(dict.fromkeys(column for point in curve for column in point))
                with (self.out.curves / f"{record.stage}.csv").open("w", newline="") as file:
                    writer = csv.DictWriter(file, columns, lineterminator="\n")
                    writer.writeheader()
                    writer.writerows(curve)


def _summary(
    records: list[Record], scores: AllScores, columns: tuple[list[str], list[str]]
) -> Iterator[str]:
    yield "\n".join(f"{stage}: {choice}" for stage, choice in choices(records).items())
    for set_name, systems in scores.items():
        for metric, label in COLUMNS.items():
            table = score_table(systems, metric, *columns)
            if table.rows and metric != _ONLY_ON_THE_PAGE:
                yield table.as_text(f"{set_name} {label}")
    if against_the_control := control_table(scores, columns[0]):
        yield against_the_control
    shown = {metric: label for metric, label in METRICS.items() if metric != _ONLY_ON_THE_PAGE}
    yield "\n".join(
        ["dev is the part of the dev set that no system trains on.", *signatures(scores, shown)]
    )
