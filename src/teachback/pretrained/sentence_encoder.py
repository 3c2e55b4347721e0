"""How alike in meaning two sentences are, by a sentence-transformers model such as LaBSE."""

from collections.abc import Sequence
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from teachback.config.models import Architecture, Runtime
from teachback.corpus.folder import Row
from teachback.errors import UserError
from teachback.pretrained.model_files import faults_explained
from teachback.training.device import prepare_device, product_precision

_SENTENCES_AT_ONCE = {"cpu": 16, "cuda": 256}


class SentenceEncoder:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        if not (folder / "modules.json").is_file():
            raise UserError("it has no modules.json; give a sentence-transformers model")
        self._device = prepare_device(runtime).type
        with faults_explained():
            self._model = SentenceTransformer(
                str(folder),
                device=self._device,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True, "attn_implementation": "sdpa"},
            )
        self._is_mixed = product_precision(runtime, Architecture()) == torch.bfloat16

    def similarities(self, pairs: Sequence[Row]) -> list[float]:
        """Cosines."""
        if not pairs:
            return []
        with torch.autocast(self._device, torch.bfloat16, enabled=self._is_mixed):
            vectors = self._model.encode(
                [side for pair in pairs for side in pair],
                batch_size=_SENTENCES_AT_ONCE[self._device],
                convert_to_tensor=True,
                show_progress_bar=False,
            ).float()
        return torch.cosine_similarity(vectors[::2], vectors[1::2]).tolist()
