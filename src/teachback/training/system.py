"""Saves a trained model as a system folder."""

import shutil
from pathlib import Path

from teachback.corpus.vocabulary import Vocabulary
from teachback.training.checkpoints import save_tensors
from teachback.training.model.transformer import Transformer
from teachback.translation.export import export_ctranslate2
from teachback.translation.manifest import CTRANSLATE2, VOCABULARY, WEIGHTS, Manifest


def save_system(model: Transformer, vocabulary: Vocabulary, manifest: Manifest, out: Path) -> None:
    out.mkdir(parents=True)
    save_tensors(model.state_dict(), out / WEIGHTS)
    shutil.copyfile(vocabulary.path, out / VOCABULARY)
    weights = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
    positions = model.positions.cpu().numpy()
    export_ctranslate2(weights, positions, model.shape, (vocabulary.pieces,) * 2, out / CTRANSLATE2)
    manifest.write(out)
