"""teachback retrain"""

import json
import math
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from ruamel.yaml import YAML

from teachback.cli.console import Console
from teachback.cli.flags import SEVERAL, Hours, Label
from teachback.cli.main import main
from teachback.config.languages import Pair
from teachback.config.overrides import edited, lay_over, leaves
from teachback.config.params import PARAMS, load_config, params_values, parse_config
from teachback.config.profiles.starter import seen_from
from teachback.config.schema import Config
from teachback.config.secrets import refuse_secrets
from teachback.config.sources import Parent
from teachback.config.trials import Trial
from teachback.errors import UserError
from teachback.files import remove, write_if_changed
from teachback.history.archive import Archive
from teachback.history.continuation import Overrides, budget, continuing, runs_to_continue
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.machine import is_running
from teachback.pipeline.workspace.origins import parent_folder, take_inventory
from teachback.planning.estimate import Estimate, estimate
from teachback.tracking.registry.parents import fetch_parents

_LEAST_SCALE, _MOST_SCALE = 0.01, 10  # of the usual budget
_HALVINGS = 10  # of the logarithm of that range, which leaves about 1%


def retrain(
    *,
    bitext: Annotated[Sequence[str], SEVERAL, Parameter(metavar="[PAIR=]FILE")] = (),
    monolingual: Annotated[Sequence[str], SEVERAL, Parameter(metavar="LANG=FILE")] = (),
    hours: Hours = None,
    label: Label = None,
    no_run: bool = False,
) -> int:
    """Continue the champions on more text, for a fraction of the time.

    params.yaml is written only once the new settings are known to work.

    Args:
        bitext: new sentence pairs, as a path or a URL
        monolingual: new text in one language
        hours: fill this much time on this machine (default: a few passes over the bitext)
        no_run: only write the settings
    """
    before, archive, console = load_config(), Archive(), Console()
    if is_running():
        raise UserError("a run is going in this workspace; retrain when it has ended")
    archive.store_current()
    parents, old = runs_to_continue(before, archive), PARAMS.read_text(encoding="utf-8-sig")

    new = edited(old, _with_new_text(old, before, bitext, monolingual))
    new = edited(new, continuing(before, parents, archive))
    refuse_secrets(values := params_values(new), str(PARAMS))
    config, graph = _recipe(values)
    for variant in config.variants:
        parse_config(values, f"{PARAMS} for retraining", Trial(variant=variant))
    fetch_parents(graph, console)
    take_inventory(graph, Lock(), console)  # which refuses a file that is not there
    new = edited(new, budget(config, graph, _scale_for(hours, values) if hours else 1))
    write_if_changed(PARAMS, new)
    remove(*_parent_folders(build_graph(before)) - _parent_folders(graph))

    for direction, run in parents.items():
        print(f"{direction} continues the final of run {run.id} ({run.about.label}).")
    changes = "".join(f"\n  {line}" for line in _changes(old, new))
    print(f"Wrote to {PARAMS}:{changes}" if changes else f"{PARAMS} has its settings already.")
    if monolingual and not config.back_translation.enabled:
        console.warn("the students learn from monolingual text only with back_translation.enabled")
    if no_run:
        print("Next: `teachback run`, or `teachback submit`.")
        return 0
    status = main(["run", f"--label={label or f'retrained on {date.today()}'}"])
    if not status and config.tracking.enabled:
        print("The champion stays in use until `teachback promote` finds this one no worse.")
    return status


def _with_new_text(
    params: str, config: Config, bitext: Sequence[str], monolingual: Sequence[str]
) -> Overrides:
    """Each file goes at the end of its list of sources, unless it is there already."""
    lists: Overrides = {}
    for key, name in [*_bitext_keys(config, bitext), *_monolingual_keys(config, monolingual)]:
        if key not in lists:
            lists[key] = _sources_at(params, key)
        path = Path(name).expanduser()
        source = str(seen_from(Path(), path)) if path.exists() else name
        if source not in lists[key]:
            lists[key].append(source)
    return lists


def _sources_at(params: str, key: str) -> list[Any]:
    """As they were written, with their comments."""
    value = YAML().load(params)
    for name in key.split("."):
        value = value.get(name, {})
    return value if isinstance(value, list) else [value] if value else []


def _bitext_keys(config: Config, arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    pairs = {str(direction): pair for direction, pair in config.data.directions.items()}
    primary: set[Pair] = set(config.data.primary_directions.values())
    for argument in arguments:
        name, _, path = argument.partition("=")
        if name in pairs and path:
            yield f"data.pairs.{pairs[name]}.train", path
        elif len(primary) == 1:
            yield f"data.pairs.{next(iter(primary))}.train", argument
        else:
            forms = " or ".join(f"{pair}=FILE" for pair in config.data.pairs)
            raise UserError(f"--bitext: write {forms}, not {argument!r}")


def _monolingual_keys(config: Config, arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    for argument in arguments:
        language, _, path = argument.partition("=")
        if language not in config.data.languages or not path:
            forms = " or ".join(f"{each}=FILE" for each in config.data.languages)
            raise UserError(f"--monolingual: write {forms}, not {argument!r}")
        yield f"data.monolingual.{language}", path


def _recipe(values: Any) -> tuple[Config, Graph]:
    config = parse_config(values, f"{PARAMS} for retraining")
    return config, build_graph(config)


def _scale_for(hours: float, values: Any) -> float:
    def time(scale: float) -> Estimate:
        config, graph = _recipe(lay_over(values, budget(*_recipe(values), scale)))
        return estimate(config, graph, graph.stages)

    low, high, seconds = _LEAST_SCALE, float(_MOST_SCALE), hours * 3600
    if (least := time(low)).seconds > seconds:
        raise UserError(f"--hours: retraining needs at least {least} on this machine")
    if time(high).seconds <= seconds:
        Console().note("--hours: it will take less, as longer training would only overfit")
        return high
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if time(middle).seconds <= seconds else (low, middle)
    return low


def _parent_folders(graph: Graph) -> set[Path]:
    return {parent_folder(each) for each in graph.sources.values() if isinstance(each, Parent)}


def _changes(old: str, new: str) -> Iterator[str]:
    before = dict(leaves(params_values(old)))
    for key, value in leaves(params_values(new)):
        if key not in before or before[key] != value:
            yield f"{'.'.join(key)}: {json.dumps(value, ensure_ascii=False)}"
