"""Everything that went into a model, a corpus or a score, down to the raw files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from teachback.history.archive import Archive
from teachback.history.parents import Parentage
from teachback.history.run import Artifact, Run, Step, job_settings
from teachback.history.subjects import Subject
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import ObjectMissing
from teachback.stages.decode.select import Select, Selected
from teachback.stages.record import Record


@dataclass(frozen=True)
class Ancestor:
    step: Step
    record: Record
    made_in: Run
    parameters: Mapping[str, Any]

    @property
    def facts(self) -> dict[str, Any]:
        return self.record.result.model_dump(mode="json", include={*self.record.result.in_lineage})


@dataclass(frozen=True)
class RawCopy:
    artifact: Artifact
    origin: str | None  # the user's path or URL; generated text has none
    files: Mapping[str, str]  # their hashes
    parent: Parentage | None  # if it is an earlier run's result


@dataclass(frozen=True)
class Ancestry:
    subject: Subject
    stages: Sequence[Ancestor]  # from the subject back to the sources
    sources: Sequence[RawCopy]
    earlier: Sequence["Ancestry"] = ()  # of what earlier runs passed on, newest first

    def without_losers(self) -> Self:
        """Less what served only to make candidates that a selection passed over."""
        needed, stages = {each.path for each in self.subject.artifacts}, []
        for stage in self.stages:
            if not needed.isdisjoint(each.path for each in stage.step.products):
                stages.append(stage)
                job, result, losers = stage.record.job, stage.record.result, set()
                if isinstance(job, Select) and isinstance(result, Selected):
                    losers = {x for name, x in job.candidates.items() if name != result.winner}
                needed |= {each.path for each in stage.step.inputs} - losers
        sources = [each for each in self.sources if each.artifact.path in needed]
        return replace(self, stages=stages, sources=sources)

    def as_json(self) -> dict[str, Any]:
        return _as_json(self) | {"earlier": list(map(_as_json, self.earlier))}


def trace(subject: Subject, archive: Archive) -> Ancestry:
    own = _within_its_run(subject, archive)
    return replace(own, earlier=list(_earlier(own, archive)))


def _within_its_run(subject: Subject, archive: Archive) -> Ancestry:
    run = subject.run
    steps = {step.stage: step for step in subject.steps}
    for name in reversed(run.steps):
        for each in steps[name].inputs if name in steps else ():
            steps.setdefault(run.producer(each).stage, run.producer(each))
    ordered = [steps[name] for name in reversed(run.steps) if name in steps]
    used = {*subject.artifacts, *(each for step in ordered for each in step.inputs)}
    used |= {each for step in subject.steps for each in step.products}
    products = (each for step in reversed(ordered) for each in step.products if each in used)
    return Ancestry(
        subject,
        [_ancestor(step, run, archive) for step in ordered],
        [_raw_copy(x, run, archive) for x in products if x.path.is_relative_to(layout.RAW)],
    )


def _earlier(own: Ancestry, archive: Archive) -> Iterator[Ancestry]:
    """Each run once, however many of its results were passed on."""
    parents = [each.parent for each in own.sources if each.parent]
    for run in reversed(archive.stored):
        if stages := {stage for each in parents if each.run == run.id for stage in each.made_by}:
            steps = [step for name, step in run.steps.items() if name in stages]
            products = [each for step in steps for each in step.products]
            passed_on = [x for x in products if not x.path.is_relative_to(layout.CHECKPOINTS)]
            try:
                found = _within_its_run(Subject(run, steps, passed_on), archive)
            except ObjectMissing:  # as in a clone that pulled only the latest run
                continue
            parents += (each.parent for each in found.sources if each.parent)
            yield found


def _ancestor(step: Step, run: Run, archive: Archive) -> Ancestor:
    record = step.record(archive.objects)
    made_in = archive.first_with(run.steps[step.stage]) or run
    return Ancestor(step, record, made_in, job_settings(record))


def _raw_copy(copy: Artifact, run: Run, archive: Archive) -> RawCopy:
    try:
        files = archive.objects.files(copy.md5)
        parent = Parentage.among(files, archive.objects)
    except ObjectMissing:
        files, parent = {}, None
    return RawCopy(copy, run.about.sources.get(copy.path), files, parent)


def describe_run(run: Run) -> dict[str, Any]:
    about = run.about.model_dump(mode="json", exclude={"format", "sources", "outline"})
    return {"id": run.id, **about}


def _as_json(ancestry: Ancestry) -> dict[str, Any]:
    def hashed(artifact: Artifact) -> dict[str, Any]:
        return {"path": artifact.path.as_posix(), "md5": artifact.md5}

    run, scores = ancestry.subject.run, ancestry.subject.scores
    return {
        "artifacts": list(map(hashed, ancestry.subject.artifacts)),
        **({"scores": scores} if scores else {}),
        "run": describe_run(run),
        "stages": [
            {
                "stage": each.step.stage,
                "kind": each.record.kind,
                "version": each.record.version,
                "run": each.made_in.id,
                "teachback": each.made_in.about.teachback,
                "code": each.record.code,
                "parameters": each.parameters,
                "inputs": [hashed(x) | {"stage": run.producer(x).stage} for x in each.step.inputs],
                "outputs": list(map(hashed, each.step.products)),
                **each.facts,
            }
            for each in ancestry.stages
        ],
        "sources": [
            hashed(each.artifact)
            | {"origin": each.origin, "files": each.files}
            | ({"parent": each.parent.model_dump(exclude={"format"})} if each.parent else {})
            for each in ancestry.sources
        ],
    }
