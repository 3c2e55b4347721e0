"""The tables, charts and samples of the HTML page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from teachback.corpus.scored_sets import DEV
from teachback.evaluation.metrics import COLUMNS, FAULTS, Scores
from teachback.evaluation.report.charts import LineChart, Point, line_chart
from teachback.evaluation.report.page import Gain, Sample
from teachback.evaluation.tables import MEAN, Table, score_table
from teachback.evaluation.translations import Translations

_SAMPLES = 6
_SAMPLED_SYSTEMS = ("baseline", "teacher", "student", "combination")  # how their names start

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
