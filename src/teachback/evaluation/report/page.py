"""The report for people: one HTML file that loads nothing and runs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from teachback.corpus.filters.funnel import Counts
from teachback.evaluation.metrics import FAULTS
from teachback.evaluation.report.charts import LineChart
from teachback.evaluation.significance import RESAMPLES, SEED, SIGNIFICANT_BELOW
from teachback.evaluation.tables import MEAN, Sweep, Table


@dataclass(frozen=True)
class Gain:
    """What one step added to the mean BLEU of the step before it."""

    system: str
    score: float
    previous: str
    previous_score: float


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    hypotheses: Mapping[str, str]


@dataclass(frozen=True)
class Page:
    caveats: Sequence[str]
    tables: Mapping[str, Mapping[str, Table]]  # by set, then by metric
    gains_on: str  # a set
    gains: Sequence[Gain]
    choices: Mapping[str, str]
    sweeps: Sequence[Sweep]
    sweep_chart: LineChart | None
    curves: Sequence[LineChart]
    funnels: Mapping[str, Mapping[str, Counts]]  # by section, then by text
    samples: Mapping[str, Sequence[Sample]]  # by direction
    signatures: Sequence[str]

    def as_html(self) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        environment = Environment(
            loader=PackageLoader("teachback.evaluation.report", ""),
            autoescape=True,  # corpus text stays text
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        constants = {
            "MEAN": MEAN,
            "RESAMPLES": RESAMPLES,
            "SEED": SEED,
            "P": SIGNIFICANT_BELOW,
            "FAULTS": FAULTS.values(),
        }
        return environment.get_template("page.html").render(vars(self) | constants) + "\n"
