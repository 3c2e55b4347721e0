"""BLEU, chrF and chrF++ by sacrebleu, on detokenised text, each with its signature."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from teachback.errors import UserError

METRICS = {"bleu": "BLEU", "chrf": "chrF", "chrfpp": "chrF++"}  # MLflow refuses a + in a name
COLUMNS = METRICS | {"bleu_nfc": "BLEU (NFC)"}
FAULTS = {"off_target": "Off-target", "empty": "Empty", "looping": "Looping"}  # shares of lines

# A metric's score under its name, and what is known of it under `<name>_...`.
Scores = dict[str, Any]


def score(
    hypotheses: Sequence[str],
    references: Sequence[str],
    language: str,
    further_references: Sequence[Sequence[str]] = (),
    names: Iterable[str] = METRICS,
) -> Scores:
    """References are used untouched, so that scores compare with published ones.

    Systems write NFC. Where the references do not, `bleu_nfc` shows what that costs.
    """
    if len(hypotheses) != len(references):
        raise ValueError(f"{len(hypotheses)} hypotheses for {len(references)} references")
    every = with_gaps([references, *further_references])
    scores: Scores = {}
    for name in names:
        metric = make_metric(name, language)
        scores[name] = metric.corpus_score(hypotheses, every).score
        scores[f"{name}_signature"] = str(metric.get_signature())
        if name == "bleu" and (composed := list(map(_nfc, every))) != every:
            scores["bleu_nfc"] = metric.corpus_score(_nfc(hypotheses), composed).score
    return scores


def make_metric(name: str, language: str, references: Any = None) -> Any:
    """sacrebleu's. It works through any `references` once, for all the systems to come."""
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    if name not in METRICS:
        raise ValueError(f"{name!r} is not a metric; those are {', '.join(METRICS)}")
    if name != "bleu":
        return CHRF(word_order=2 if name == "chrfpp" else 0, references=references)
    try:
        # The language picks the tokeniser. `force` silences a guess that the text is tokenised.
        return BLEU(trg_lang=language.partition("_")[0], force=True, references=references)
    except RuntimeError as error:
        raise UserError(f"sacrebleu cannot tokenise {language}: {str(error).strip()}") from None


def with_gaps(references: Sequence[Sequence[str]]) -> list[Any]:
    """To sacrebleu None is a gap, and "" a very short reference. The first has no gaps."""
    first, *further = references
    return [list(first), *([line or None for line in each] for each in further)]


def _nfc(lines: Sequence[str]) -> list[str]:
    return [line and unicodedata.normalize("NFC", line) for line in lines]
