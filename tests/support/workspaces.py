"""Workspaces on toy text, with the smallest settings that still run every kind of stage."""

import copy
import json
import re
from contextlib import chdir

from ruamel.yaml import YAML

from support import toy
from support.events import Listener
from support.models import TINY
from teachback.config.params import load_config, parse_config
from teachback.config.trials import MAIN
from teachback.corpus.folder import read_rows
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import run_stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.check import write_jobs
from teachback.pipeline.workspace.files import create_workspace
from teachback.stages.record import read_record


def minimal_params(pairs=("en-ha",), monolingual=("en", "ha"), changes=None):
    values = {
        "data": {
            "pairs": {
                pair: {
                    part: f"corpus/parallel/{pair}/{part}.{{lang}}"
                    for part in ("train", "dev", "test")
                }
                for pair in pairs
            },
            "monolingual": {language: f"corpus/mono/{language}.txt" for language in monolingual},
        },
        "vocabulary": {"algorithm": "bpe", "pair_size": 400, "multilingual_size": 500},
        "training": {
            "updates": 10,
            "batch_tokens": 256,
            "learning_rate": 0.005,
            "warmup_updates": 50,
            "dropout": 0.0,
        },
        "baseline": {"model": TINY.model_dump()},
        "multilingual": {"model": TINY.model_dump()},
        "decoding": {"beam_size": 2},
        "tracking": {"enabled": False},
        "runtime": {"device": "cpu", "threads": 1},
    }
    return changed(values, changes or {})


def changed(values, changes):
    """`changes` has dotted keys."""
    values = copy.deepcopy(values)
    for key, value in changes.items():
        *sections, name = key.split(".")
        section = values
        for part in sections:
            section = section.setdefault(part, {})
        section[name] = value
    return values


def graph_of(values):
    return build_graph(parse_config(values))


def make_workspace(folder, pairs=("en-ha",), monolingual=("en", "ha"), changes=None):
    values = minimal_params(pairs, monolingual, changes)
    toy.write_corpus(folder, pairs, monolingual)
    create_workspace(folder, json.dumps(values), graph_of(values))
    return folder


def edit_params(folder, changes):
    path = folder / "params.yaml"
    values = changed(YAML(typ="safe").load(path), changes)
    path.write_text(json.dumps(values), encoding="utf-8")


def checked(folder, events=None, trial=MAIN):
    """Does what `check` does, and returns the graph."""
    with chdir(folder):
        config = load_config(trial=trial)
        graph = build_graph(config)
        write_jobs(config, graph, events or Listener())
    return graph


def graph_in(folder):
    """It writes nothing and takes no lock, so workers may share the folder."""
    with chdir(folder):
        return build_graph(load_config())


def run_without_dvc(folder, *targets):
    """Runs the targets and their ancestors, or every stage, in this process."""
    events = Listener()
    graph = checked(folder, events)
    with chdir(folder):
        for name in graph.needed_for(targets or graph.stages):
            run_stage(name, events)
    return events


def stages_run(output):
    return set(re.findall(r"^Running stage '(.+)':", output, re.MULTILINE)) - {"check", "publish"}


def listed_under(heading, plan):
    """The stages below each line that has these words."""
    stages, is_wanted = set(), False
    for line in plan.splitlines():
        is_wanted = is_wanted if line.startswith(" ") else heading in line
        if is_wanted and line.startswith(" "):
            stages.update(line.split())
    return stages


def facts(folder, stage):
    return read_record(folder / layout.record_file(stage)).facts


def prepared(folder, name):
    """The rows of a pair's bitext, or of a language's own text."""
    kind = "bitext" if "-" in name else "monolingual"
    return list(read_rows(folder / layout.CORPORA / kind / name, name.split("-")))


def descendants(graph, roots):
    found = set(roots)
    for name, stage in graph.stages.items():
        if found.intersection(graph.parents(stage)):
            found.add(name)
    return found
