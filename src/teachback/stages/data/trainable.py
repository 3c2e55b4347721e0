"""Makes a pretrained model something that our trainer can start from."""

import shutil
from itertools import chain
from pathlib import Path

from teachback.corpus.folder import read_column
from teachback.corpus.samples import sample_languages
from teachback.corpus.vocabulary import BT_PIECE, language_piece, tag_pieces
from teachback.errors import UserError, needing_extra
from teachback.stages.job import Context, Input, Job, Kind, Model, Output, Result, Role, SystemPath
from teachback.translation.manifest import (
    VOCABULARY,
    WEIGHTS,
    ModelManifest,
    PretrainedManifest,
    read_manifest,
)


class Trimmed(Result, frozen=True):
    size: int
    original_size: int
    new_characters: str


class MakeTrainable(Job):
    """It writes weights and a vocabulary, and no decoder: `converted` does the translating."""

    kind = Kind(
        "trainable",
        Role.DATA,
        version=2,
        change="text keeps its spelling, and new pieces start from equivalents",
    )

    name: str  # under `pretrained`
    converted: Input[SystemPath]
    files: Input[Path | None]  # unless it is on the hub
    languages: dict[str, str]
    unpickle: bool
    text: Input[dict[str, list[Path]]]
    size: int
    lines_per_language: int
    source_tags: list[str]
    seed: int
    out: Output[Model[Path]]
    out_vocabulary: Output[Path]

    @property
    def pieces_wanted(self) -> int:
        return self.size

    def run(self, context: Context) -> Trimmed:
        try:
            with needing_extra("pretrained"):
                result = self._write()
        except UserError as error:
            raise UserError(f"pretrained.{self.name}: {error}") from None
        context.events.note(self.summary(result))
        return result

    def summary(self, result: Trimmed) -> str:
        new = f", with {len(result.new_characters)} new characters" if result.new_characters else ""
        return f"{result.size:,} pieces in place of {result.original_size:,}{new}"

    def _write(self) -> Trimmed:
        from teachback.pretrained.architecture import architecture_of
        from teachback.pretrained.converter import converted_pieces
        from teachback.pretrained.hub import Snapshot, download
        from teachback.pretrained.model_files import read_settings
        from teachback.pretrained.prompts import Model
        from teachback.pretrained.sentencepiece_model import normaliser_of
        from teachback.pretrained.trimmed_vocabulary import trim_vocabulary
        from teachback.pretrained.weights import import_weights, starting_rows
        from teachback.training.checkpoints import save_tensors

        converted = read_manifest(self.converted)
        assert isinstance(converted, PretrainedManifest)
        snapshot = (
            Snapshot(self.files)
            if self.files
            else download(converted.hub or "", converted.revision, self.unpickle)
        )
        settings, their_pieces = read_settings(snapshot.folder), converted_pieces(self.converted)
        shape, model = architecture_of(settings), Model(settings, their_pieces, self.languages)
        tags = tag_pieces(self.text, self.source_tags)
        their_tags = {tag: tag for tag in tags} | {BT_PIECE: model.back_translation_tag or BT_PIECE}
        their_tags |= {language_piece(each): model.tag(each) for each in self.text}
        if not (original := self.converted / VOCABULARY).exists():
            raise UserError("it has no sentencepiece.bpe.model; add the one from its publisher")

        lines = (x for _, x in sample_languages(self.text, self.lines_per_language, self.seed))
        every_line = (y for x in self.text for each in self.text[x] for y in read_column(each, x))
        characters = set(chain.from_iterable(every_line))
        pieces = trim_vocabulary(
            original, lines, characters, self.size, tags, self.out_vocabulary
        ).pieces
        rows = starting_rows(pieces, their_pieces, their_tags, normaliser_of(original))
        self.out.mkdir()
        save_tensors(import_weights(snapshot, self.unpickle, rows), self.out / WEIGHTS)
        shutil.copyfile(self.out_vocabulary, self.out / VOCABULARY)
        ModelManifest(
            directions=converted.directions,
            max_sentence_tokens=converted.max_sentence_tokens,
            architecture=shape,
            language_tags=True,
            tags_each_side=True,
        ).write(self.out)
        new = {piece for piece in pieces if len(piece) == 1}.difference(their_pieces)
        return Trimmed(
            size=len(pieces), original_size=len(their_pieces), new_characters="".join(sorted(new))
        )
