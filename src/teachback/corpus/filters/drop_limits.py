"""Warns when one filter drops much of a source, and stops the run when it drops most."""

from collections import Counter, defaultdict

from teachback.corpus.filters import rules
from teachback.corpus.filters.cleaner import DUPLICATE, Account
from teachback.corpus.filters.similarity import DISSIMILAR
from teachback.corpus.language_id.identifiers import WRONG_LANGUAGE
from teachback.corpus.readers import segments
from teachback.errors import UserError
from teachback.events import Events

_WARN_FROM = 0.1
_FEWEST_LOSSES_TO_STOP = 10
# What to change if a filter is wrong about the text. Any other loss is a plain fact.
_REMEDIES = {
    rules.TOO_LONG: "split it into sentences, or raise filters.max_characters",
    rules.LENGTH_RATIO: "check that its sides are aligned, or raise filters.max_length_ratio",
    rules.COPY: "check its columns, or set filters.copies to false",
    rules.MARKUP: "strip the markup, or set filters.markup to false",
    rules.WRONG_SCRIPT: "check its sides, or list the language's scripts in filters.scripts",
    segments.DOUBTFUL: "check that its sides are the same text",
    segments.NO_COUNTERPART: "check that its sides are whole",
    DISSIMILAR: "lower filters.similarity.threshold",
    segments.NO_SCORE: "check its `score.column`",
    segments.MALFORMED: "check its `format` and `quoting`",
    segments.UNDECODABLE: "check its `encoding`",
    WRONG_LANGUAGE: "list that language in language_id.accept, or choose another identifier",
}
# A drawn split is a fifth.
_UNREMARKABLE = (segments.BLANK, segments.HEADING, DUPLICATE, rules.HELD_OUT)


def check_drop_limits(source: str, account: Account, max_dropped: float, events: Events) -> None:
    by_filter: dict[str, Counter[str]] = defaultdict(Counter)
    for reason, count in account.dropped.items():
        by_filter[WRONG_LANGUAGE if reason.startswith(WRONG_LANGUAGE) else reason][reason] = count

    for kind, reasons in by_filter.items():
        share = reasons.total() / account.read
        if kind in _UNREMARKABLE or share < min(_WARN_FROM, max_dropped):
            continue
        commonest = max(reasons, key=reasons.__getitem__)
        finding = (
            f"{source} loses {share:.0%} as {'mostly ' if len(reasons) > 1 else ''}{commonest!r}, "
            f"first at {account.examples[commonest][0].place}"
        )
        if kind in _REMEDIES:
            finding += f". If that is wrong, {_REMEDIES[kind]}"
            may_stop = max_dropped < 1 and reasons.total() >= _FEWEST_LOSSES_TO_STOP
            if may_stop and share >= max_dropped:
                raise UserError(f"{finding}. To go on as it is, raise filters.max_dropped")
        events.warn(finding)
