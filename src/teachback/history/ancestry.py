"""Everything that went into a model, a corpus or a score, down to the raw files."""

from collections.abc import Iterator, Mapping
from typing import Any

from teachback.history.archive import Archive
from teachback.history.parents import Parentage
from teachback.history.run import Artifact, Run, Step, job_settings
from teachback.history.subjects import Subject
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import ObjectMissing
from teachback.stages.decode.select import Select
from teachback.stages.record import Record


def trace(subject: Subject, archive: Archive) -> dict[str, Any]:
    """As JSON. The stages go from the subject back to the sources, and then into earlier runs."""
    own = _within_its_run(subject, archive)
    return own | {"earlier": list(_earlier(own, archive))}


def without_losers(ancestry: Mapping[str, Any], records: Mapping[str, Record]) -> dict[str, Any]:
    """Less what served only to make candidates that a selection passed over."""
    needed, stages = {each["path"] for each in ancestry["artifacts"]}, []
    for stage in ancestry["stages"]:
        if needed.isdisjoint(each["path"] for each in stage["outputs"]):
            continue
        stages.append(stage)
        job = records[stage["stage"]].job
        candidates = job.candidates if isinstance(job, Select) else {}
        losers = {path.as_posix() for name, path in candidates.items() if name != stage["winner"]}
        needed |= {each["path"] for each in stage["inputs"]} - losers
    sources = [each for each in ancestry["sources"] if each["path"] in needed]
    return {**ancestry, "stages": stages, "sources": sources}


def _within_its_run(subject: Subject, archive: Archive) -> dict[str, Any]:
    run = subject.run
    steps = {step.stage: step for step in subject.steps}
    for name in reversed(run.steps):
        for each in steps[name].inputs if name in steps else ():
            steps.setdefault(run.producer(each).stage, run.producer(each))
    ordered = [steps[name] for name in reversed(run.steps) if name in steps]
    used = {*subject.artifacts, *(each for step in ordered for each in step.inputs)}
    used |= {each for step in subject.steps for each in step.products}
    return {
        "artifacts": list(map(_artifact, subject.artifacts)),
        **({"scores": subject.scores} if subject.scores else {}),
        "run": describe_run(run),
        "stages": [_stage(step, run, archive) for step in ordered],
        "sources": [
            _source(each, run, archive)
            for step in reversed(ordered)
            for each in step.products
            if each in used and each.path.is_relative_to(layout.RAW)
        ],
    }


def _earlier(own: dict[str, Any], archive: Archive) -> Iterator[dict[str, Any]]:
    """Each run once, newest first, however many of its results were passed on."""
    wanted = _parents(own)
    for run in reversed(archive.stored):
        if stages := {stage for run_id, stage in wanted if run_id == run.id}:
            steps = [step for name, step in run.steps.items() if name in stages]
            products = [each for step in steps for each in step.products]
            passed_on = [x for x in products if not x.path.is_relative_to(layout.CHECKPOINTS)]
            try:
                found = _within_its_run(Subject(run, steps, passed_on), archive)
            except ObjectMissing:  # as in a clone that pulled only the latest run
                continue
            wanted |= _parents(found)
            yield found


def _parents(ancestry: dict[str, Any]) -> set[tuple[str, str]]:
    parents = (source["parent"] for source in ancestry["sources"] if "parent" in source)
    return {(each["run"], stage) for each in parents for stage in each["made_by"]}


def describe_run(run: Run) -> dict[str, Any]:
    about = run.about.model_dump(mode="json", exclude={"format", "sources", "outline"})
    return {"id": run.id, **about}


def _artifact(artifact: Artifact) -> dict[str, str]:
    return {"path": artifact.path.as_posix(), "md5": artifact.md5}


def _stage(step: Step, run: Run, archive: Archive) -> dict[str, Any]:
    made_in = archive.first_with(run.steps[step.stage]) or run
    record = step.record(archive.objects)
    return {
        "stage": step.stage,
        "kind": record.kind,
        "version": record.version,
        "run": made_in.id,
        "teachback": made_in.about.teachback,
        "code": record.code,
        "parameters": job_settings(record),
        "inputs": [_artifact(each) | {"stage": run.producer(each).stage} for each in step.inputs],
        "outputs": list(map(_artifact, step.products)),
        **record.result.model_dump(mode="json", include={*record.result.in_lineage}),
    }


def _source(copy: Artifact, run: Run, archive: Archive) -> dict[str, Any]:
    try:
        files = archive.objects.files(copy.md5)
        parent = Parentage.among(files, archive.objects)
    except ObjectMissing:
        files, parent = {}, None
    found = _artifact(copy) | {"origin": run.about.sources.get(copy.path), "files": files}
    return found | ({"parent": parent.model_dump(exclude={"format"})} if parent else {})
