"""Drops the segments that a function of the user's rejects."""

import runpy
from collections.abc import Sequence
from pathlib import Path

from teachback.config.base import Settings
from teachback.corpus.normalisation import for_training
from teachback.corpus.readers.segments import Segments
from teachback.errors import UserError

REJECTED = "rejected by its filter"


class UserFunction(Settings):
    folder: Path  # holds the workspace's copy of its file
    name: str

    def applied(self, segments: Segments, languages: Sequence[str]) -> Segments:
        """It is given each segment's normalised text, by language, and says whether to keep it."""
        (file,) = self.folder.iterdir()
        try:
            keeps = runpy.run_path(str(file)).get(self.name)
        except Exception as error:
            raise UserError(f"{file.name} cannot be loaded: {error!r}") from None
        if not callable(keeps):
            raise UserError(f"{file.name} has no function {self.name}")
        for segment in segments:
            texts = dict(zip(languages, map(for_training, segment.texts), strict=False))
            try:
                is_rejected = not segment.fault and not keeps(texts)
            except Exception as error:
                raise UserError(f"{self.name} raised {error!r} at {segment.place}") from None
            yield segment._replace(fault=REJECTED) if is_rejected else segment
