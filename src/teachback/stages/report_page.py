"""Picks out of a run's records what its HTML page shows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from teachback.corpus.scored_sets import DEV, MAIN_TEST_SET
from teachback.evaluation.charts import LineChart, Point, line_chart
from teachback.evaluation.metrics import COLUMNS, FAULTS, METRICS, Scores
from teachback.evaluation.page import Gain, Page, Sample
from teachback.evaluation.tables import MEAN, AllScores, Table, score_table, signatures
from teachback.stages.findings import gather_sweeps
from teachback.stages.record import Record
from teachback.stages.translations import Translations

_SAMPLES = 6
_SAMPLED_SYSTEMS = ("baseline", "teacher", "student", "combination")  # how their names start

Columns = tuple[list[str], list[str]]  # the primary directions, and the others


def build_page(
    records: list[Record],
    scores: AllScores,
    columns: Columns,
    translations: Translations,
    caveats: list[str],
) -> Page:
    tables = {name: _tables(scores[name], columns) for name in sorted(scores, key=DEV.__eq__)}
    main = MAIN_TEST_SET if MAIN_TEST_SET in scores else DEV
    sweeps = list(gather_sweeps(records))
    lines = {sweep.direction: sorted(sweep.dev_scores.items()) for sweep in sweeps}
    return Page(
        caveats=caveats,
        tables=tables,
        gains_on=main,
        gains=list(_gains(scores[main], tables[main][METRICS["bleu"]])),
        choices=choices(records),
        sweeps=sweeps,
        sweep_chart=line_chart(f"dev {METRICS[sweeps[0].metric]}", lines) if sweeps else None,
        curves=[_curves(record) for record in records if record.is_training],
        funnels={
            "Sources": {
                name: counts
                for record in records
                if record.kind == "prepare"
                for name, counts in record.facts["sources"].items()
            },
            "Machine translations, as filtered for training": _synthetic_funnels(records),
        },
        samples=dict(_samples(translations, columns[0])),
        signatures=signatures(scores, METRICS),
    )


def choices(records: Sequence[Record]) -> dict[str, str]:
    return {record.stage: record.notes[-1] for record in records if record.kind == "select"}


def _tables(systems: Mapping[str, Mapping[str, Scores]], columns: Columns) -> dict[str, Table]:
    tables = {label: score_table(systems, metric, *columns) for metric, label in COLUMNS.items()}
    for fault, label in FAULTS.items():
        references = {
            direction: {fault: cell[f"{fault}_of_references"]}
            for direction, cell in systems["copy"].items()
            if fault in cell
        }
        tables[label] = score_table({"references": references, **systems}, fault, *columns)
    return {label: table for label, table in tables.items() if table.rows}


def _gains(systems: Mapping[str, Mapping[str, Scores]], bleu: Table) -> Iterator[Gain]:
    means = {system: row[MEAN].value for system, row in bleu.rows.items() if MEAN in row}
    for system, mean in means.items():
        if (previous := systems[system][bleu.columns[0]].get("previous")) in means:
            yield Gain(system, mean, previous, means[previous])


def _curves(record: Record) -> LineChart:
    """Training losses by task, where there are several, and the mean dev loss."""
    series: dict[str, list[Point]] = defaultdict(list)
    for point in record.facts["curve"]:
        by_task = [key for key in point if key.startswith("train_loss/")]
        for key in ["dev_loss", *(by_task or ["train_loss"])]:
            series[key.replace("_loss", "").replace("/", " ")].append((point["update"], point[key]))
    return line_chart(record.stage, series)


def _synthetic_funnels(records: Sequence[Record]) -> dict[str, Any]:
    funnels = {}
    for record in records:
        for name, counts in record.facts["data"].items() if record.is_training else ():
            if name.startswith("bt") and "/" in name:
                funnels[name.replace("/", " ")] = counts
            elif name.startswith(("bt", "kd")):
                funnels[f"{name} {record.job['direction']}"] = counts
    return dict(sorted(funnels.items()))


def _samples(
    translations: Translations, directions: list[str]
) -> Iterator[tuple[str, list[Sample]]]:
    """From dev, so that nobody learns the test set by reading reports."""
    for each in translations.read():
        if each.set_name == DEV and str(each.direction) in directions:
            sources, references = each.text.sources, each.text.references[0]
            systems = [name for name in each.hypotheses if name.startswith(_SAMPLED_SYSTEMS)]
            samples = [
                Sample(sources[n], references[n], {x: each.hypotheses[x][n] for x in systems})
                for n in sorted({len(sources) * step // _SAMPLES for step in range(_SAMPLES)})
            ]
            yield str(each.direction), samples
