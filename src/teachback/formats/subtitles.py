"""SRT and WebVTT. Only the text of a cue changes.

Subtitle libraries write a file anew, and so renumber its cues or drop their settings.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

import regex

from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Passage, Piece, Splices, left

_Line = re.Match[str]

_LINE = re.compile(r"([^\r\n]*)(\r{0,2}\n|\r|\Z)")
_TIME, _FRACTION = r"(?:\d++:){1,2}\d++", r"[.,:]\d++"
# Editors mangle the arrow. Without one, only the fractions tell a timing from opening hours.
_TIMING = re.compile(
    rf"\s*+({_TIME}(?:{_FRACTION})?)\s*+[-–—]++\s*+>|\s*+({_TIME}[.,]\d++)\W++{_TIME}[.,]\d"
)
_NOT_SHOWN = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_TAG = r"<[^<>]*+>|\{[^{}]*+\}"
_LABEL = r"(?:\p{Lu}[^\s:]*+|\p{Lo}[^\s:]*+)(?: [^\s:\p{Ll}][^\s:]*+){0,3}(?::(?!\d|//)|：)"
_NEW_SPEAKER = regex.compile(rf"<v[ .]|(?:{_TAG})*+(?:[-–—♪\[(]|>>|&gt;&gt;|{_LABEL})")
_NOT_SPOKEN = regex.compile(rf"{_TAG}|^(?:{_TAG})*+(?:[-–—]|>>|&gt;&gt;) *+")
_WORD = re.compile(rf"(?:{_TAG}|[^ ])++")


def read_subtitles(original: Original) -> Contents:
    splices = Splices(text := original.text())
    is_webvtt, lines = text.lstrip().startswith("WEBVTT"), list(_LINE.finditer(text))
    if text.strip() and not (is_webvtt or any(_TIMING.match(line[1]) for line in lines)):
        raise original.damaged("it has no cue")
    pieces = list(_pieces(lines, is_webvtt, splices))
    return Contents(pieces, lambda: original.encoded(splices.applied()))


def _pieces(lines: list[_Line], is_webvtt: bool, splices: Splices) -> Iterator[Piece]:
    """An empty line ends a cue of WebVTT. Players of SRT show all up to the next cue."""
    speeches: list[tuple[str, list[_Line]]] = []  # what one speaker says in one cue, and its time
    time, is_shown, may_go_on = None, True, False
    texts = ["", *(line[1] for line in lines), ""]
    for number, line in enumerate(lines, 1):
        before, text, after = texts[number - 1 : number + 2]
        is_id = _TIMING.match(after) and (text.strip().isdigit() or (is_webvtt and not time))
        if timing := _TIMING.match(text):
            time, may_go_on = timing[1] or timing[2], False
        elif is_id or not text.strip():
            time, may_go_on = None if is_webvtt and not text else time, False
        elif time:
            if not may_go_on or _NEW_SPEAKER.match(text.lstrip()):
                speeches.append((time, []))
            speeches[-1][1].append(line)
            may_go_on = True
        else:
            is_shown = is_shown if before else not (is_webvtt and _NOT_SHOWN.match(text))
            yield from left(text if is_shown else "", f"line {number}", "in no cue")
    yield from (_speech(time, own, splices) for time, own in speeches)


def _speech(time: str, lines: list[_Line], splices: Splices) -> Passage:
    text = " ".join(line[1].strip() for line in lines)

    def put(translation: str) -> None:
        if translation != text:
            wrapped = _wrapped(re.sub("(?<!-)--++>", "->", translation), len(lines))  # not a timing
            splices.replace(lines[0].start(), lines[-1].end(1), lines[0][2].join(wrapped))

    return Passage(text, f"cue at {time}", put, shown=_NOT_SPOKEN.sub("", text))


def _wrapped(text: str, count: int) -> list[str]:
    """In up to `count` lines of about the same length."""
    words = _WORD.findall(text)
    lines: list[list[str]] = [[] for _ in range(count)]
    for word, end in zip(words, accumulate(len(each) + 1 for each in words), strict=True):
        middle = end - (len(word) + 1) / 2
        lines[int(middle * count / (len(text) + 1))].append(word)
    return [" ".join(line) for line in lines if line]
