import ctranslate2
import pytest
import torch

from support import toy
from support.models import TINY, new_model
from teachback.corpus.vocabulary import EOS
from teachback.training.examples import Example
from teachback.training.packing import collate
from teachback.training.system import save_system
from teachback.translation.manifest import CTRANSLATE2, ModelManifest


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_ctranslate2_gives_pytorchs_log_probabilities(vocabulary, tmp_path, norm):
    shape = TINY.model_copy(update={"encoder_layers": 3, "decoder_layers": 2, "norm": norm})
    model = new_model(vocabulary, shape).eval()
    with torch.no_grad():
        for parameter in model.parameters():  # fresh biases and norms are all alike
            parameter += 0.1 * torch.randn_like(parameter)
    manifest = ModelManifest(directions=[], architecture=shape, max_sentence_tokens=100)
    save_system(model, vocabulary, manifest, tmp_path / "system")
    sources, targets = map(vocabulary.encode, zip(*toy.rows(["en", "ha"], 8, 0), strict=True))

    examples = [Example("mt", [*x, EOS], [*y, EOS]) for x, y in zip(sources, targets, strict=True)]
    batch = collate(examples, torch.device("cpu"))
    ours = (model(batch) @ model.embedding.T).log_softmax(-1).gather(1, batch.labels[:, None])

    def pieces(sentences):
        return [[vocabulary.pieces[token] for token in tokens] for tokens in sentences]

    translator = ctranslate2.Translator(str(tmp_path / "system" / CTRANSLATE2))
    results = translator.score_batch(pieces(sources), pieces(targets))
    theirs = [value for result in results for value in result.log_probs]
    assert theirs == pytest.approx(ours[:, 0].tolist(), abs=1e-4)
