"""Gathers the scores, the choices and the training curves."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.evaluation.tables import score_table
from teachback.stages.job import Context, Facts, Job
from teachback.stages.record import read_record

_METRICS = {"bleu": "BLEU", "chrf": "chrF"}
_IF_NOT_NFC = {"bleu_nfc": "BLEU (NFC)"}
_DEMONSTRATION = (
    "A demonstration on generated phrases: these scores are no evidence of translation quality."
)

# test set -> system -> direction -> metric
AllScores = dict[str, dict[str, dict[str, dict[str, Any]]]]


class Reports(Settings):
    scores: Path
    summary: Path
    curves: Path


class Report(Job):
    """Every input is another stage's record."""

    evaluations: dict[str, Path]
    data_report: Path
    selections: list[Path]
    trainings: list[Path]
    primary: list[Direction]
    others: list[Direction]
    is_demonstration: bool
    out: Reports

    def run(self, context: Context) -> Facts:
        scores: AllScores = {}
        for system, record in self.evaluations.items():
            for test_set, by_direction in read_record(record).facts["scores"].items():
                scores.setdefault(test_set, {})[system] = by_direction
        self.out.scores.write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")
        self.out.summary.write_text("\n\n".join(self._summary(scores)) + "\n", encoding="utf-8")
        self._write_curves()
        context.events.note(f"the score tables are in {self.out.summary}")
        return {}

    def _summary(self, scores: AllScores) -> Iterator[str]:
        selections = map(read_record, self.selections)
        yield "\n".join(f"{record.stage}: {record.notes[-1]}" for record in selections)
        primary, others = list(map(str, self.primary)), list(map(str, self.others))
        for test_set, systems in scores.items():
            for metric, label in (_METRICS | _IF_NOT_NFC).items():
                values = {
                    system: {each: found[metric] for each, found in row.items() if metric in found}
                    for system, row in systems.items()
                }
                if values := {system: row for system, row in values.items() if row}:
                    yield score_table(f"{test_set} {label}", values, primary, others)
        for test_set, shares in read_record(self.data_report).facts["near_copies"].items():
            listed = ", ".join(f"{direction} {share:.0%}" for direction, share in shares.items())
            yield f"{test_set} lines with a near copy in training: {listed}"
        signatures = {
            f"{label} {found[f'{metric}_signature']}"
            for systems in scores.values()
            for by_direction in systems.values()
            for found in by_direction.values()
            for metric, label in _METRICS.items()
        }
        yield "\n".join(
            ["dev is the part of the dev set that no system trains on.", *sorted(signatures)]
        )
        if self.is_demonstration:
            yield _DEMONSTRATION

    def _write_curves(self) -> None:
        self.out.curves.mkdir()
        for record in map(read_record, self.trainings):
            curve = record.facts["curve"]
            columns = list(dict.fromkeys(column for point in curve for column in point))
            with (self.out.curves / f"{record.stage}.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, columns, lineterminator="\n")
                writer.writeheader()
                writer.writerows(curve)
