"""gettext's PO files and their templates. A message that has a translation is left alone."""

import codecs
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polib
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from teachback.errors import UserError
from teachback.serving.documents.document import Document, Passage


def translate_po(document: Document, out: Path) -> None:
    catalogue, target = _read(document), document.direction.target
    header = catalogue.metadata
    document.require_language(header.get("Language"), target, "target")
    header["Language"] = header.get("Language") or target
    header["Content-Type"], catalogue.encoding = "text/plain; charset=UTF-8", "utf-8"

    entries = [
        entry
        for entry in catalogue
        if not (entry.obsolete or entry.msgstr or any(entry.msgstr_plural.values()))
    ]
    forms = _plural_forms(header, document) if any(x.msgid_plural for x in entries) else 0
    passages = [
        Passage(text, f"line {entry.linenum}")
        for entry in entries
        for text in (entry.msgid, entry.msgid_plural)
    ]
    texts = document.translate(passages)
    for entry, singular, plural in zip(entries, texts[::2], texts[1::2], strict=True):
        if entry.msgid_plural:
            entry.msgstr_plural = {n: plural if n or forms == 1 else singular for n in range(forms)}
        else:
            entry.msgstr = singular
        entry.fuzzy = True  # gettext's word for "not yet checked"
    catalogue.save(str(out))


def _read(document: Document) -> Any:
    with TemporaryDirectory() as folder:
        # polib takes a byte-order mark for text.
        content = document.path.read_bytes().removeprefix(codecs.BOM_UTF8)
        (copy := Path(folder, document.path.name)).write_bytes(content)
        try:
            return polib.pofile(str(copy), encoding=document.encoding)
        except (OSError, UnicodeError, LookupError) as error:
            raise document.damaged(str(error).replace(f"{folder}/", "")) from None


def _plural_forms(header: dict[str, str], document: Document) -> int:
    if given := re.search(r"nplurals\s*=\s*([1-9])\b", header.get("Plural-Forms", "")):
        return int(given[1])
    try:
        rule = get_plural(document.direction.target)
    except (UnknownLocaleError, ValueError):
        raise UserError(
            f"{document.path} has plurals, and CLDR has no rule for {document.direction.target}; "
            "add a Plural-Forms line to its header"
        ) from None
    header["Plural-Forms"] = rule.plural_forms
    return int(rule.num_plurals)
