"""The text between the links, emphasis and code of one block of Markdown.

markdown-it-py reads it, and reads each translation back, to see how much of that needs escaping.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from teachback.formats.pieces import LETTER, Passage, Piece, Slot, Splices, left, passage_of
from teachback.translation.text.spans import ARGUMENT, BREAK, TAG

_Rule = Callable[[StateInline, bool], bool]

LINK_TITLE = "the title of a link"
# What GitHub and site generators add to CommonMark, and HTML that is not to be translated.
_VERBATIM = {
    BREAK: re.compile(r"\A\[(?:[ xX]|![A-Z]++)\]\s++|(?:\A|\n *+)(?::::|!!!).*+\s*+|<br ?/?>"),
    TAG: re.compile(r"\[\^[^\]\s]{1,99}+\]|\{%[^{}]*%\}|\{[#:.][^{}]*+\}"),
    ARGUMENT: re.compile(
        r"\{\{[^{}]*+\}\}|\$\$[^$]++\$\$|\$(?=[^\s\d])[^$\n]++(?<! )\$(?!\w)"
        r"""|<(code|kbd|samp|var|\w++(?=[^<>]*(?:translate=["']?no|notranslate)))\b[^<>]*+>"""
        r"(?s:.{0,2000}?)</\1>"
    ),
}
_LEAVES: dict[str, _Rule] = {
    "newline": rules_inline.newline,
    "escape": rules_inline.escape,
    "backticks": rules_inline.backtick,
    "link": rules_inline.link,
    "image": rules_inline.image,
    "autolink": rules_inline.autolink,
    "html_inline": rules_inline.html_inline,
    "entity": rules_inline.entity,
}
_MARK_OF = {"code_inline": ARGUMENT, "autolink": ARGUMENT, "image": ARGUMENT, "hardbreak": BREAK}
_TEXT = ("text", "text_special", "softbreak")
_EMPHASIS = {"em": "em", "strong": "strong", "s": "del"}  # with the element of HTML for each
_ADDRESS = r"(?P<address>https?://[\w./?&=#%~+:-]++)"  # GitHub would not unescape it
# Reading back cannot vouch for these: they act beyond a picture's text, or only on GitHub.
_UNSAFE_SIGN = re.compile(rf"{_ADDRESS}|[\\`~]")
_SIGN = re.compile(_ADDRESS + r"|[\\`*_\[\]<>&~#|{$]|!$|^[-+=:!]|(?<=\d)[.)](?= |$)")
_LINE_BREAK_BEFORE = re.compile(r"[ \t]*+\n\s*+")
_HTML_TAG = re.compile(r"<[^<>]*+>")


class Parser:
    def __init__(self) -> None:
        options = {"inline_definitions": True, "store_labels": True, "maxNesting": 100}
        self._md = MarkdownIt("commonmark", options)
        self._md.enable(["table", "strikethrough"]).use(front_matter_plugin)
        self._md.use(footnote_plugin, inline=False, move_to_end=False)
        self._md.inline.ruler.before("newline", "verbatim", partial(_noting_its_end, _verbatim))
        for name, rule in _LEAVES.items():
            self._md.inline.ruler.at(name, partial(_noting_its_end, rule))
        self._definitions: dict[str, Any] = {}  # of links

    def blocks(self, text: str) -> list[Token]:
        self._md.block.parse(text, self._md, self._definitions, tokens := list[Token]())
        return tokens

    def inline(self, text: str) -> list[Token]:
        return self._md.inline.parse(text, self._md, self._definitions, [])


def _noting_its_end(rule: _Rule, state: StateInline, silent: bool) -> bool:
    count = len(state.tokens)
    if (is_found := rule(state, silent)) and len(state.tokens) > count:
        state.tokens[-1].meta["end"] = state.pos
    return is_found


def _verbatim(state: StateInline, silent: bool) -> bool:
    for mark, pattern in _VERBATIM.items():
        if found := pattern.match(state.src, state.pos, state.posMax):
            if not silent:
                token = state.push("verbatim", "", 0)
                token.markup, token.content = mark, found[0]
            state.pos = found.end()
            return True
    return False


@dataclass
class _Stretch:
    """Some text, and the markup before it."""

    token: Token
    markup_start: int
    start: int
    end: int
    text: str = ""
    new: str = ""


class _Spelling(NamedTuple):
    signs: re.Pattern[str]  # to escape
    has_html: bool  # for emphasis, since * and _ do not work beside every character


_PLAINEST_FIRST = [_Spelling(_UNSAFE_SIGN, False), _Spelling(_SIGN, False), _Spelling(_SIGN, True)]


@dataclass(frozen=True)
class Inline:
    parser: Parser
    splices: Splices
    offset: int  # of `source` in the file
    source: str
    is_one_line: bool  # a heading or a cell

    def pieces(self, place: str) -> Iterator[Piece]:
        stretches = self._stretches(self.source)
        for each in stretches:
            if "label" not in each.token.meta:  # or its definition has the title
                yield from left(str(each.token.attrs.get("title", "")), place, LINK_TITLE)
            if each.token.type == "image":
                yield from self._description(each, place)
            elif each.token.type != "autolink":
                yield from left(_shown(each.token), place, "code")
        if any(LETTER.search(each.text) for each in stretches):
            slots = [
                Slot(_mark(x.token), x.text, partial(setattr, x, "new"), _shown(x.token))
                for x in stretches
            ]
            opened = {n for n, each in enumerate(stretches) if each.token.nesting > 0}
            if isinstance(piece := passage_of(slots, place, opened), Passage):
                piece = piece._replace(put=partial(self._put, stretches, piece))
            yield piece

    def _description(self, image: _Stretch, place: str) -> Iterator[Piece]:
        text, start = image.token.content, self.offset + image.markup_start + len("![")
        if self._markup(image) in (f"![{text}]", f"![{text}][]"):
            return left(text, place, "the name of a picture's address")
        alt = replace(self, offset=start, source=text, is_one_line="\n" not in text)
        return alt.pieces(place)

    def _stretches(self, source: str) -> list[_Stretch]:
        stretches, tokens = [_Stretch(Token("", "", 0), 0, 0, 0)], iter(self.parser.inline(source))
        for token in tokens:
            if token.markup == "autolink":
                address, closing = next(tokens), next(tokens)
                token = Token("autolink", "", 0, content=address.content, meta=closing.meta)
            start = stretches[-1].end
            length = len(token.content if token.type == "text" else token.markup or "[")
            end = token.meta.get("end", start + length)
            if token.type in _TEXT:
                stretches[-1].text += token.content.replace("\n", " ") or " " * (end > start)
                stretches[-1].end = end
            else:
                stretches.append(_Stretch(token, start, end, end))
        return stretches

    def _markup(self, stretch: _Stretch) -> str:
        return self.source[stretch.markup_start : stretch.start]

    def _put(self, stretches: list[_Stretch], passage: Passage, translation: str) -> None:
        if translation == passage.text:
            return
        passage.put(translation)
        for each, following in pairwise(stretches):
            is_link = (each.token.type, following.token.type) == ("link_open", "link_close")
            if is_link and not each.new.strip():
                each.new = each.text  # or there would be nothing to click on
        for spelling in _PLAINEST_FIRST:
            changes, written = list(self._changes(stretches, spelling)), Splices(self.source)
            for change in changes:
                written.replace(*change)
            if self._says(written.applied(), stretches):
                break
        for start, end, text in changes:
            self.splices.replace(self.offset + start, self.offset + end, text)

    def _changes(
        self, stretches: list[_Stretch], spelling: _Spelling
    ) -> Iterator[tuple[int, int, str]]:
        link_start = 0
        for each in stretches:
            token, start, end = each.token, each.start, each.end
            if token.tag in _EMPHASIS and spelling.has_html:
                yield (
                    each.markup_start,
                    start,
                    f"<{'/' * (token.nesting < 0)}{_EMPHASIS[token.tag]}>",
                )
            elif token.type == "link_open":
                link_start = start
            elif token.type == "link_close" and self._markup(each) in ("]", "][]"):
                label = " ".join(self.source[link_start : each.markup_start].split())
                yield each.markup_start, start, f"][{label}]"  # its text named its address
            text = spelling.signs.sub(lambda x: x["address"] or f"\\{x[0]}", each.new)
            text = text if start else text.lstrip(" \t")  # or it would be code
            written = self.source[start:end]  # a line break at either end stays
            if text.startswith(" ") and (found := _LINE_BREAK_BEFORE.match(written)):
                start, text, written = start + found.end(), text[1:], written[found.end() :]
            if text.endswith(" ") and "\n" in written[(kept := len(written.rstrip())) :]:
                end, text = start + kept, text[:-1]
            yield start, end, text

    def _says(self, source: str, stretches: list[_Stretch]) -> bool:
        """Whether it has the same markup as they have, and their new text between."""
        blocks = self.parser.blocks("# " * self.is_one_line + source)
        is_block = len(blocks) == 3 and blocks[1].content.split() == source.split()
        if not is_block or (self.is_one_line and re.search(r"(?<!\\)\|", source)):
            return False
        found = [(x.token.type, x.text.split()) for x in self._stretches(source)]
        return found == [(x.token.type, x.new.split()) for x in stretches]


def _mark(token: Token) -> str:
    return token.markup if token.type == "verbatim" else _MARK_OF.get(token.type, TAG)


def _shown(token: Token) -> str:
    if _mark(token) != ARGUMENT or token.type == "image":
        return ""
    return _HTML_TAG.sub("", token.content) if token.type == "verbatim" else token.content
