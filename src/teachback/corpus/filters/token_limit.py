"""Says beforehand which rows training will leave out, as too many subwords long."""

from collections.abc import Sequence
from pathlib import Path

from teachback.config.base import Settings
from teachback.corpus.filters.funnel import Filter
from teachback.corpus.folder import Row
from teachback.corpus.vocabulary import Vocabulary

OVER_TOKEN_LIMIT = "over max_sentence_tokens"


class TokenLimit(Settings):
    vocabulary: Path
    tokens: int


def over_token_limit(limits: Sequence[TokenLimit]) -> Filter:
    """Any one of them: some model then does not learn from the row."""
    loaded = [(Vocabulary(each.vocabulary), each.tokens) for each in limits]

    def find_fault(row: Row) -> str | None:
        size = max(len(text.encode()) for text in row)  # no subword is less than a byte
        for vocabulary, tokens in loaded:
            if size >= tokens and max(map(len, vocabulary.encode(row))) > tokens:
                return OVER_TOKEN_LIMIT
        return None

    return find_fault
