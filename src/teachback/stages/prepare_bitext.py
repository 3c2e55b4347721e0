"""Normalises, filters and deduplicates a pair's training text."""

from teachback.config.languages import Pair
from teachback.corpus import filters
from teachback.errors import UserError
from teachback.stages.job import Context, Facts
from teachback.stages.preparing import PreparingJob


class PrepareBitext(PreparingJob):
    pair: Pair
    max_length_ratio: float

    def run(self, context: Context) -> Facts:
        ratio = filters.length_ratio(self.max_length_ratio)
        funnel = self.prepare(self.pair.languages, ratio, context)
        if not funnel.kept:
            raise UserError(
                f"data.pairs.{self.pair}.train: {funnel}; check that its sides are aligned and "
                "that it is not the dev or test set, or loosen `filters`"
            )
        return funnel.counts()
