"""Finds the translation in a reply, and tells whether it is fit to learn from."""

import json
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex

from teachback.corpus.filters.machine_output import unfit_output
from teachback.corpus.language_id.identifiers import Cld2, FastText, train_fasttext, wrong_language
from teachback.corpus.normalisation import matching_key, normalise
from teachback.corpus.scripts import has_words
from teachback.pretrained.llm.client import Reply
from teachback.pretrained.llm.prompt import Question

_JUDGE, _CLD2_LABELS = "languages.bin", "cld2-labels.json"  # in the system's folder
_WORDS_TO_JUDGE = 4  # a shorter line may be a name, and identifiers guess at it
_RAREST_LABEL = 0.002  # of a language's genuine lines

# A chat template may have written the opening tag itself, and a cut reply has no closing one.
_REASONING = regex.compile(r"(?s)\A.*</think(?:ing)?>|\A\s*<think(?:ing)?>.*")
_QUOTE = r"\"\p{Pi}\p{Pf}„「」"
_QUOTED = regex.compile(rf"[{_QUOTE}]([^{_QUOTE}]+)[{_QUOTE}]")
# A reply chats if it has one of these, and its source has nothing to account for it.
_CHAT = [
    (regex.compile(in_reply), regex.compile(in_source))
    for in_reply, in_source in [
        (r"\A[^:：]{1,80}(?:: |：|:\Z)", rf"[:：;፦፥{_QUOTE}—–]| - "),  # Here it is: …
        (r"[(（\[][^)）\]]*\p{L}", r"[(（\[—–]| - "),  # … (literally, …)
        (r"\*\*|`|</?\w+>|\A#|\A\{", r"[*`<#{]"),
    ]
]
# The instruction is in English, so the model's own remarks are too.
_REMARK = regex.compile(
    r"(?i)\bas an AI\b|\b(?:this|that|it|which) translates (?:to|as)\b|\bhope (?:this|that) helps"
    r"|\b(?:can['’]?t|cannot|unable to) (?:translate|(?:help|assist)(?: you)? with (?:this|that))"
    r"|\bhere(?: is|['’]s) (?:the|a|my|your) (?:\w+ )?translation\b|\blet me know if you\b"
    r"|\bthe translation (?:of .+ )?(?:is|would be)\b|[.!?] (?:note|explanation):"
)


def answer_in(reply: Reply, line: str) -> str:
    """Without the reasoning before it, or quotation marks around it that the line lacks."""
    text = (
        reply.text if "think" in line and "<" in line else _REASONING.sub("", reply.text)
    ).strip()
    quoted = None if regex.search(f"[{_QUOTE}]", line) else _QUOTED.fullmatch(text)
    return quoted[1] if quoted else text


def learn_languages(text: Iterable[tuple[str, str]], system: Path, scratch: Path) -> None:
    """fastText tells the workspace's languages apart, and CLD2 knows the world's large ones.

    CLD2 may not know ours, so it is only asked whether a reply looks as the genuine lines do.
    """
    random.Random(0).shuffle(examples := list(text))
    train_fasttext(examples, system / _JUDGE, scratch)
    identify, lines = Cld2().identify, Counter(language for language, _ in examples)
    labels: dict[str, list[str]] = {language: [] for language in sorted(lines)}
    for (language, label), count in sorted(Counter((x, identify(y)) for x, y in examples).items()):
        if count >= _RAREST_LABEL * lines[language]:
            labels[language].append(label)
    (system / _CLD2_LABELS).write_text(json.dumps(labels), encoding="utf-8")


class ReplyFilter:
    def __init__(self, system: Path, language: str) -> None:
        labels = json.loads((system / _CLD2_LABELS).read_bytes())[language]
        self._by_language = [
            wrong_language(FastText(system / _JUDGE), 0, [language], _WORDS_TO_JUDGE),
            wrong_language(Cld2(), 0, [*labels, language, "un"], _WORDS_TO_JUDGE),
        ]

    def fault(self, question: Question, reply: Reply) -> str | None:
        if reply.ending != "whole":
            return reply.ending
        line, answer = question.line, answer_in(reply, question.line)
        if len(answer.splitlines()) > 1 or _chats(line, answer := normalise(answer)):
            return "chat"
        source, key = matching_key(line), matching_key(answer)
        is_quoted = source in key and has_words(line, _WORDS_TO_JUDGE)
        if any(map(str.isalpha, source)) and (key == source or is_quoted):
            return "copy of the source"
        if key and any(key == matching_key(target) for _, target in question.examples):
            return "copy of an example"
        if any(find_fault((answer,)) for find_fault in self._by_language):
            return "other language"
        return unfit_output((line, answer))


def _chats(line: str, answer: str) -> bool:
    is_added = (x.search(answer) and not y.search(line) for x, y in _CHAT)
    return any(is_added) or bool(_REMARK.search(answer))
