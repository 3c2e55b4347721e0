"""The report's section on what goes wrong: how often each system makes each mistake, and where."""

from collections.abc import Iterator

from teachback.corpus.normalisation import for_training
from teachback.corpus.scored_sets import DEV
from teachback.evaluation.metrics import FAULTS, MISTAKES
from teachback.evaluation.mistakes import RARE_BELOW, Analysis
from teachback.evaluation.report.blocks import Block, Fold, Grid, Quote, Section
from teachback.evaluation.tables import aligned
from teachback.stages.evaluate.evidence import Evidence

_KINDS = MISTAKES | {"looping": FAULTS["looping"]}
_EXAMPLES = 4  # of each kind
_LEGEND = (
    "A number or a name is missed if the source and the reference both have it "
    "and the translation does not. A word of the reference is missed if the translation lacks it, "
    f"even where it has a good synonym. Rare words are in the bitext 1 to {RARE_BELOW - 1} times, "
    "and unseen words never. A line is too short, which often means an omission, if it has under "
    "two thirds of the reference's length, and too long if it has over one and a half times. "
    "The last row is the length of all the translations, as a share of the references'."
)


def what_goes_wrong(evidence: Evidence) -> Section | None:
    folds, summaries = list[Fold](), []
    for direction in evidence.primary:
        analyses = {
            each.translated.set_name: each
            for each in evidence.analyses
            if str(each.translated.direction) == direction and "final" in each.findings
        }
        if analyses:
            grids = {name: _grid(each, evidence) for name, each in analyses.items()}
            examples = _examples(analyses[DEV], evidence.compared)
            folds.append(Fold(direction, [*grids.values(), *examples], is_open=not folds))
            summaries.append(aligned([grids[DEV].header, *grids[DEV].rows]))
    note = "How often each system makes each mistake, with examples from dev, never from test."
    blocks: list[Block] = [note, Fold("How they are counted", [_LEGEND]), *folds]
    return Section("What goes wrong", blocks, "\n\n".join(summaries)) if folds else None


def _grid(analysis: Analysis, evidence: Evidence) -> Grid:
    set_name, direction = analysis.translated.set_name, analysis.translated.direction
    systems = {
        x: own for x in evidence.compared if (own := evidence.scores.of(set_name, x, direction))
    }

    def shares(key: str) -> list[str]:
        return [f"{own[key]:.1%}" if key in own else "-" for own in systems.values()]

    rows = [
        [label, *shares(kind), f"{chances:,}"]
        for kind, label in _KINDS.items()
        if (chances := analysis.chances("final", kind))
    ]
    header = [f"{set_name} {direction}", *systems, "out of"]
    return Grid(header, [*rows, ["Length", *shares("length_ratio"), ""]])


def _examples(dev: Analysis, compared: list[str]) -> Iterator[Fold]:
    """Spread over dev. The worst lines would be the longest, or those with a wrong reference."""
    for kind, label in _KINDS.items():
        if lines := [n for n, found in enumerate(dev.findings["final"]) if found[kind].made]:
            shown = sorted({lines[len(lines) * step // _EXAMPLES] for step in range(_EXAMPLES)})
            title = f"{label} in final: examples, {len(shown)} of {len(lines):,}"
            yield Fold(title, [_quote(dev, line, kind, compared) for line in shown])


def _quote(dev: Analysis, line: int, kind: str, compared: list[str]) -> Quote:
    text, hypotheses = dev.translated.text, dev.translated.hypotheses
    shown = {"reference": text.references[0]} | {
        x: hypotheses[x] for x in compared if x in hypotheses
    }
    marked = "final" if kind == "invented_numbers" else "reference"
    return Quote(
        f"line {line + 1}",
        dev.translated.direction,
        text.sources[line],
        {name: for_training(lines[line]) for name, lines in shown.items()},
        {marked: dev.findings["final"][line][kind].spans},
    )
