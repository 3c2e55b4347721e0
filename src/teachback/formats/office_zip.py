"""The zip of XML parts that an Office file is. A part that is not changed is copied."""

import io
import zipfile
import zlib

from teachback.formats.original import Original
from teachback.formats.xml_tree import Element, parse, serialised

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class OfficeZip:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._trees: dict[str, tuple[Element, int]] = {}  # each with its hash as it was read
        try:
            with zipfile.ZipFile(original.path) as archive:
                original.require_modest(sum(each.file_size for each in archive.infolist()))
                self.parts = {x.filename: _content(archive, x) for x in archive.infolist()}
        except _DAMAGE as error:
            raise original.damaged(f"{error}, or it has a password") from None

    def root(self, name: str) -> Element:
        """Changes to it are saved."""
        if name not in self.parts:
            raise self._original.damaged(f"it has no {name}")
        if name not in self._trees:
            root = parse(self.parts[name], self._original)
            self._trees[name] = root, hash(serialised(root))
        return self._trees[name][0]

    def saved(self) -> bytes:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, part in self.parts.items():
                root, as_read = self._trees.get(name, (None, None))
                if root is not None and hash(now := serialised(root)) != as_read:
                    part = now
                archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
        return content.getvalue()


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpacks no more than the size that it declares, which other methods cannot be held to."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("Office does not compress so")
    if not member.filename:
        raise ValueError("a part has no name")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
