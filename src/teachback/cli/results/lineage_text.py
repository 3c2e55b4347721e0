"""What `teachback lineage --json` prints, for people."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from teachback.evaluation.metrics import METRICS
from teachback.evaluation.tables import aligned
from teachback.history.ancestry import Ancestry, describe_run
from teachback.history.changes import as_text

_WIDTH = 110
_INDENT = " " * 9


def runs(found: list[dict[str, Any]]) -> Iterator[str]:
    rows = [
        [
            ("* " if run["is_current"] else "  ") + run["id"],
            _date(run),
            run["teachback"],
            _label(run),
        ]
        for run in found
    ]
    yield aligned([["  run", "date", "teachback", "label"], *rows], left=4)


def ancestry(found: Ancestry) -> Iterator[str]:
    run, scores = describe_run(found.subject.run), found.subject.scores or {}
    yield from (f"{each.path}  {each.md5}" for each in found.subject.artifacts)
    for metric, label in METRICS.items() if scores else ():
        yield f"{label} {scores[metric]:.2f}  {scores[f'{metric}_signature']}"
    yield f"in run {run['id']} of {_date(run)}: {_label(run)}"
    for stage in found.stages:
        step, made_in, facts = stage.step, stage.made_in, stage.facts
        code = f", code {stage.record.code}" if stage.record.code else ""
        yield f"\n{step.stage}  (run {made_in.id}, teachback {made_in.about.teachback}{code})"
        yield from _headed("wrote", (f"{x.md5:36}  {x.path}" for x in step.products))
        yield from _headed("saved", map(_checkpoint, facts.get("checkpoints", [])))
        yield from _headed("chose", filter(None, [facts.get("winner")]))
        yield from _headed("commit", filter(None, [facts.get("revision")]))
        yield from _headed("read", (f"{x.md5:36}  {x.path}" for x in step.inputs))
        settings = (f"{k}={as_text(v)}".replace(", ", ",") for k, v in stage.parameters.items())
        yield from _headed("with", _wrapped(settings))
    yield "\nRaw files"
    for source in found.sources:
        copy = source.artifact
        yield f"  {source.origin or 'generated'}, stored as {copy.path}  {copy.md5}"
        if source.parent:
            for name, md5 in source.parent.made_by.items():
                yield f"{_INDENT}{md5}  made by {name} in run {source.parent.run}"
        else:
            yield from (f"{_INDENT}{md5}  {name}" for name, md5 in source.files.items())
    for earlier in found.earlier:
        yield f"\n== Passed on from run {earlier.subject.run.id} =="
        yield from ancestry(earlier)


def comparison(found: dict[str, Any]) -> Iterator[str]:
    yield f"From run {found['from']} to run {found['to']}\n\nChanged"
    changes = [
        *(f"{key}: {_move(each)}" for key, each in found["settings"].items()),
        *(f"source {name}: {_move(each)}" for name, each in found["sources"].items()),
        *([f"teachback: {_move(found['code'])}"] if len(set(found["code"].values())) > 1 else []),
    ]
    yield from (f"  {change}" for change in changes or ["nothing"])

    by_reason = defaultdict(list)
    for stage, reasons in found["reran"].items():
        by_reason[f"Reran ({', '.join(reasons)})"].append(stage)
    for heading, stages in {**by_reason, "Removed": found["removed"]}.items():
        if stages:
            yield from [f"\n{heading}", *(f"  {line}" for line in _wrapped(stages))]
    yield f"\n{len(found['reused'])} stages were reused."

    for set_name in dict.fromkeys(each["set"] for each in found["scores"]):
        cells = [each for each in found["scores"] if each["set"] == set_name]
        directions = list(dict.fromkeys(each["direction"] for each in cells))
        rows: dict[str, dict[str, str]] = defaultdict(dict)
        for each in cells:
            old, new = each["bleu"]["from"], each["bleu"]["to"]
            change = "=" if new == old else f"{new - old:+.1f}"
            change = change if each["same_text"] else "other text"
            rows[each["system"]][each["direction"]] = f"{new:.1f} ({change})"
        table = [[system, *(row.get(x, "-") for x in directions)] for system, row in rows.items()]
        yield "\n" + aligned([[f"{set_name} BLEU", *directions], *table])


def _headed(heading: str, lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield (_INDENT if number else f"  {heading}".ljust(len(_INDENT))) + line


def _wrapped(words: Iterable[str]) -> list[str]:
    return textwrap.wrap("  ".join(words), _WIDTH, break_on_hyphens=False, break_long_words=False)


def _checkpoint(each: dict[str, Any]) -> str:
    kept = "" if each["kept"] else ", not kept"
    return f"{each['md5']:36}  update {each['update']:,}, dev loss {each['dev_loss']:.3f}{kept}"


def _move(change: dict[str, Any]) -> str:
    return f"{as_text(change['from'])} -> {as_text(change['to'])}"


def _date(run: dict[str, Any]) -> str:
    return f"{datetime.fromisoformat(run['date']).astimezone():%Y-%m-%d %H:%M}"


def _label(run: dict[str, Any]) -> str:
    return str(run["label"]) + ("" if run["is_complete"] else " (partial)")
