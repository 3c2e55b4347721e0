"""What a run's records add up to. The report and MLflow both show these."""

from collections.abc import Iterable, Iterator

from teachback.evaluation.metrics import Scores
from teachback.evaluation.tables import AllScores, Sweep
from teachback.stages.record import Record


def put(scores: AllScores, set_name: str, system: str, direction: str, found: Scores) -> None:
    scores.setdefault(set_name, {}).setdefault(system, {}).setdefault(direction, {}).update(found)


def gather_scores(records: Iterable[Record]) -> AllScores:
    scores: AllScores = {}
    for record in records:
        if record.kind == "evaluate":
            system = record.stage.removeprefix("evaluate-")
            found = {name: {system: row} for name, row in record.facts["scores"].items()}
        elif record.kind in ("significance", "off_target"):
            found = record.facts["scores"]
        else:
            continue
        for set_name, systems in found.items():
            for system, row in systems.items():
                for direction, cell in row.items():
                    put(scores, set_name, system, direction, cell)
    return scores


def gather_sweeps(records: Iterable[Record]) -> Iterator[Sweep]:
    """A student's record must come before that of its selection."""
    ratio_of = {}
    for record in records:
        if record.kind == "student":
            ratio_of[record.job["out"]] = record.job["kd_ratio"]
        elif record.kind == "select" and set(record.job["candidates"].values()) <= set(ratio_of):
            ratios = {name: ratio_of[path] for name, path in record.job["candidates"].items()}
            yield Sweep(
                direction=next(iter(record.job["dev"])),
                metric=record.job["metric"],
                dev_scores={ratios[name]: mean for name, mean in record.facts["means"].items()},
                chosen=ratios[record.facts["winner"]],
            )
