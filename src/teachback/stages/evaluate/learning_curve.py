"""Scores models of growing shares of the bitext on dev, and forecasts what more pairs would add."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import count_rows, read_column
from teachback.errors import UserError
from teachback.evaluation.learning_curve import Forecast, Measured, forecast
from teachback.evaluation.metrics import score
from teachback.evaluation.report.blocks import Block, Grid, Point, Section, line_chart
from teachback.stages.evaluate.evidence import Evidence
from teachback.stages.job import Context, Input, Job, Kind, Result, Role, SystemPath, Translating
from teachback.stages.record import results
from teachback.translation.text.translator import load_translator

_GROWTH = (0.5, 1, 3)  # the pairs that are added in each forecast, as multiples of the bitext
MEANING = (
    "These are the baseline's scores on growing shares of the bitext. The forecasts are for more "
    "text of the same kind, and a baseline that trains for longer to match."
)


class LearningCurve(Result, frozen=True):
    not_metrics = ("direction", "measured", "forecasts")

    direction: str
    measured: list[Measured]
    forecasts: list[Forecast]

    @property
    def points(self) -> dict[int, dict[str, float]]:
        """The value of each line of its chart, by the number of pairs."""
        last = self.measured[-1]
        points = {each.pairs: {"dev_chrf": each.chrf} for each in self.measured}
        for each in [Forecast(last.pairs, last.chrf, last.chrf, last.chrf), *self.forecasts]:
            values = {"forecast": each.chrf, "forecast_low": each.low, "forecast_high": each.high}
            points[each.pairs] = points.get(each.pairs, {}) | values
        return points

    def table(self, forecasts: Sequence[Forecast]) -> list[list[str]]:
        have = self.measured[-1].pairs
        return [
            [f"{self.direction} pairs", "dev chrF", "range"],
            *([f"{x.pairs:,}", f"{x.chrf:.1f}", "measured"] for x in self.measured),
            *(
                [f"{x.pairs - have:,} more", f"{x.chrf:.1f}", f"{x.low:.1f} to {x.high:.1f}"]
                for x in forecasts
            ),
        ]


class MeasureCurve(Job):
    kind = Kind("curve", Role.SCORING, version=1)

    direction: Direction
    bitexts: Input[list[Path]]  # smallest first
    systems: Input[list[SystemPath]]  # one for each
    dev: Input[Path]
    decoding: Decoding

    def run(self, context: Context) -> LearningCurve:
        direction = self.direction
        sources, references = (list(read_column(self.dev, x)) for x in direction.languages)
        sizes = [count_rows(each, direction.source) for each in self.bitexts]
        if len(set(sizes)) < len(sizes):
            raise UserError(
                f"{direction} has too few pairs for a curve; set curve.enabled to false"
            )
        measured = []
        for pairs, system in zip(sizes, self.systems, strict=True):
            translator = load_translator(system, self.decoding, context.runtime)
            lines = translator.translate(sources, direction)
            chrf = score(lines, references, direction.target, names=["chrf"])["chrf"]
            measured.append(Measured(pairs, chrf))
        forecasts = [forecast(measured, round(times * sizes[-1])) for times in _GROWTH]
        return LearningCurve(direction=str(direction), measured=measured, forecasts=forecasts)

    @property
    def translates(self) -> list[Translating]:
        return [Translating(system, self.dev, self.decoding) for system in self.systems]


def curve_section(evidence: Evidence) -> Section | None:
    blocks: list[Block] = []
    for _, curve in results(evidence.records, LearningCurve):
        lines: dict[str, list[Point]] = defaultdict(list)
        for pairs, values in curve.points.items():
            for name, value in values.items():
                lines[name.replace("_", " ").replace("chrf", "chrF")].append((pairs, value))
        header, *rows = curve.table(curve.forecasts)
        blocks += [line_chart(f"{curve.direction} by pairs", lines), Grid(header, rows)]
    return Section("Would more text help?", [MEANING, *blocks]) if blocks else None
