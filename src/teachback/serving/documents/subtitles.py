"""SRT and WebVTT. Only the text of a cue changes: every other line is copied as it is.

Subtitle libraries write a file anew, and so renumber its cues or drop their settings.
"""

import re
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from teachback.serving.documents.document import Document, Passage

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*{_TIME}")
_NEW_SPEAKER = re.compile(r"(?:<[^<>]*>|\{[^{}]*\})*(?:[-–—♪]|>>|&gt;&gt;)|<v[ .]")
_SPACE_OUTSIDE_TAGS = re.compile(r" (?![^<>]*>)")


@dataclass
class _Speech:
    """What one speaker says in one cue."""

    time: str
    rows: list[int]  # of the file


def translate_subtitles(document: Document, out: Path) -> None:
    text = document.read_text()
    ending = next((each for each in ("\r\n", "\n") if each in text), "\r")
    lines = re.split(r"\r*\n|\r", text)
    speeches = _speeches(lines)
    if not speeches and text.strip() and not text.startswith("WEBVTT"):
        raise document.damaged("it has no cue")
    passages = [
        Passage(" ".join(lines[row].strip() for row in each.rows), f"cue at {each.time}")
        for each in speeches
    ]
    written = [[line] for line in lines]
    for speech, translation in zip(speeches, document.translate(passages), strict=True):
        for row in speech.rows:
            written[row] = []
        # An arrow would make the line a timing.
        written[speech.rows[0]] = _wrapped(translation.replace("-->", "->"), len(speech.rows))
    document.write_text(ending.join(line for each in written for line in each), out)


def _speeches(lines: list[str]) -> list[_Speech]:
    speeches: list[_Speech] = []
    time, is_first = None, False
    for row, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if timing := _TIMING.match(line):
            time, is_first = timing[1], True
        elif not line.strip() or (line.strip().isdigit() and _TIMING.match(following)):
            time = None
        elif time:
            if is_first or _NEW_SPEAKER.match(line.lstrip()):
                speeches.append(_Speech(time, []))
            speeches[-1].rows.append(row)
            is_first = False
    return speeches


def _wrapped(text: str, count: int) -> list[str]:
    """In up to `count` lines of about the same length."""
    words = _SPACE_OUTSIDE_TAGS.split(text)
    lines: list[list[str]] = [[] for _ in range(count)]
    for word, end in zip(words, accumulate(len(each) + 1 for each in words), strict=True):
        middle = end - (len(word) + 1) / 2
        lines[int(middle * count / (len(text) + 1))].append(word)
    return [" ".join(line) for line in lines if line]
