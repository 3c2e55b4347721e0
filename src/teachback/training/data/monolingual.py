"""What the tasks on one language's text share."""

from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import Vocabulary
from teachback.training.data.examples import Indices

S = TypeVar("S")


@dataclass(frozen=True)
class MonolingualTask(Generic[S]):
    task: ClassVar[str]
    is_noised: ClassVar[bool] = True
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

    def sizes(self, indices: Indices) -> Indices:
        return self.text.lengths(indices) + 2  # the language's tag, and </s>
