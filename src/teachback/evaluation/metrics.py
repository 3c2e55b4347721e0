"""BLEU and chrF by sacrebleu, on detokenised text, each with its signature."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from teachback.errors import UserError


class Scores(TypedDict):
    bleu: float
    chrf: float
    bleu_nfc: NotRequired[float]
    bleu_signature: str
    chrf_signature: str


def score(
    hypotheses: Sequence[str],
    references: Sequence[str],
    language: str,
    further_references: Sequence[Sequence[str]] = (),
) -> Scores:
    """References are used untouched, so that scores compare with published ones.

    Systems write NFC. Where the references do not, `bleu_nfc` shows what that costs.
    """
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    if len(hypotheses) != len(references):
        raise ValueError(f"{len(hypotheses)} hypotheses for {len(references)} references")
    try:
        # The language picks the tokeniser. `force` silences a guess that the text is tokenised.
        bleu, chrf = BLEU(trg_lang=language.partition("_")[0], force=True), CHRF()
    except RuntimeError as error:
        raise UserError(f"sacrebleu cannot tokenise {language}: {str(error).strip()}") from None
    # To sacrebleu None is a gap, and "" a very short reference.
    every: list[Any] = [
        list(references),
        *([line or None for line in each] for each in further_references),
    ]
    scores = Scores(
        bleu=bleu.corpus_score(hypotheses, every).score,
        chrf=chrf.corpus_score(hypotheses, every).score,
        bleu_signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
    )
    if (composed := list(map(_nfc, every))) != every:
        scores["bleu_nfc"] = bleu.corpus_score(_nfc(hypotheses), composed).score
    return scores


def _nfc(lines: Sequence[str]) -> list[str]:
    return [line and unicodedata.normalize("NFC", line) for line in lines]
