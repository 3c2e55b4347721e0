"""Finds, for the reports, each source's similarity scores and the threshold that cut them."""

from collections.abc import Sequence

from teachback.evaluation.report.similarity import Histogram
from teachback.stages.data.prepare import Prepare
from teachback.stages.data.similarity import Similarities
from teachback.stages.record import Record, results


def histograms(records: Sequence[Record]) -> list[Histogram]:
    bins = {record.job.outputs[0]: found.bins for record, found in results(records, Similarities)}
    return [
        Histogram(source.name, source.similarity.threshold, bins[source.similarity.scores])
        for record in records
        if isinstance(record.job, Prepare)
        for source in record.job.sources
        if source.similarity
    ]
