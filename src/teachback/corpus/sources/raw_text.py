"""A source as stages know it: the ingested copies of its files, and how to read them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.base import Settings, added
from teachback.config.sources import Limits, Reading
from teachback.corpus.alignment.bitext import read_scored_bitext, read_training_bitext
from teachback.corpus.alignment.repair import Move
from teachback.corpus.alignment.slips import with_alignment_checked
from teachback.corpus.filters.similarity import SimilarityFilter
from teachback.corpus.filters.swapped_sides import with_sides_checked
from teachback.corpus.filters.user_function import UserFunction
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segment
from teachback.corpus.readers.sources import SourceSide, read_source
from teachback.errors import UserError


class RawFiles(Settings):
    folder: Path
    languages: list[str]
    reading: Reading = Reading()

    def paths(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def documents(self, show_folder: bool, limits: Limits) -> list[Document]:
        root = self.folder.parent if show_folder else self.folder
        return [Document(path, path.relative_to(root).as_posix(), limits) for path in self.paths()]


class RawSource(Settings):
    name: str  # its key in params.yaml
    files: list[RawFiles]
    limits: Limits
    check_sides: bool
    aligns: bool = added(False)  # only bitext to train on may be changed
    similarity: SimilarityFilter | None = added(None)
    function: UserFunction | None = added(None)
    most_segments: int | None = added(None)  # for a smoke test

    @property
    def languages(self) -> list[str]:
        return [language for files in self.files for language in files.languages]

    def read(
        self,
        scratch: Path,
        note: Callable[[str], None] = lambda _: None,
        beside: Sequence[RawFiles] = (),
        moved: Callable[[Move], None] = lambda _: None,
    ) -> Iterator[Segment]:
        """`beside` are more line-aligned files, whose texts follow the source's own."""
        try:
            with TemporaryDirectory(dir=scratch) as own_scratch:
                every = [*self.files, *beside]
                sides = self._sides(every, Path(own_scratch), note)
                is_scored_bitext = len(self.languages) > 1 and not self.aligns
                if self.aligns:
                    segments = read_training_bitext(sides, moved)
                else:
                    segments = (read_scored_bitext if is_scored_bitext else read_source)(sides)
                if self.most_segments:
                    segments = islice(segments, self.most_segments)
                if self.similarity:
                    segments = self.similarity.applied(segments)
                if self.function:
                    segments = self.function.applied(segments, self.languages)
                if self.check_sides:
                    segments = with_sides_checked(segments, self.languages)
                if is_scored_bitext and all(files.reading.check_alignment for files in every):
                    segments = with_alignment_checked(segments, note)
                yield from segments
        except UserError as error:
            raise UserError(f"{self.name}: {error}") from None

    def _sides(
        self, sides: list[RawFiles], scratch: Path, note: Callable[[str], None]
    ) -> list[SourceSide]:
        # The folder, named for the language, tells en/train.txt from ha/train.txt.
        first_names = {files.folder: files.paths()[0].name for files in sides}
        show_folder = len(set(first_names.values())) < len(first_names)
        return [
            SourceSide(
                files.documents(show_folder, self.limits),
                Request(tuple(files.languages), files.reading, scratch, note),
            )
            for files in sides
        ]
