"""What an export says of itself: how to use it, how well it does, and what it was made from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.steps import SCRATCH
from teachback.evaluation.metrics import METRICS
from teachback.evaluation.tables import Cell, Entry, Scoreboard, signatures
from teachback.history.ancestry import Ancestry, RawCopy
from teachback.history.archive import Archive
from teachback.history.champions import objections_today
from teachback.history.run import Artifact
from teachback.stages.data.generate import Generate
from teachback.stages.data.held_out import HoldOut
from teachback.stages.data.llm import Prompted
from teachback.stages.data.prepare import Prepare, Prepared
from teachback.stages.data.pretrained import Converted
from teachback.stages.data.report_data import NearCopies
from teachback.stages.job import Role
from teachback.stages.record import Record, gather_scores, results
from teachback.stages.train.training_job import TrainingJob

LINEAGE = "lineage.json"

_SHOWN_METRICS = {name: METRICS[name] for name in ("bleu", "chrf")}
_YARDSTICKS = ("baseline", "control")
# What could start a tag, a link, emphasis, code or a table's cell.
_MARKUP = re.compile(r"[<>&\[\]`*~$|\\\r\n]|(?<![^\W_])_|_(?![^\W_])")


def model_card(
    name: str, models: Mapping[Direction, Artifact], ancestry: Ancestry, archive: Archive
) -> str:
    """Markdown."""
    run, ancestry = ancestry.subject.run, ancestry.without_losers()
    records = run.records(archive.objects)
    ancestors = [each.record for each in reversed(ancestry.stages)]
    about, directions = run.about, list(map(str, models))
    scores = gather_scores(records.values())
    sections = [
        f"# {_as_text(name)}: {', '.join(directions)}",
        *(f"**{_as_text(each)}**" for each in objections_today(run, name, models, archive)),
        f"Trained with teachback {about.teachback}, in run {run.id} of {about.date:%Y-%m-%d} "
        f"({_as_text(about.label)}).",
        *_usage(next(iter(models))),
        *_scores(name, directions, scores),
        *_data(ancestors, ancestry),
        *_lineage(models, ancestors, ancestry),
        licence(ancestry),
        *_limits(directions, records),
    ]
    return "\n\n".join(sections) + "\n"


def _usage(direction: Direction) -> Iterator[str]:
    source, target = direction.languages
    yield "## Use"
    yield f"```sh\nteachback translate --model FOLDER --from {source} --to {target} < text\n```"
    yield (
        "```python\nfrom teachback import Translator\n\n"
        f'Translator(folder).translate(lines, source="{source}", target="{target}")\n```'
    )


def _scores(name: str, directions: list[str], scores: Scoreboard) -> Iterator[str]:
    yield "## Scores"
    if not (own := [x for x in scores if x.system == name and x.direction in directions]):
        yield "Its run did not score it."
        return
    others = [x for x in _YARDSTICKS if x != name and any(x == each.system for each in scores)]
    rows = [
        [
            _as_text(each.set_name),
            each.direction,
            *(
                _with_interval(scores.cell(each.set_name, name, each.direction, x))
                for x in _SHOWN_METRICS
            ),
            *(_against(each, yardstick, scores) for yardstick in others),
        ]
        for each in own
    ]
    header = ["Set", "Direction", *_SHOWN_METRICS.values(), *(f"BLEU of the {x}" for x in others)]
    yield _table(header, rows)
    yield (
        "± is the 95% interval, and p that of a paired bootstrap. The baseline learnt from the "
        "bitext alone"
        + ("; so did the control, for longer. " if "control" in others else ". ")
        + "Models were chosen on dev, so its scores are a little high."
    )
    yield "\n".join(f"- `{each}`" for each in signatures(own, _SHOWN_METRICS))


def _with_interval(cell: Cell) -> str:
    return f"{cell.value:.1f}" + ("" if cell.interval is None else f" ± {cell.interval:.1f}")


def _against(own: Entry, yardstick: str, scores: Scoreboard) -> str:
    theirs = scores.of(own.set_name, yardstick, own.direction)
    test = scores.cell(own.set_name, own.system, own.direction, "bleu").tests.get(yardstick)
    return (f"{theirs['bleu']:.1f}" if theirs else "-") + (f" (p = {test[1]:.3f})" if test else "")


def _data(ancestors: Sequence[Record], ancestry: Ancestry) -> Iterator[str]:
    origins = {each.artifact.path: each.origin or "generated" for each in ancestry.sources}
    # Not what only shaped a vocabulary, or was only kept apart from dev and test.
    readers = (each.job for each in ancestors if each.role in (Role.TRAINING, Role.DECODING))
    learnt_from = {path for job in readers for path in job.inputs}
    rows = [
        [
            _as_text(source.name.removeprefix("data.")),
            _as_text(", ".join(dict.fromkeys(origins[x.folder] for x in source.files))),
            f"{prepared.sources[source.name].read:,}",
            f"{prepared.sources[source.name].kept:,}",
        ]
        for record, prepared in results(ancestors, Prepared)
        if isinstance(record.job, Prepare) and learnt_from.intersection(record.job.outputs)
        for source in record.job.sources
    ]
    if rows:
        yield "## Data"
        yield _table(["Source", "Files", "Segments", "After filtering"], rows)


def _lineage(
    models: Mapping[Direction, Artifact], ancestors: Sequence[Record], ancestry: Ancestry
) -> Iterator[str]:
    yield "## Lineage"
    yield _table(["Direction", "DVC hash"], ([str(x), f"`{models[x].md5}`"] for x in models))
    parents = {each.artifact.path: each for each in ancestry.sources if each.parent}
    steps = [[record.stage, what] for record in ancestors if (what := _outcome(record, parents))]
    steps += [
        [stage, f"taken from run {parent.run}"]
        for parent in filter(None, (each.parent for each in ancestry.sources))
        for stage in parent.made_by
    ]
    yield _table(["Stage", "Result"], (list(map(_as_text, step)) for step in steps))
    yield f"`{LINEAGE}` adds the candidates that lost, and every stage's settings."


def _outcome(record: Record, parents: Mapping[Path, RawCopy]) -> str | None:
    summary = record.job.summary(record.result)
    if not isinstance(record.job, TrainingJob):
        return summary
    if (start := record.job.start_from) and start in parents:
        return f"{summary} from {parents[start].origin}"
    return f"{summary} from {str(start or SCRATCH).rpartition('models/')[2]}"


def licence(ancestry: Ancestry) -> str:
    """A section of Markdown. A pretrained ancestor's binds it, however many runs ago that was."""
    every = [ancestry, *ancestry.earlier]
    ancestors = [stage.record for each in every for stage in each.without_losers().stages]
    notes = ["The licences of its data may bind it."]
    for record, model in results(ancestors, Converted):
        terms = (
            f"under {model.licence}" if model.licence else "under a licence that it does not name"
        )
        notes.append(
            f"It descends from {record.job.summary(model)}, which is {terms}."
            + (" That forbids commercial use." if "-nc" in (model.licence or "") else "")
        )
    for record, llm in results(ancestors, Prompted):
        notes.append(f"It learnt from {record.job.summary(llm)}, whose terms of use may bind it.")
    return "## Licence\n\n" + " ".join(map(_as_text, dict.fromkeys(notes)))


def _limits(directions: list[str], records: Mapping[str, Record]) -> Iterator[str]:
    limits = [
        "Expect lower quality on text that is unlike its training data, and have a speaker check "
        "anything that matters.",
    ]
    reports = results(records.values(), NearCopies)
    for set_name, shares in (x for _, found in reports for x in found.near_copies.items()):
        if listed := [f"{x} {shares[x]:.0%}" for x in directions if x in shares]:
            limits.append(f"{set_name} lines with a near copy in training: {', '.join(listed)}.")
    held_out = (each for each in records.values() if isinstance(each.job, HoldOut))
    limits += dict.fromkeys(x for each in held_out for x in each.job.caveats(each.result))
    if any(isinstance(record.job, Generate) for record in records.values()):
        limits.append("It learnt generated phrases: its scores are no evidence of quality.")
    yield "## Limits"
    yield "\n".join(f"- {_as_text(each)}" for each in limits)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in lines)


def _as_text(text: str) -> str:
    """Labels and the names of files and sets are the user's, and must not act as Markdown."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)
