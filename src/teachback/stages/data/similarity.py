"""Scores each pair of one source. It knows no threshold, so a new one embeds nothing again."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from teachback.corpus.filters.cleaner import Account
from teachback.corpus.filters.similarity import SCORE
from teachback.corpus.normalisation import for_training
from teachback.corpus.readers.segments import Segment
from teachback.corpus.samples import batched
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError, needing_extra
from teachback.evaluation.report.similarity import BIN_WIDTH, Bin
from teachback.files import replacing
from teachback.stages.data.hub_job import Fetched, HubJob
from teachback.stages.job import Context, Input, Kind, Output, Role

_SEGMENTS_AT_ONCE = 1000


class Similarities(Fetched, frozen=True):
    not_metrics = ("bins",)

    pairs: int
    bins: list[Bin]


class ScoreSimilarity(HubJob):
    kind = Kind("similarity", Role.DATA, version=2, change="it scores slipped bitext as repaired")
    resumes = True

    source: Input[RawSource]
    out: Output[Path]

    def run(self, context: Context) -> Similarities:
        with needing_extra("similarity"):
            from teachback.pretrained.hub import Snapshot, download_encoder
            from teachback.pretrained.sentence_encoder import SentenceEncoder

        try:
            revision = self.pinned_revision(context)
            snapshot = (
                Snapshot(self.files) if self.files else download_encoder(self.hub or "", revision)
            )
            encoder = SentenceEncoder(snapshot.folder, context.runtime)
        except UserError as error:
            raise UserError(f"filters.similarity.model: {error}") from None

        def scores_of(batch: list[Segment]) -> Iterator[float]:
            pairs = [tuple(map(for_training, each.texts)) for each in batch if not each.fault]
            found = iter(encoder.similarities(pairs))
            return (math.nan if each.fault else next(found) for each in batch)

        accounts: dict[int, Account] = defaultdict(Account)  # which keep a sample of each bin
        batches = batched(self.source.read(context.scratch), _SEGMENTS_AT_ONCE)
        with self.out.open("wb") as out, context.events.progress(0, "pairs") as advance:
            for number, batch in enumerate(batches):
                if not (saved := context.resume / str(number)).exists():
                    with replacing(saved) as partial:
                        np.fromiter(scores_of(batch), SCORE).tofile(partial)
                out.write((scores := np.fromfile(saved, SCORE)).tobytes())
                for segment, score in zip(batch, scores.tolist(), strict=True):
                    if not segment.fault:
                        accounts[Bin.number_for(score)].drop(segment, "")
                advance(len(batch))
        bins = [
            Bin(
                start=round(number * BIN_WIDTH, 2), pairs=each.read, examples=each.examples[""][-3:]
            )
            for number, each in sorted(accounts.items())
        ]
        return Similarities(revision=snapshot.commit, pairs=sum(x.pairs for x in bins), bins=bins)

    def summary(self, result: Similarities) -> str:
        return f"scored by {self.hub} at {result.revision}" if self.hub else "scored for similarity"
