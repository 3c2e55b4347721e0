"""The stages that tokenise a model's corpora ahead of its training."""

from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Training
from teachback.config.schema import Config
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.data_steps import PreparedData
from teachback.pipeline.recipe.decode_steps import Shards
from teachback.stages.data.tokenise import Tokenise
from teachback.training.data.tokenising import Corpus


@dataclass(frozen=True)
class TokenSteps:
    """Each method returns what a model with this vocabulary and training reads for a corpus.

    Without `vocabulary.tokenise_once` that is the text itself.
    """

    graph: Graph
    config: Config
    data: PreparedData
    vocabulary: Path
    training: Training

    def bitext(self, direction: Direction) -> Path:
        text = self.data.bitext_of(direction)
        (folder,) = self._tokenised(text.name, Corpus.bitext(text, direction))
        return folder

    def monolingual(self, language: str) -> list[Path]:
        return self._tokenised(language, Corpus.monolingual(self.data.text[language], language))

    def back_translated(self, direction: Direction, shards: Shards, number: int) -> Shards:
        corpus = Corpus(kind="back-translated", folders=shards)
        return self._tokenised(f"bt{number}-{direction}", corpus)

    def distilled(self, direction: Direction, shards: Shards) -> Shards:
        return self._tokenised(f"kd-{direction}", Corpus(kind="distilled", folders=shards))

    def _tokenised(self, name: str, corpus: Corpus) -> list[Path]:
        if not self.config.vocabulary.tokenise_once or not corpus.folders:
            return corpus.folders
        name = "-".join([self.vocabulary.stem, name, *self._own_settings()])
        job = Tokenise(
            text=corpus,
            vocabulary=self.vocabulary,
            max_sentence_tokens=self.training.max_sentence_tokens,
            learn_placeholders=self.training.learn_placeholders,
            out=layout.TOKENS / name,
        )
        if (stage := f"tokenise-{name}") not in self.graph.stages:
            self.graph.add(stage, job)
        return [job.out]

    def _own_settings(self) -> list[str]:
        """A step that overrides how text is read cannot share the others' tokens."""
        ours, shared, words = self.training, self.config.training, []
        if ours.max_sentence_tokens != shared.max_sentence_tokens:
            words.append(f"max{ours.max_sentence_tokens}")
        if ours.learn_placeholders != shared.learn_placeholders:
            words.append("placeholders" if ours.learn_placeholders else "plain")
        return words
