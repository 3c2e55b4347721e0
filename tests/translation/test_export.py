import pytest

from support import toy
from support.models import (
    TINY,
    ctranslate2_log_probabilities,
    log_probabilities,
    new_model,
    roughened,
    saved,
)
from teachback.translation.manifest import CTRANSLATE2


@pytest.mark.parametrize(
    "layout", [{}, {"norm": "post"}, {"positions": "rotary"}, {"activation": "swiglu"}], ids=str
)
def test_ctranslate2_gives_pytorchs_log_probabilities(vocabulary, tmp_path, layout):
    shape = TINY.model_copy(update={"encoder_layers": 3, "decoder_layers": 2, **layout})
    model = roughened(new_model(vocabulary, shape))
    system = saved(model, vocabulary, tmp_path / "system")
    sides = list(map(vocabulary.encode, zip(*toy.rows(["en", "ha"], 8, 0), strict=True)))

    pieces = (map(vocabulary.as_pieces, side) for side in sides)
    theirs = ctranslate2_log_probabilities(system / CTRANSLATE2, *pieces)

    assert theirs == pytest.approx(log_probabilities(model, *sides), abs=1e-4)
