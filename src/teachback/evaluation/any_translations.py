"""Scores translations from anywhere, for `teachback.score` and the command of that name."""

from collections.abc import Iterable, Sequence
from itertools import compress, zip_longest

from teachback.config.languages import language_code
from teachback.corpus.normalisation import on_one_line
from teachback.errors import UserError
from teachback.evaluation import metrics
from teachback.evaluation.significance import Bootstrap

Lines = list[str]


def score(
    translations: Iterable[str],
    *references: Iterable[str],
    language: str,
    against: Iterable[str] | None = None,
) -> metrics.Scores:
    """BLEU, chrF and chrF++ with their intervals, as a run would score them.

    Give a list of lines for each reference. `against` is another system's, for p-values.
    """
    systems = [_lines(each) for each in (against, translations) if each is not None]
    given = list(map(_lines, references))
    if len(counts := {len(each) for each in [*systems, *given]}) > 1:
        found = " and ".join(f"{count:,}" for count in sorted(counts))
        raise UserError(f"the lists have {found} lines; line N of each must be the same sentence")
    return score_systems(systems, given, language_named(language))[-1]


def score_systems(
    systems: Sequence[Lines], references: Sequence[Lines], language: str
) -> list[metrics.Scores]:
    """Each is tested against the first. A line without a reference is skipped."""
    # A line's references move up, so that the first has no gaps.
    by_line = [list(filter(None, each)) for each in zip(*references, strict=True)]
    if not any(by_line):
        raise UserError("no line has a reference; give the references after the translations")
    systems = [list(compress(lines, by_line)) for lines in systems]
    first, *further = map(list, zip_longest(*filter(None, by_line), fillvalue=""))
    results = [metrics.score(lines, first, language, further) for lines in systems]
    has_nfc = any("bleu_nfc" in scores for scores in results)
    for name in metrics.METRICS:
        resampled = list(map(Bootstrap(name, [first, *further], language).resample, systems))
        for scores, own in zip(results, resampled, strict=True):
            scores[f"{name}_ci"] = own.interval
            if own is not resampled[0]:
                scores[f"{name}_p"] = float(own.p_value(resampled[0]))
            if has_nfc:
                scores.setdefault("bleu_nfc", scores["bleu"])
    return [scores | {"skipped": by_line.count([])} for scores in results]


def language_named(text: str, flag: str = "language") -> str:
    """Also as other tools write it, such as zh-Hant or EN."""
    language, *variety = text.replace("-", "_").split("_")
    try:
        return language_code("_".join([language.lower(), *variety]))
    except ValueError as error:
        raise UserError(f"{flag}: {error}") from None


def _lines(given: Iterable[object]) -> Lines:
    if isinstance(given, str):
        raise TypeError("expected a list of lines, not one string")
    lines = []
    for number, line in enumerate(given, 1):
        if not isinstance(line, str):
            raise TypeError(f'line {number} is {line!r}; expected text, or "" where there is none')
        lines.append(on_one_line(line))
    return lines
