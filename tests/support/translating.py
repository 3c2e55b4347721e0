"""Translators for the tests of what surrounds a model: a real one of 0.1.0, and a scripted one."""

import re
import tarfile
from pathlib import Path

from support import toy
from support.models import EN_HA
from teachback.translation.text.translator import TextTranslator
from teachback.translation.translator import Hypothesis

HAUSA = dict(zip(toy.WORDS["en"], toy.WORDS["ha"], strict=True))


def old_export(folder):
    """It translates toy sentences between en and ha, and has never seen a stand-in or a capital."""
    with tarfile.open(Path(__file__).parents[1] / "releases/0.1.0.tar.xz") as archive:
        members = [each for each in archive if each.name.startswith("export")]
        archive.extractall(folder, members, filter="data")
    return folder / "export"


class Dictionary:
    """Word for word, copying the rest, as a model that has learnt stand-ins does. `then` errs."""

    directions = (EN_HA,)
    takes_terms = False

    def __init__(self, then=str):
        self.then, self.shown = then, []

    def n_best(self, lines, direction, count):
        self.shown += lines
        texts = (re.sub(r"\w+", lambda word: self._word(word[0]), line) for line in lines)
        return [[Hypothesis(self.then(text), -1 / (1 + len(text)))] for text in texts]

    def ranks(self, text):
        """It knows ASCII and two full stops, with a piece for each word, and for BBC and Kano."""
        if text in (*HAUSA, "BBC", "Kano"):
            return [1]
        return [2 if each.isascii() or each in "।。" else None for each in text]

    def _word(self, word):
        found = HAUSA.get(word.lower(), word)
        return found.capitalize() if word.istitle() else found


def scripted(then=str, **options):
    return TextTranslator(Dictionary(then), **options)


def losing_stand_ins(text):
    return re.sub(r" ?\[\d+\]", "", text).strip()
