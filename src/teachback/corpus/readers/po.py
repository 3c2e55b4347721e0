"""gettext's PO files."""

import re
from collections.abc import Iterator
from typing import Any

from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.units import Unit, other_language, read_units
from teachback.errors import UserError

_CHARSET = re.compile(r'^"Content-Type:.*charset=(?!CHARSET)([\w-]+)', re.MULTILINE)
_ENDS_A_LINE_FOR_POLIB = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def read_po(document: Document, request: Request) -> Segments:
    import polib

    declared = _CHARSET.search(document.opening_text())
    lines = document.lines(request.settings.encoding, declared[1] if declared else None)
    try:
        # It ends in a line break, so polib cannot take it for the name of a file.
        text = "".join(_ENDS_A_LINE_FOR_POLIB.sub(" ", line) + "\n" for line in lines)
        catalogue = polib.pofile(text, encoding="utf-8")
    except (OSError, ValueError, IndexError) as error:
        raise UserError(f"{document.name} is cut short or not a valid PO file: {error}") from None
    source = catalogue.metadata.get("X-Source-Language") or "en"  # gettext's convention
    target = catalogue.metadata.get("Language", "").partition("@")[0]
    labels = source, target or other_language(source, request)
    return read_units((x for entry in catalogue for x in _units(entry, labels)), document, request)


def _units(entry: Any, labels: tuple[str, str]) -> Iterator[Unit]:
    """Only with two plural forms is the first sure to be the singular. The last is a plural."""
    pairs = [(entry.msgid, entry.msgstr)]
    if entry.msgid_plural:
        forms = [text for _, text in sorted(entry.msgstr_plural.items())] or [""]
        singular = [(entry.msgid, forms[0])] if len(forms) == 2 else []
        pairs = [*singular, (entry.msgid_plural, forms[-1])]
    is_stale = entry.fuzzy or entry.obsolete
    for source, target in pairs:
        yield entry.linenum, [(labels[0], source), (labels[1], "" if is_stale else target)]
