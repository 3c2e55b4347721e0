"""Markdown, with GitHub's tables and footnotes: which of its blocks hold text, and where."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from markdown_it.token import Token

from teachback.formats.html import html_pieces
from teachback.formats.markdown_inline import LINK_TITLE, Inline, Parser
from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Passage, Piece, Splices, left

_LINE_END = re.compile(r"\r\n?|\n")
# Front matter is a site's settings, but for these keys with a simple value.
_SHOWN_SETTING = re.compile(
    r"""(?:title|subtitle|description|summary): ++"""
    r"""("[^"\\\r\n]*+"|'[^'\r\n]*+'|\w[^#\r\n]*(?<! )) *+(?![^\r\n]|\r?\n[ \t])"""
)


def read_markdown(original: Original) -> Contents:
    page = _Page(original.text())
    return Contents(list(page.pieces()), lambda: original.encoded(page.text()))


class _Page:
    def __init__(self, text: str) -> None:
        self._splices, self._parser = Splices(text), Parser()
        self._starts = [0, *(each.end() for each in _LINE_END.finditer(text)), len(text)]
        self._html: dict[tuple[int, int], Splices] = {}  # blocks of it, by their spans
        self._last_cell_end = 0

    def text(self) -> str:
        for span, block in self._html.items():
            self._splices.replace(*span, block.applied())
        return self._splices.applied()

    def pieces(self) -> Iterator[Piece]:
        text, quotes = self._splices.text, 0
        tokens = self._parser.blocks(_LINE_END.sub("\n", text))
        for before, token in pairwise([Token("", "", 0), *tokens]):
            quotes += token.nesting * (token.tag == "blockquote")
            if not token.map:
                continue
            first, last = (min(line, len(self._starts) - 1) for line in token.map)
            start, end, place = self._starts[first], self._starts[last], f"line {first + 1}"
            if token.type == "inline":
                yield from self._inline(token, before, first, place)
            elif token.type == "front_matter":
                yield from self._front_matter(first, last)
            elif token.type == "html_block" and not quotes:  # whose > it would take for text
                self._html[start, end] = block = Splices(text[start:end])
                yield from html_pieces(block, first + 1)
            elif token.type in ("fence", "code_block", "html_block"):
                yield from left(token.content, place, "code")
            elif token.type == "definition":
                yield from left(token.meta["title"], place, LINK_TITLE)

    def _inline(self, token: Token, opening: Token, line: int, place: str) -> Iterator[Piece]:
        """The parser gives only a block's lines, so its text is looked for in them."""
        text, is_cell = self._splices.text, opening.tag in ("th", "td")
        spans = []
        for number, content in enumerate(token.content.split("\n"), line):
            start, end = self._starts[number : number + 2]
            content = content.strip()
            if is_cell:
                content = content.replace("|", r"\|")
                found = text.find(content, max(start, self._last_cell_end), end)
                self._last_cell_end = found + len(content)
            else:
                found = text.rfind(content, start, end)
            if found < 0:
                yield from left(token.content, place, "its markup is unclear")
                return
            spans.append((found, found + len(content)))
        # What its lines begin with, such as >, becomes spaces, so that every offset still holds.
        source = text[slice(*spans[0])]
        for (_, done), (start, end) in pairwise(spans):
            line_end = _LINE_END.split(text[done:start])[0] + "\n"
            source += line_end.ljust(start - done) + text[start:end]
        is_one_line = is_cell or opening.markup.startswith("#")
        inline = Inline(self._parser, self._splices, spans[0][0], source, is_one_line)
        yield from inline.pieces(place)

    def _front_matter(self, first: int, last: int) -> Iterator[Piece]:
        def put(found: re.Match[str], text: str, new: str) -> None:
            quoted = json.dumps(new, ensure_ascii=False)  # which is YAML too
            self._splices.replace(*found.span(1), found[1] if new == text else quoted)

        settings = []
        for number in range(first, last):
            start, end = self._starts[number : number + 2]
            if found := _SHOWN_SETTING.match(self._splices.text, start):
                text = found[1][1:-1] if found[1][0] in "\"'" else found[1]
                yield Passage(text, f"line {number + 1}", partial(put, found, text))
            else:
                settings.append(self._splices.text[start:end])
        yield from left("".join(settings), f"line {first + 1}", "settings in front matter")
