"""Takes a vocabulary from an earlier run, in place of learning one."""

import shutil
from pathlib import Path

from teachback.config.base import added
from teachback.corpus.extended_vocabulary import extended
from teachback.corpus.vocabulary import Vocabulary, language_piece, source_piece
from teachback.errors import UserError
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role

_REMEDY = "remove vocabulary.frozen_from; `init` then carries embeddings over piece by piece"


class FrozenVocabulary(Result, frozen=True):
    size: int


class FreezeVocabulary(Job):
    kind = Kind("frozen_vocab", Role.DATA, version=1)

    earlier: Input[Path]  # every vocabulary of that run
    languages: list[str]
    source_tags: list[str] = added([])
    out: Output[Path]

    def run(self, context: Context) -> FrozenVocabulary:
        if not (file := self.earlier / self.out.name).is_file():
            raise UserError(f"the earlier run has no {self.out.stem} vocabulary; {_REMEDY}")
        vocabulary = Vocabulary(file)
        if new := [each for each in self.languages if language_piece(each) not in vocabulary.ids]:
            raise UserError(f"the earlier vocabulary has no tag for {', '.join(new)}; {_REMEDY}")
        tags = map(source_piece, self.source_tags)
        vocabulary = extended(vocabulary, tags, [], context.scratch / self.out.name)
        shutil.copyfile(vocabulary.path, self.out)
        return FrozenVocabulary(size=len(vocabulary))
