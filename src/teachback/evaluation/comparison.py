"""A comparison of variants as text, CSV or LaTeX."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields

from teachback.evaluation.metrics import METRICS
from teachback.evaluation.seeds import Summary
from teachback.evaluation.significance import SIGNIFICANT_BELOW
from teachback.evaluation.tables import MEAN, aligned


@dataclass(frozen=True)
class Comparison:
    set_name: str
    system: str
    metric: str
    summaries: list[Summary]

    @property
    def title(self) -> str:
        return f"{self.set_name} {METRICS[self.metric]} of {self.system}"

    @property
    def reference(self) -> str:
        return self.summaries[0].variant

    def rows(self, cell: Callable[[Summary], str], name: Callable[[str], str]) -> list[list[str]]:
        """With the header first."""
        columns = sorted(dict.fromkeys(x.direction for x in self.summaries), key=MEAN.__eq__)
        cells = {(each.variant, each.direction): cell(each) for each in self.summaries}
        seeds = {each.variant: each.seeds for each in self.summaries}
        return [
            [name(self.title), "seeds", *map(name, columns)],
            *(
                [name(variant), str(count), *(cells.get((variant, x), "-") for x in columns)]
                for variant, count in seeds.items()
            ),
        ]


def as_text(comparisons: Sequence[Comparison]) -> str:
    def cell(each: Summary) -> str:
        deviation = "" if each.deviation is None else f" ± {each.deviation:.2f}"
        test = "" if each.p_value is None else f" (p = {each.p_value:.3f})"
        return f"{each.mean:.2f}{deviation}{test}"

    legend = (
        "Mean ± standard deviation over seeds. "
        f"p is a paired bootstrap of that mean against {comparisons[0].reference}'s."
    )
    return "\n\n".join([*(aligned(each.rows(cell, str)) for each in comparisons), legend]) + "\n"


def as_csv(comparisons: Sequence[Comparison]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["set", "system", "metric", *(field.name for field in fields(Summary))])
    for each in comparisons:
        for summary in each.summaries:
            row = [each.set_name, each.system, each.metric, *asdict(summary).values()]
            writer.writerow(map(_not_a_formula, row))
    return text.getvalue()


def _not_a_formula(cell: object) -> object:
    """A spreadsheet would run a label that starts like one."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def as_latex(comparisons: Sequence[Comparison]) -> str:
    return "\n".join(map(_tabular, comparisons))


def _tabular(comparison: Comparison) -> str:
    def cell(each: Summary) -> str:
        deviation = "" if each.deviation is None else rf" \pm {each.deviation:.2f}"
        is_significant = each.p_value is not None and each.p_value < SIGNIFICANT_BELOW
        return f"${each.mean:.2f}{deviation}" + ("^{*}$" if is_significant else "$")

    table = comparison.rows(cell, _escaped)
    header, *rows = (" & ".join(row) + r" \\" for row in table)
    lines = [
        f"% Needs booktabs. *: p < {SIGNIFICANT_BELOW} against {comparison.reference}.",
        rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


_IN_LATEX = str.maketrans(
    {each: "\\" + each for each in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "[": "{[}"}  # after \\, a [ would start an argument
)


def _escaped(text: str) -> str:
    return text.translate(_IN_LATEX)


FORMATS = {"text": as_text, "csv": as_csv, "latex": as_latex}
