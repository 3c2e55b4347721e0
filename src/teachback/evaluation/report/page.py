"""The report for people: one HTML file that loads nothing, so it works offline."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from teachback.corpus.filters.funnel import Counts
from teachback.evaluation.metrics import FAULTS
from teachback.evaluation.report.blocks import LineChart, Section
from teachback.evaluation.report.lineage import DrawnStage, lay_out
from teachback.evaluation.report.similarity import Histogram
from teachback.evaluation.report.verdicts import Verdict
from teachback.evaluation.significance import RESAMPLES, SEED, SIGNIFICANT_BELOW
from teachback.evaluation.tables import MEAN, Sweep, Table

_RUN, _TITLE = "<!--run-->", "<title>teachback report"
# The page's policy allows this script alone, by its hash.
_SCRIPT = """
const search = document.querySelector("#search"), order = document.querySelector("#order");
const fold = text => text.normalize("NFC").toLowerCase();
const keys = {line: x => +x.dataset.line, gained: x => -x.dataset.gain, lost: x => +x.dataset.gain};
search.oninput = order.oninput = () => {
  const key = keys[order.value], wanted = fold(search.value);
  for (const list of document.querySelectorAll(".samples")) {
    const samples = [...list.children].sort((a, b) => key(a) - key(b));
    for (const sample of samples) {
      const texts = [...sample.querySelectorAll("dd")];
      sample.hidden = !texts.some(text => fold(text.textContent).includes(wanted));
    }
    list.append(...samples);
    const section = list.parentElement, found = samples.filter(sample => !sample.hidden).length;
    section.querySelector("output").value = wanted ? `${found} of ${samples.length} match` : "";
    if (wanted) section.open = found > 0;
  }
};
"""

_MEANINGS = {
    "copy": "The source, left untranslated.",
    "baseline": "A small model for one direction, trained on the bitext alone.",
    "control": "The baseline, given as much training as the whole recipe.",
    "mt": "One multilingual model, trained to translate every pair.",
    "mt-mlm": "The multilingual model, also trained to fill in masked words of monolingual text.",
    "mt-dae": "The multilingual model, also trained to repair noised monolingual text.",
    "mt-mlm-dae": "The multilingual model, also trained to fill in masked words and repair text.",
    r"teacher-bt\d+": "The teacher before it, trained further on back-translated monolingual text.",
    "student": "A small model for one direction, trained also on the teacher's translations.",
    "rescoring": "The student, whose best few translations the teacher puts in order again.",
    "distilled": "The student, trained further on the rescoring's translations. It is much faster.",
    "combination": "A model that reads the teacher's and the student's output, and writes its own.",
    "final": "The system that ships: the best on dev, unless params.yaml names one.",
}
_OTHER = "A model, or someone else's translations, that params.yaml brings in."


@dataclass(frozen=True)
class Gain:
    """What one step added to the mean BLEU of the step before it."""

    system: str
    score: float
    previous: str
    previous_score: float


@dataclass(frozen=True)
class SampleLine:
    line: int
    source: str
    reference: str
    hypotheses: Mapping[str, str]
    gain: float  # of final over the baseline, in chrF


@dataclass(frozen=True)
class Page:
    trial: str
    verdicts: Sequence[Verdict]
    caveats: Sequence[str]
    lineages: Mapping[str, Mapping[str, DrawnStage]]  # by direction, then by stage
    tables: Mapping[str, Mapping[str, Table]]  # by set, then by metric
    gains_on: str  # a set
    gains: Sequence[Gain]
    choices: Mapping[str, str]
    sweeps: Sequence[Sweep]
    sweep_chart: LineChart | None
    curves: Sequence[LineChart]
    funnels: Mapping[str, Mapping[str, Counts]]  # by section, then by text
    histograms: Sequence[Histogram]
    samples: Mapping[str, Sequence[SampleLine]]  # by direction
    signatures: Sequence[str]
    sections: Sequence[Section] = ()

    def as_html(self) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        environment = Environment(
            loader=PackageLoader("teachback.evaluation.report", ""),
            autoescape=True,  # corpus text stays text
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["kind"] = lambda block: type(block).__name__
        tables = [table for by_metric in self.tables.values() for table in by_metric.values()]
        constants = {
            "MEAN": MEAN,
            "RUN": _RUN,
            "SCRIPT": _SCRIPT,
            "SCRIPT_HASH": b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode(),
            "RESAMPLES": RESAMPLES,
            "SEED": SEED,
            "P": SIGNIFICANT_BELOW,
            "FAULTS": FAULTS.values(),
            "lay_out": lay_out,
            "meanings": meanings(x for each in tables for x in each.rows if x != "references"),
        }
        return environment.get_template("page.html").render(vars(self) | constants) + "\n"


def with_run(html: str, title: str) -> str:
    """A run is labelled after its page is made, and may be labelled again."""
    return html.replace(_RUN, f"{escape(title)} · ").replace(_TITLE, f"{_TITLE}: {escape(title)}")


def meanings(systems: Iterable[str]) -> dict[str, str]:
    """What the names of systems and stages mean, for a reader who has only the page."""
    return {
        system: next((text for x, text in _MEANINGS.items() if re.fullmatch(x, system)), _OTHER)
        for system in systems
    }
