"""Finds, for the report, which stage chose each `final` and what that was made from."""

from pathlib import Path
from typing import Any

from teachback.evaluation.report.lineage import DrawnStage
from teachback.stages.data.held_out import HoldOut
from teachback.stages.data.prepare import Prepared
from teachback.stages.data.split import Split
from teachback.stages.decode.decode import Decode
from teachback.stages.decode.select import Select, Selected
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.job import Role
from teachback.stages.record import Record, results


def final_selections(
    records: list[Record], directions: list[str]
) -> dict[str, tuple[Record, Selected]]:
    makers = {
        path: (x, choice) for x, choice in results(records, Selected) for path in x.job.outputs
    }
    return {
        str(direction): makers[system]
        for record in records
        if isinstance(record.job, Evaluate) and record.job.system == "final"
        for direction, system in record.job.systems.items()
        if str(direction) in directions and system in makers
    }


def origins(final: Record, records: list[Record]) -> dict[str, DrawnStage]:
    """The text and the models that it was made from, parents first. Shards count as one."""
    shown = (x for x in records if not isinstance(x.job, Split | HoldOut))
    makers = {path: record for record in shown for path in record.job.outputs}
    found: dict[str, DrawnStage] = {}

    def add(record: Record) -> str:
        job = record.job
        is_shard = isinstance(job, Decode) and job.shards > 1
        if (name := record.stage.rpartition("-")[0] if is_shard else record.stage) not in found:
            parents = dict.fromkeys(add(makers[x]) for x in _learnt_from(record) if x in makers)
            found[name] = DrawnStage(record.role, list(parents), _described(record))
        return name

    add(final)
    return found


def _learnt_from(record: Record) -> list[Path]:
    job, result = record.job, record.result
    if isinstance(job, Select) and isinstance(result, Selected):
        return [job.candidates[result.winner]]
    return [] if record.role is Role.DATA else job.inputs


def _described(record: Record) -> str:
    job = record.job
    result: Any = record.result
    if isinstance(result, Prepared):
        return f"kept {result.kept:,} of {result.read:,} lines"
    if isinstance(job, Decode) and job.shards > 1:
        return f"{job.summary(result)} in the first of {job.shards} shards"
    return job.summary(result) or ""
