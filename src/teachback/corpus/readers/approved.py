"""What people have approved: glossaries, and translation memories. Any bilingual file is either."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.languages import Direction
from teachback.config.sources import Reading
from teachback.corpus.normalisation import normalise
from teachback.corpus.readers.columns import UnclearColumnsError
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.formats import READERS, format_of, is_archive
from teachback.corpus.readers.segments import BLANK, HEADING, INCOMPLETE, Request, Segments
from teachback.corpus.readers.sources import SourceSide, read_source
from teachback.errors import UserError

Pairs = dict[Direction, list[tuple[str, str]]]  # each a source and its translation
Note = Callable[[str], None]

_KEEP_AS_IT_IS = {"dnt", "do not translate", "don't translate", "do-not-translate"}
_ROWS_TO_COMPARE = 200


def read_glossaries(paths: Iterable[Path], directions: Sequence[Direction], note: Note) -> Pairs:
    """Within a file a term's first translation counts, and of several files the last."""
    terms: dict[Direction, dict[str, str]] = {}
    for path in paths:
        for direction, pairs in _read(path, directions, note, is_glossary=True).items():
            own: dict[str, str] = {}
            listed = [_term(*each) for each in pairs]
            if others := [x for x, target in listed if own.setdefault(x, target) != target]:
                note(
                    f"{path}: terms with several translations into {direction.target} get the "
                    f"first: {len(set(others)):,}, such as {others[0]!r}"
                )
            terms.setdefault(direction, {}).update(own)
    return {direction: [x for x in own.items() if all(x)] for direction, own in terms.items()}


def read_memories(paths: Iterable[Path], directions: Sequence[Direction], note: Note) -> Pairs:
    """Of a review sheet, only the rows that were edited or ticked."""
    memories: Pairs = {}
    for path in paths:
        for direction, pairs in _read(path, directions, note).items():
            memories.setdefault(direction, []).extend(pairs)
    return memories


def _term(*texts: str) -> tuple[str, str]:
    source, target = map(normalise, texts)
    if source.casefold() in _KEEP_AS_IT_IS:
        return target, target
    return source, source if target.casefold() in _KEEP_AS_IT_IS else target


def _read(
    path: Path, directions: Sequence[Direction], note: Note, is_glossary: bool = False
) -> Pairs:
    """In those of the directions whose languages it has, of which there must be one."""
    found: Pairs = {}
    refusals: list[UserError] = []
    with TemporaryDirectory() as scratch:
        document = Document.from_argument(str(path), Path(scratch))
        for direction in directions:
            if direction.reverse in found:
                found[direction] = [(target, source) for source, target in found[direction.reverse]]
                continue
            request = Request(direction.languages, Reading(), Path(scratch), note, keeps_tags=True)
            try:
                found[direction] = _pairs(
                    _segments(document, request), direction, note, is_glossary
                )
            except UserError as error:
                refusals.append(error)
                continue
            if len(directions) > 1 and not _names_its_languages(document, request):
                raise UserError(
                    f"{path} does not say which side is in which language, and there are several "
                    f"directions; head its columns {' and '.join(direction.languages)}"
                )
    if refusals and not found:
        raise refusals[0]
    if lacking := [str(each) for each in directions if each not in found]:
        note(f"{path} is not used for {', '.join(lacking)}: {refusals[0]}")
    return found


def _segments(document: Document, request: Request) -> Segments:
    """The readers' remedies are keys of params.yaml, so these have their own."""
    both = " and ".join(request.languages)
    try:
        if (
            is_archive(document, request)
            or not READERS[format_of(document, request)].has_one_language
        ):
            yield from read_source([SourceSide([document], request)])
            return
    except UnclearColumnsError as error:
        raise UserError(f"{error.finding} Head two of them {both}") from None
    except UserError as error:
        advice = ". There is no such setting here, so save it as one table, in UTF-8 or as .xlsx"
        raise UserError(f"{error}{advice if '`' in str(error) else ''}") from None
    raise UserError(f"{document.name} holds one language; give a table with columns for {both}")


def _pairs(
    segments: Segments, direction: Direction, note: Note, is_glossary: bool
) -> list[tuple[str, str]]:
    """A glossary's synonyms follow the first pair of their entry."""
    pairs, skipped, places = [], Counter[str](), dict[str, str]()
    for segment in segments:
        if segment.fault and segment.fault not in (BLANK, HEADING):
            skipped[segment.fault] += 1
            places.setdefault(segment.fault, segment.place)
        elif not segment.fault:
            source, target = segment.texts
            pairs.append((source, target))
            if is_glossary and (further := segment.alternatives):
                pairs += [(x, target) for x in further.get(direction.source, ()) if x.strip()]
                pairs += [(source, x) for x in further.get(direction.target, ()) if x.strip()]
    for fault, count in skipped.items():
        note(f"Skipped, as {fault}: {count:,}, starting with {places[fault]}")
    if is_glossary and skipped[INCOMPLETE]:
        note("For a term that is not to be translated, write it in both languages.")
    return pairs


def _names_its_languages(document: Document, request: Request) -> bool:
    """If not, it gives its sides in the same order whichever way round they are asked for."""
    samples = []
    for languages in (request.languages, request.languages[::-1]):
        own = replace(request, languages=languages, note=lambda _: None)
        try:
            samples.append(
                [x.texts for x in islice(_segments(document, own), _ROWS_TO_COMPARE) if not x.fault]
            )
        except UserError:  # its sides look swapped this way round
            return True
    return samples[1] == [texts[::-1] for texts in samples[0]]
