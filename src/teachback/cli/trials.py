"""Which variants and seeds a command acts on, and what their graphs need before they can run."""

from collections.abc import Sequence

from teachback.config.params import load_config, load_trials
from teachback.config.schema import Config
from teachback.config.sources import Parent
from teachback.config.trials import BASE, Trial
from teachback.events import Events
from teachback.pipeline.dvc.dvc_yaml import planned_trial
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.recipe import build_graph


def choose_trials(variants: Sequence[str], every_variant: bool, seed: int | None) -> list[Trial]:
    """Each variant with the given seed, or else with each of its own."""
    known = load_trials()
    names = known if every_variant else variants or [BASE]
    asked = [load_config(trial=Trial(variant=name, seed=seed)).trial for name in names]
    if seed is None:
        asked = [trial for each in asked for trial in known[each.variant]]
    return list(dict.fromkeys(asked))


def open_trial(trial: Trial, events: Events) -> tuple[Config, Graph]:
    graph = build_graph(config := load_config(trial=trial))
    if any(isinstance(location, Parent) for location in graph.sources.values()):
        from teachback.tracking.registry.parents import fetch_parents

        fetch_parents(graph, events)
    return config, graph


def open_one_trial(variant: str, seed: int | None, events: Events) -> tuple[Config, Graph]:
    trial, *others = choose_trials([variant], every_variant=False, seed=seed)
    if others:
        events.note("this is for the first of training.seed; --seed names another")
    return open_trial(trial, events)


def planned_graph() -> tuple[Config, Graph]:
    """For whichever variant and seed the workspace holds."""
    config = load_config(trial=planned_trial())
    return config, build_graph(config)
