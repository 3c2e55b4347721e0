"""From a spec to a system folder: an engine trains, and its best checkpoints are averaged."""

import shutil
from pathlib import Path

from teachback.corpus.vocabulary import Vocabulary
from teachback.training.checkpoints import average, save_tensors
from teachback.training.device import count_processes, prepare_device
from teachback.training.distributed.nodes import Nodes
from teachback.training.distributed.torchrun import train_in_parallel
from teachback.training.loop import Trainer
from teachback.training.model.transformer import Transformer
from teachback.training.spec import (
    Checkpoint,
    Engine,
    Outcome,
    Progress,
    TrainingContext,
    TrainingSpec,
)
from teachback.training.starting_point import blank_model, first_model
from teachback.training.validation import Validator
from teachback.translation.export import export_ctranslate2
from teachback.translation.manifest import CTRANSLATE2, VOCABULARY, WEIGHTS, Manifest


def own_engine(spec: TrainingSpec, context: TrainingContext) -> Progress:
    if (processes := count_processes(context.runtime)) * Nodes.from_environment().count > 1:
        return train_in_parallel(spec, context, processes)
    return Trainer(first_model(spec).placed(context.runtime), spec, context).train()


def train_system(
    spec: TrainingSpec, context: TrainingContext, out: Path, engine: Engine = own_engine
) -> Outcome:
    progress = engine(spec, context)
    device = prepare_device(context.runtime)
    model = blank_model(spec).to(device)
    validate = Validator(spec.dev, context.runtime, device)
    averaged, dev_loss = _load_best(model, progress, context.resume, validate)
    save_system(model, spec.vocabulary, spec.manifest, out)
    return Outcome(
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        device=device.type,
        processes=count_processes(context.runtime) * Nodes.from_environment().count,
        seconds=round(progress.seconds, 1),
        updates=progress.update,
        stopped_early=progress.update < spec.settings.updates,
        checkpoints=progress.checkpoints,
        averaged_updates=sorted(checkpoint.update for checkpoint in averaged),
        dev_loss=dev_loss,
        target_tokens=progress.target_tokens,
        examples_drawn=progress.examples_drawn,
        curve=progress.curve,
    )


def save_system(model: Transformer, vocabulary: Vocabulary, manifest: Manifest, out: Path) -> None:
    """Saves a trained model as a system folder."""
    out.mkdir(parents=True)
    save_tensors(model.state_dict(), out / WEIGHTS)
    shutil.copyfile(vocabulary.path, out / VOCABULARY)
    weights = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
    positions = model.positions.cpu().numpy()
    export_ctranslate2(weights, positions, model.shape, (vocabulary.pieces,) * 2, out / CTRANSLATE2)
    manifest.write(out)


def _load_best(
    model: Transformer, progress: Progress, folder: Path, validate: Validator
) -> tuple[list[Checkpoint], float]:
    """Of the best 1, 2, ... checkpoints, the average with the least dev loss; or else the last.

    On little text, dev loss rises from overconfidence while translations are still improving.
    """

    def loaded(checkpoints: list[Checkpoint]) -> Transformer:
        model.load_state_dict(average(checkpoints, folder))
        return model

    best, last = progress.best, progress.last
    averages = (validate(loaded(best[:count]))["dev_loss"] for count in range(2, len(best) + 1))
    dev_losses = [best[0].dev_loss, *averages]
    chosen, dev_loss = best[: dev_losses.index(min(dev_losses)) + 1], min(dev_losses)
    accuracy = validate.accuracy
    if last and [last] != chosen and accuracy(loaded([last])) > accuracy(loaded(chosen)):
        chosen, dev_loss = [last], last.dev_loss
    loaded(chosen)
    return chosen, dev_loss
