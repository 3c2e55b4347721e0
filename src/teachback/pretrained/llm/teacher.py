"""Translates through the API, and never asks for a reply that is stored."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Runtime
from teachback.corpus.filters.funnel import Funnel
from teachback.corpus.folder import read_lines, read_rows, write_lines
from teachback.corpus.normalisation import normalise
from teachback.corpus.samples import batched
from teachback.errors import Stopped
from teachback.files import replacing
from teachback.pretrained.llm.client import ChatClient, Reply, Request
from teachback.pretrained.llm.faults import ReplyFilter, answer_in
from teachback.pretrained.llm.prompt import Question, SimilarPairs
from teachback.pretrained.llm.reply_store import ReplyStore, request_key
from teachback.translation.approved_text import GLOSSARY, read_pairs
from teachback.translation.manifest import EXAMPLES, LlmManifest, read_manifest
from teachback.translation.text.glossary import Glossary

REPLIES = "replies.jsonl"  # in a stage's output

_LINES_A_TURN = 200


@dataclass(frozen=True)
class Answer:
    text: str  # on one line
    fault: str | None  # why it is unfit to learn from

    @property
    def if_fit(self) -> str:
        return "" if self.fault else self.text


@dataclass
class Exchanges:
    """What one stage has asked and been told.

    The workspace's store does not reach a pod's successor, so `resume` gets a copy of each turn.
    """

    store: ReplyStore
    resume: Path
    funnel: Funnel = field(default_factory=Funnel)
    tokens: int = 0
    models: set[str] = field(default_factory=set)
    _turns: list[Path] = field(default_factory=list)

    def restore(self) -> None:
        with self.store:
            for turn in self.resume.glob("*.jsonl"):
                entries = map(json.loads, read_lines(turn))
                self.store.add({each["key"]: Reply(**each["reply"]) for each in entries})

    def add(self, turn: Sequence[tuple[str, Request, Reply, str | None]]) -> None:
        entries = (
            {"key": key, "request": request, "reply": asdict(reply), "dropped": fault}
            for key, request, reply, fault in turn
        )
        self._turns.append(self.resume / f"{len(self._turns)}.jsonl")
        with replacing(self._turns[-1]) as partial:
            write_lines(partial, (json.dumps(each, ensure_ascii=False) for each in entries))
        for *_, reply, fault in turn:
            self.funnel += Funnel(0, Counter([fault])) if fault else Funnel(1)
            self.tokens += reply.tokens
            self.models.add(reply.model)

    def write(self, folder: Path) -> None:
        write_lines(folder / REPLIES, (line for turn in self._turns for line in read_lines(turn)))


class LlmTeacher:
    def __init__(
        self, system: Path, direction: Direction, exchanges: Exchanges, runtime: Runtime
    ) -> None:
        manifest = read_manifest(system)
        assert isinstance(manifest, LlmManifest)
        self._settings, self._instruction = manifest.settings, manifest.instructions[direction]
        self._exchanges, self._runtime = exchanges, runtime
        self._client = ChatClient(self._settings)
        self._filter = ReplyFilter(system, direction.target)
        self._glossary = Glossary(read_pairs(system / GLOSSARY, direction), direction)
        examples = system / EXAMPLES / str(direction)
        pairs = list(read_rows(examples, direction.languages)) if self._settings.examples else []
        self._pairs = SimilarPairs(pairs) if pairs else None

    def answers(self, lines: Iterable[str]) -> Iterator[Answer]:
        """One for each line, in order. A blank line stays blank."""
        for batch in batched(map(normalise, lines), _LINES_A_TURN):
            found = self._turn([self._question(line) for line in dict.fromkeys(batch) if line])
            yield from (found[line] if line else Answer("", None) for line in batch)

    def fit(self, lines: Sequence[str]) -> list[str]:
        """Blank where the reply is unfit."""
        return [each.if_fit for each in self.answers(lines)]

    def _question(self, line: str) -> Question:
        examples = self._pairs.nearest(line, self._settings.examples) if self._pairs else []
        terms = dict.fromkeys(x.term for x in self._glossary.find(line) if not x.is_doubtful)
        return Question(self._instruction, examples, line, list(terms))

    def _turn(self, questions: Sequence[Question]) -> Mapping[str, Answer]:
        shared = self._settings.request
        requests = [shared | {"messages": each.messages} for each in questions]
        keys = [request_key(self._settings.api, each) for each in requests]
        # The pool closes first, so that the replies which are on their way are stored.
        with self._exchanges.store, ThreadPoolExecutor(self._runtime.api_requests_at_once) as pool:
            replies = list(pool.map(self._reply, keys, requests))
        faults = list(map(self._filter.fault, questions, replies))
        self._exchanges.add(list(zip(keys, requests, replies, faults, strict=True)))
        return {
            each.line: Answer(normalise(answer_in(reply, each.line)), fault)
            for each, reply, fault in zip(questions, replies, faults, strict=True)
        }

    def _reply(self, key: str, request: Request) -> Reply:
        store, limit = self._exchanges.store, self._runtime.api_token_limit
        if stored := store.get(key):
            return stored
        if limit is not None and store.tokens >= limit:
            raise Stopped(
                f"{store.tokens:,} tokens are spent, and runtime.api_token_limit is {limit:,}. "
                "Raise it and run again: the replies so far are kept"
            )
        store.add({key: (reply := self._client.send(request))})
        return reply
