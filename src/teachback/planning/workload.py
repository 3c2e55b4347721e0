"""How much text each corpus of a graph will hold, before any of it has been read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from teachback.config.schema import Config
from teachback.config.sources import Source
from teachback.corpus.sources.amounts import Amount, amount_in
from teachback.corpus.sources.raw_text import RawFiles, RawSource
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.pipeline.workspace.machine import read_machine
from teachback.planning.dev_words import dev_words
from teachback.planning.sizes import Text
from teachback.stages.data.generate import phrases


def measure_text(config: Config, workspace: Path) -> Text:
    """For `init`, so before any file has been copied into the workspace."""

    def amount(sources: Sequence[Source], languages: tuple[str, ...]) -> Amount:
        files = (x for each in sources if not each.cldr for x in each.files_for(languages).items())
        columns = {(workspace / file.path).resolve(): len(own) for own, file in files}
        found = (amount_in([x for x in columns if columns[x] == n], n) for n in {*columns.values()})
        generated = sum(each.lines or 0 for each in sources) * len(languages)
        return sum(found, phrases(generated))

    data = config.data
    bitext = {pair: amount(each.train, pair.languages) for pair, each in data.pairs.items()}
    primary, languages = set(data.primary_directions.values()), data.primary_languages
    texts = (amount(x, (name,)) for name, x in data.monolingual.items() if name in languages)
    monolingual = sum(texts, Amount())
    with_dev = {x: own for x, own in data.pairs.items() if x in primary and own.dev}
    lengths = [
        amount(own.dev or [], x.languages).line / bitext[x].line for x, own in with_dev.items()
    ]
    largest = max((bitext[pair] for pair in primary), key=lambda each: each.tokens)
    return Text(
        dev=dev_words(config, workspace),
        dev_length=fmean(lengths or [1]),
        largest_pair=largest.tokens,
        primary_bitext=sum(bitext[pair].tokens for pair in primary),
        all_bitext=sum(each.tokens for each in bitext.values()),
        monolingual=monolingual.tokens,
        line=monolingual.line,
        bitext_line=largest.line,
        directions=len(data.primary_directions),
    )


class Workload:
    """Amounts are for one language."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._origins = read_machine().origins if layout.MACHINE.exists() else {}  # not in `init`
        self.lacks_downloads = False

    def of(self, output: Path) -> Amount:
        job = self._graph.producer(output).job
        return job.amount(output, self) or self.of(job.inputs[0])

    def in_sources(self, sources: Iterable[RawSource]) -> Amount:
        shares = (self._in(x) * (1 / len(each.languages)) for each in sources for x in each.files)
        return sum(shares, Amount())

    def _in(self, files: RawFiles) -> Amount:
        if declared := self._graph.producer(files.folder).job.amount(files.folder, self):
            return declared
        origin = self._origins.get(files.folder)
        source = self._graph.sources.get(files.folder)  # a `missing` one is none
        named = [Path(source.path)] if source else []
        paths = [each.path for each in origin.files.values()] if origin else named
        paths = [path for path in paths if path.exists()]
        if not (paths := paths or files.paths()):
            self.lacks_downloads = True
        return amount_in(paths, len(files.languages))
