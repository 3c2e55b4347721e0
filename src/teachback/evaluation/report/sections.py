"""The tables, charts and samples of the HTML page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from teachback.evaluation.metrics import COLUMNS, FAULTS
from teachback.evaluation.report.blocks import LineChart, Point, line_chart
from teachback.evaluation.report.page import Gain, SampleLine
from teachback.evaluation.tables import MEAN, Scoreboard, Table
from teachback.evaluation.translations import Translated

_EVENLY_SPACED, _AT_EACH_EXTREME = 40, 20  # lines of each direction

Columns = tuple[list[str], list[str]]  # the primary directions, and the others


def score_tables(scores: Scoreboard, set_name: str, columns: Columns) -> dict[str, Table]:
    tables = {label: scores.table(set_name, x, *columns) for x, label in (COLUMNS | FAULTS).items()}
    for fault, label in FAULTS.items():
        if row := scores.table(set_name, f"{fault}_of_references", *columns).rows.get("copy"):
            tables[label] = Table(tables[label].columns, {"references": row, **tables[label].rows})
    return {label: table for label, table in tables.items() if table.rows}


def gains(scores: Scoreboard, primary: list[str]) -> Iterator[Gain]:
    bleu = scores.table(scores.main_set, "bleu", primary)
    means = {system: row[MEAN].value for system, row in bleu.rows.items() if MEAN in row}
    for system, mean in means.items():
        previous = scores.of(scores.main_set, system, bleu.columns[0]).get("previous")
        if previous in means:
            yield Gain(system, mean, previous, means[previous])


def loss_chart(title: str, curve: Sequence[Mapping[str, float]]) -> LineChart:
    """Training losses by task, where there are several, and the mean dev loss."""
    series: dict[str, list[Point]] = defaultdict(list)
    for point in curve:
        by_task = [key for key in point if key.startswith("train_loss/")]
        for key in ["dev_loss", *(by_task or ["train_loss"])]:
            series[key.replace("_loss", "").replace("/", " ")].append((point["update"], point[key]))
    return line_chart(title, series)


def samples(dev: Translated, systems: list[str]) -> list[SampleLine]:
    """From dev, so that nobody learns the test set by reading reports."""
    from sacrebleu import CHRF

    chrf, references = CHRF(), dev.text.references[0]
    shown = {name: dev.hypotheses[name] for name in systems if name in dev.hypotheses}
    gains = [
        chrf.sentence_score(final, [reference]).score
        - chrf.sentence_score(baseline, [reference]).score
        for final, baseline, reference in zip(
            shown["final"], shown["baseline"], references, strict=True
        )
    ]
    ranked = sorted(range(len(gains)), key=gains.__getitem__)
    chosen = {len(gains) * step // _EVENLY_SPACED for step in range(_EVENLY_SPACED)}
    chosen.update(ranked[:_AT_EACH_EXTREME], ranked[-_AT_EACH_EXTREME:])
    return [
        SampleLine(
            n + 1, dev.text.sources[n], references[n], {x: shown[x][n] for x in shown}, gains[n]
        )
        for n in sorted(chosen)
    ]
