"""The learning curve: the baseline again, on a half, a quarter and an eighth of the bitext."""

import math
from pathlib import Path

from teachback.config.languages import Direction, Pair
from teachback.config.models import Training
from teachback.config.outside import REGISTRY
from teachback.config.schema import Config
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.data_steps import PreparedData
from teachback.stages.data.halve import Halve
from teachback.stages.evaluate.learning_curve import MeasureCurve

CURVE = "curve"  # how the names of its stages begin
NOT_FROM_A_PARENT = (
    "there is no learning curve while baseline.init names an earlier model, which may have seen "
    "the whole bitext"
)
_SHARES = {"half": 1 / 2, "quarter": 1 / 4, "eighth": 1 / 8}


def learning_curves(graph: Graph, config: Config, data: PreparedData) -> None:
    if not config.curve.enabled:
        return
    if config.baseline.init.startswith(REGISTRY):
        graph.note(NOT_FROM_A_PARENT)
        return
    directions = config.data.primary_directions
    shares = {
        x: _shares(graph, config, x, data.bitext[x]) for x in dict.fromkeys(directions.values())
    }
    for direction, pair in directions.items():
        baseline = graph.systems["baseline"][direction]
        models = {data.bitext[pair]: baseline} | {
            bitext: _retrain(graph, baseline, direction, name, bitext)
            for name, bitext in shares[pair].items()
        }
        job = MeasureCurve(
            direction=direction,
            bitexts=list(reversed(models)),
            systems=list(reversed(models.values())),
            dev=data.held_out[pair].kept_out_dev,
            decoding=config.decoding,
        )
        graph.add(f"{CURVE}-{direction}", job)


def scaled(training: Training, times: float) -> Training:
    """For so many times the text. Less than in proportion: a small corpus needs more epochs."""
    counts = {
        key: getattr(training, key) for key in ("updates", "warmup_updates", "validate_every")
    }
    return training.model_copy(
        update={key: math.ceil(count * math.sqrt(times)) for key, count in counts.items()}
    )


def _shares(graph: Graph, config: Config, pair: Pair, bitext: Path) -> dict[str, Path]:
    """Each is drawn from the one before."""
    shares = {}
    for name in _SHARES:
        out = layout.CORPORA / CURVE / f"{pair}-{name}"
        job = Halve(pair=pair, bitext=bitext, seed=config.data.seed, out=out)
        shares[name] = bitext = graph.add(f"{CURVE}-bitext-{pair}-{name}", job).out
    return shares


def _retrain(graph: Graph, baseline: Path, direction: Direction, name: str, bitext: Path) -> Path:
    job, out = graph.producer(baseline).job, layout.MODELS / CURVE / f"{direction}-{name}"
    training = scaled(dict(job)["training"], _SHARES[name])
    changes = {"bitext": bitext, "training": training, "out": out, "out_checkpoints": None}
    graph.add(f"{CURVE}-{direction}-{name}", job.model_copy(update=changes))
    return out
