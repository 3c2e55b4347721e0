"""The tables, charts and samples of the HTML page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from teachback.corpus.scored_sets import DEV
from teachback.evaluation.metrics import COLUMNS, FAULTS, Scores
from teachback.evaluation.report.charts import LineChart, Point, line_chart
from teachback.evaluation.report.page import Gain, Sample
from teachback.evaluation.tables import MEAN, Table, score_table
from teachback.evaluation.translations import Translated, Translations

_EVENLY_SPACED, _AT_EACH_EXTREME = 40, 20  # lines of each direction

Columns = tuple[list[str], list[str]]  # the primary directions, and the others


def score_tables(systems: Mapping[str, Mapping[str, Scores]], columns: Columns) -> dict[str, Table]:
    tables = {label: score_table(systems, metric, *columns) for metric, label in COLUMNS.items()}
    for fault, label in FAULTS.items():
        references = {
            direction: {fault: cell[f"{fault}_of_references"]}
            for direction, cell in systems["copy"].items()
            if fault in cell
        }
        tables[label] = score_table({"references": references, **systems}, fault, *columns)
    return {label: table for label, table in tables.items() if table.rows}


def gains(systems: Mapping[str, Mapping[str, Scores]], bleu: Table) -> Iterator[Gain]:
    means = {system: row[MEAN].value for system, row in bleu.rows.items() if MEAN in row}
    for system, mean in means.items():
        if (previous := systems[system][bleu.columns[0]].get("previous")) in means:
            yield Gain(system, mean, previous, means[previous])


def loss_chart(title: str, curve: Sequence[Mapping[str, float]]) -> LineChart:
    """Training losses by task, where there are several, and the mean dev loss."""
    series: dict[str, list[Point]] = defaultdict(list)
    for point in curve:
        by_task = [key for key in point if key.startswith("train_loss/")]
        for key in ["dev_loss", *(by_task or ["train_loss"])]:
            series[key.replace("_loss", "").replace("/", " ")].append((point["update"], point[key]))
    return line_chart(title, series)


def dev_samples(
    translations: Translations, candidates: Mapping[str, list[str]]
) -> Iterator[tuple[str, list[Sample]]]:
    """From dev, so that nobody learns the test set by reading reports."""
    for each in translations.read():
        if each.set_name == DEV and (direction := str(each.direction)) in candidates:
            yield direction, _samples(each, ["final", "baseline", *candidates[direction]])


def _samples(dev: Translated, systems: list[str]) -> list[Sample]:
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
        Sample(n + 1, dev.text.sources[n], references[n], {x: shown[x][n] for x in shown}, gains[n])
        for n in sorted(chosen)
    ]
