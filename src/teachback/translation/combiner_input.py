"""The combiner's input, built the same way in training and in use."""

from collections.abc import Sequence

from teachback.corpus.vocabulary import HYP, SRC, Tokens


def combiner_input(hypotheses: Sequence[Tokens], source: Tokens | None) -> Tokens:
    """`<HYP> y1 <HYP> y2`, after `<SRC> x` where a source is given."""
    tokens = [] if source is None else [SRC, *source]
    for hypothesis in hypotheses:
        tokens += [HYP, *hypothesis]
    return tokens
