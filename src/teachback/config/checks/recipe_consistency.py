"""Steps of the recipe that ask for something which no other step or setting provides."""

import re
from collections.abc import Iterable, Iterator
from typing import get_args

from teachback.config.models import Objective
from teachback.config.outside import REGISTRY, LanguageModel
from teachback.config.schema import Config
from teachback.config.steps import SCRATCH, TEACHER, FinalCandidate

_OWN_NAMES = {SCRATCH, "copy", "final", *get_args(Objective), *get_args(FinalCandidate)}
# What each step may start from, besides scratch and a model from outside.
_OWN_STARTS = {
    "baseline": (),
    "multilingual": (),
    "teacher_bt1": (TEACHER,),
    "student": ("baseline", TEACHER),
    "combination": (TEACHER,),
}
_BILINGUAL = ("baseline", "student", "combination")
_FOLLOWS_THE_RUN = re.compile(rf"{REGISTRY}.*(@candidate|/latest)")


def recipe_inconsistencies(config: Config) -> Iterator[str]:
    yield from _shapes(config)
    yield from _engine(config)
    yield from _starts(config)
    yield from _outside_systems(config)
    yield from _parents(config)
    if unknown := list(_outside_teachers(config)):
        yield from unknown
    else:
        yield from _students(config)
        yield from _choices(config)


def _shapes(config: Config) -> Iterator[str]:
    teacher, combiner = config.multilingual.model, config.combiner_model
    models = {"baseline": config.baseline.model, "multilingual": teacher}
    student = config.bilingual_model(config.student)
    control = config.bilingual_model(config.control)
    for key, model in {"student": student, "control": control, "combination": combiner}.items():
        if getattr(config, key).model.model_fields_set & {"width", "heads", "positions"}:
            models[key] = model
    for key, model in models.items():
        if model.width % model.heads:
            yield f"{key}.model: width {model.width} must be a multiple of heads {model.heads}"
        elif model.positions == "rotary" and model.width // model.heads % 2:
            yield f"{key}.model: rotary positions need an even width for each head"
    parents = {TEACHER: teacher, "baseline": config.baseline.model}
    for step, model in {"student": student, "combination": combiner}.items():
        init = getattr(config, step).init
        if step in config.trained_steps and init in _OWN_STARTS[step]:
            for name in model.cannot_take_from(parent := parents[init]):
                yield (
                    f"{step}.model.{name}: {getattr(model, name)} cannot start from the {init}'s "
                    f"{getattr(parent, name)}; change it, or set {step}.init to {SCRATCH}"
                )


def _engine(config: Config) -> Iterator[str]:
    if config.engine != "fairseq":
        return
    steps = {key: step for key, step in config.trained_steps.items() if key in _BILINGUAL}
    trainings = list(map(config.training_of, steps.values()))
    models = {"baseline": config.baseline.model, "student": config.bilingual_model(config.student)}
    if config.combination.enabled:
        models["combination"] = config.combiner_model
    if config.distillation.from_rescoring:
        trainings.append(config.distilled_training)
    if config.control.enabled:
        trainings.append(config.control_training)
        models["control"] = config.bilingual_model(config.control)
    if any(each.optimizer == "muon" for each in trainings):
        yield (
            "engine: fairseq has no muon; set training.optimizer to adam, "
            "and every learning_rate to about a third"
        )
    for key in ("frozen_layers", "word_dropout", "concatenation", "loanwords"):
        if any(getattr(each, key) for each in trainings):
            yield f"engine: fairseq has no `{key}`; set it to 0 under every `training`"
    for key, model in models.items():
        if model.classic_settings:
            yield f"engine: fairseq has no such model; give {key}.model {model.classic_settings}"


def _starts(config: Config) -> Iterator[str]:
    for key in config.trained_steps:
        init, own = getattr(config, key).init, [SCRATCH, *_OWN_STARTS[key]]
        if init not in [*own, *config.imported, *config.pretrained] and not init.startswith(
            REGISTRY
        ):
            yield (
                f"{key}.init: expected {', '.join(own)}, a name under `imported` or `pretrained`, "
                f"or a {REGISTRY} URI, not {init!r}"
            )
        elif init == TEACHER and not config.multilingual.enabled:
            yield f"{key}.init: without `multilingual` there is no teacher; set it to {SCRATCH}"


def _outside_systems(config: Config) -> Iterator[str]:
    inits = [getattr(config, key).init for key in _OWN_STARTS]
    rows: dict[str, Iterable[str]] = {
        "imported": config.imported,
        "pretrained": config.pretrained,
        "scoring.translations": config.scoring.translations,
    }
    for section, names in rows.items():
        for name in names:
            if name in _OWN_NAMES or name.startswith(f"{TEACHER}-bt"):
                yield f"{section}.{name}: the recipe uses this name; choose another"
    for name in config.imported.keys() & config.pretrained.keys():
        yield f"pretrained.{name}: `imported` has this name too; choose another"
    for name, folders in config.imported.items():
        if name not in inits and folders.keys().isdisjoint(config.data.directions):
            yield f"imported.{name}: no pair has its directions, and no `init` starts from it"
    for name, model in config.pretrained.items():
        if isinstance(model, LanguageModel):
            if name in config.fine_tuned:
                yield f"pretrained.{name}: a model behind an API cannot be an `init`, but can teach"
        elif name in config.fine_tuned and "{" in (model.hub or model.path or ""):
            yield f"pretrained.{name}: an `init` needs one model for every direction; name that"
        for direction in model.directions or []:
            if direction not in config.data.directions:
                yield f"pretrained.{name}.directions: no pair has {direction}"
        for language in model.languages:
            if language not in config.data.languages:
                yield f"pretrained.{name}.languages.{language}: no pair has this language"


def _parents(config: Config) -> Iterator[str]:
    """A parent that each run replaces would make every run retrain."""
    frozen_from = config.vocabulary.frozen_from or ""
    if frozen_from in ("current", "previous") or _FOLLOWS_THE_RUN.fullmatch(frozen_from):
        yield f"vocabulary.frozen_from: {frozen_from} moves with each run; give that run's id"
    uris = [(f"{key}.init", getattr(config, key).init) for key in config.trained_steps]
    uris += [
        (f"imported.{name}", x) for name, each in config.imported.items() for x in each.values()
    ]
    for key, uri in uris:
        if _FOLLOWS_THE_RUN.fullmatch(uri):
            yield f"{key}: {uri} moves with each run; give a version's number, or @champion"


def _outside_teachers(config: Config) -> Iterator[str]:
    primary = config.data.primary_directions
    if config.rescoring.enabled and not config.multilingual.enabled:
        yield "rescoring: without `multilingual` there is no teacher; set `enabled: false`"
    for key in ("back_translation", "distillation", "combination"):
        step = getattr(config, key)
        needed = [each.reverse if key == "back_translation" else each for each in primary]
        if not step.enabled:
            continue
        if key == "distillation" and config.distillation.from_rescoring:
            if not config.rescoring.enabled:
                yield f"{key}.teacher: `rescoring` is off; set it to null, or `enabled: false`"
        elif not step.teacher:
            if not config.multilingual.enabled:
                yield f"{key}: without `multilingual` it needs a `teacher`, or `enabled: false`"
        elif step.teacher not in config.imported.keys() | config.pretrained.keys():
            yield f"{key}.teacher: {step.teacher!r} is not a name under `pretrained` or `imported`"
        elif set(needed).isdisjoint(config.directions_of(step.teacher)):
            yield f"{key}.teacher: {step.teacher} translates none of {', '.join(map(str, needed))}"


def _students(config: Config) -> Iterator[str]:
    for direction in () if config.student.use_bitext else config.data.primary_directions:
        has_text = direction.target in config.data.monolingual
        has_bt = has_text and config.has_teacher(config.back_translation, direction.reverse)
        has_kd = (
            all(config.student.kd_ratios)
            and config.distillation.for_first_student
            and config.has_teacher(config.distillation, direction)
            and config.has_text_to_distil(direction)
        )
        if not (has_bt or has_kd):
            yield f"student.use_bitext: {direction} has no KD and no BT either; set it to true"


def _choices(config: Config) -> Iterator[str]:
    pinned, primary = config.selection, config.data.primary_directions
    if pinned.teacher and pinned.teacher not in config.multilingual.objectives:
        yield (
            f"selection.teacher: {pinned.teacher} is not trained; add it to multilingual.objectives"
        )
    is_trained = {
        "baseline": True,
        "control": config.control.enabled,
        "student": True,
        **dict.fromkeys(config.teachers, True),
        "rescoring": config.rescoring.enabled,
        "distilled": config.distillation.from_rescoring
        and all(map(config.has_text_to_distil, primary)),
        "combination": all(config.has_teacher(config.combination, each) for each in primary),
    }
    if config.pinned_final and not is_trained.get(config.pinned_final):
        yield (
            f"selection.final: not every direction trains a {pinned.final}; set it to null, "
            f"or to one of {', '.join(filter(is_trained.get, is_trained))}"
        )
    if pinned.final == "combination" and config.combination.teacher in config.language_models:
        yield "selection.final: an export cannot call this combination's API; choose another"
    if isinstance(config.combination.with_source, list):
        for direction in config.combination.with_source:
            if direction not in primary:
                yield (
                    f"combination.with_source: {direction} is not a primary direction; "
                    f"those are {', '.join(map(str, primary))}"
                )
