"""What the tasks on one language's text share."""

from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import Vocabulary

S = TypeVar("S")


@dataclass(frozen=True)
class MonolingualTask(Generic[S]):
    task: ClassVar[str]
    language: str
    text: TokenFile
    vocabulary: Vocabulary
    settings: S
    tags_target: bool = False

    @property
    def name(self) -> str:
        return f"{self.task}/{self.language}"

    def __len__(self) -> int:
        return len(self.text)
