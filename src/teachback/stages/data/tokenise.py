"""Filters a corpus and splits it into subwords, once for all the models that learn from it."""

from pathlib import Path

from teachback.corpus.training_text import record_training_text
from teachback.corpus.vocabulary import Vocabulary
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role
from teachback.training.data.tokenising import Corpus, Tokeniser


class Tokenised(Result, frozen=True):
    read: int
    kept: int


class Tokenise(Job):
    kind = Kind("tokenise", Role.DATA, version=1)

    text: Input[Corpus]
    vocabulary: Input[Path]
    max_sentence_tokens: int
    learn_placeholders: bool
    out: Output[Path]

    def run(self, context: Context) -> Tokenised:
        limit, cores = self.max_sentence_tokens, context.runtime.cores
        tokeniser = Tokeniser(Vocabulary(self.vocabulary), limit, self.learn_placeholders, cores)
        counts = [each.counts for each in tokeniser.write(self.text, self.out)]
        record_training_text(self.out, self.text.folders, parents=[])
        return Tokenised(read=sum(x.read for x in counts), kept=sum(x.kept for x in counts))
