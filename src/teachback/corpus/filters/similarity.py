"""Drops the pairs whose sides do not mean the same, by scores that were stored beforehand."""

from pathlib import Path

import numpy as np

from teachback.config.base import Settings
from teachback.corpus.readers.segments import Segments

DISSIMILAR = "different meanings"
SCORE = np.dtype("<f4")  # a file has one for each segment, and NaN where it could not be read


class SimilarityFilter(Settings):
    scores: Path
    threshold: float

    def applied(self, segments: Segments) -> Segments:
        for segment, score in zip(segments, np.memmap(self.scores, SCORE, "r"), strict=False):
            is_dropped = score < self.threshold and not segment.is_reviewed
            yield segment._replace(fault=DISSIMILAR) if is_dropped else segment
