"""What XML formats and PO share: units whose texts are labelled with their languages."""

from collections.abc import Iterable, Sequence

from teachback.corpus.language_id.names import means, meant_by
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segment, Segments
from teachback.errors import UserError

# The line at which it begins, and its (label, text) pairs.
Unit = tuple[int | None, Sequence[tuple[str, str]]]


def read_units(units: Iterable[Unit], document: Document, request: Request) -> Segments:
    """A label that comes again in a unit marks a further translation."""
    languages, given = request.languages, request.settings.columns
    where, labels_seen = f"{document.name}, line", set[str]()

    def fits(label: str, language: str) -> bool:
        if given:
            return label.lower() == str(given[language]).lower()
        return meant_by(label, languages) == language

    for line, texts in units:
        labels_seen.update(label for label, _ in texts)
        found = {}
        for language in languages:
            if len(labels := {label.lower() for label, _ in texts if fits(label, language)}) > 1:
                raise UserError(
                    f"{where} {line}: {' and '.join(sorted(labels))} both fit {language}; "
                    f"give each language's label in `columns`, as in {{{language}: {min(labels)}}}"
                )
            found[language] = [text for label, text in texts if label.lower() in labels] or [""]
        further = {language: tuple(each[1:]) for language, each in found.items() if each[1:]}
        first = tuple(each[0] for each in found.values())
        yield Segment(first, where, line or 0, alternatives=further or None)

    for language in languages:
        if labels_seen and not any(fits(label, language) for label in labels_seen):
            shared = [] if given else [label for label in labels_seen if means(label, language)]
            why = f", since {min(shared)} fits both {' and '.join(languages)}" if shared else ""
            raise UserError(
                f"{document.name} has no {language}{why}: its languages are "
                f"{', '.join(sorted(labels_seen))}. If one of them is it, say which in `columns`"
            )


def other_language(source_label: str, request: Request) -> str:
    """The label for a target that has none."""
    others = (each for each in request.languages if not means(source_label, each))
    return next(others, "")
