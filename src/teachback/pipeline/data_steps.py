"""The stages that lead from raw text to corpora and vocabularies."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from teachback.config.data import File, Source
from teachback.config.languages import Pair
from teachback.config.schema import Config
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.stages.generate import Generate
from teachback.stages.held_out import HeldOutSets, HoldOut
from teachback.stages.identifier import TrainIdentifier
from teachback.stages.ingest import Ingest
from teachback.stages.prepare_bitext import PrepareBitext
from teachback.stages.prepare_monolingual import PrepareMonolingual
from teachback.stages.vocab import TrainVocabulary

LID_176 = File(
    path="https://dl.fbaipublicfiles.com/fasttext/supervised-models/lid.176.ftz",
    sha256="8f3472cfe8738a7b6099e8e999c3cbfae0dcd15696aac7d7738a8039db603e83",
)

# The corpus folders that hold each language.
Text = dict[str, list[Path]]


@dataclass(frozen=True)
class PreparedData:
    held_out: dict[Pair, HeldOutSets]
    bitext: dict[Pair, Path]
    monolingual: dict[str, Path]
    text: Text  # a language's monolingual text, or where it has none, its sides of the bitext
    pair_vocabularies: dict[Pair, Path]
    multilingual_vocabulary: Path


def prepare_data(graph: Graph, config: Config) -> PreparedData:
    steps, data = _DataSteps(graph, config), config.data
    pairs = sorted(data.pairs, key=str)

    held_out = {pair: steps.hold_out(pair) for pair in pairs}
    keys = [sets.sentences for sets in held_out.values()]
    bitext = {pair: steps.prepare_bitext(pair, keys) for pair in pairs}
    sides = {
        language: [bitext[pair] for pair in pairs if language in pair.languages]
        for language in data.languages
    }

    fasttext_model = steps.fasttext_model(sides)
    monolingual = {
        language: steps.prepare_monolingual(language, keys, fasttext_model)
        for language in sorted(data.monolingual)
    }
    text = sides | {language: [folder] for language, folder in monolingual.items()}

    pair_vocabularies = {
        pair: steps.vocabulary(
            str(pair),
            {language: [bitext[pair]] for language in pair.languages},
            data.pairs[pair].vocabulary_size or config.vocabulary.pair_size,
        )
        for pair in pairs
        if not data.pairs[pair].helper
    }
    shared = steps.vocabulary("multilingual", text, config.vocabulary.multilingual_size)
    return PreparedData(held_out, bitext, monolingual, text, pair_vocabularies, shared)


@dataclass(frozen=True)
class _DataSteps:
    graph: Graph
    config: Config

    def ingest(
        self, name: str, sources: Sequence[Source], languages: Sequence[str]
    ) -> list[list[Path]]:
        """The copies of each source's files, in the order of `languages`."""
        copies = []
        for number, source in enumerate(sources, 1):
            stem = name if number == 1 else f"{name}-{number}"
            files = {language: layout.RAW / f"{stem}.{language}" for language in languages}
            if source.cldr and source.lines:
                job = Generate(
                    part=source.cldr, lines=source.lines, babel_version=version("babel"), out=files
                )
                self.graph.add(f"ingest-{stem}", job)
            else:
                self.graph.sources |= {files[each]: source.file(each) for each in languages}
                self.graph.add(f"ingest-{stem}", Ingest(out=list(files.values())))
            copies.append(list(files.values()))
        return copies

    def hold_out(self, pair: Pair) -> HeldOutSets:
        data, folder = self.config.data.pairs[pair], layout.HELD_OUT / str(pair)
        job = HoldOut(
            pair=pair,
            dev=self.ingest(f"{pair}-dev", data.dev, pair.languages),
            test=self.ingest(f"{pair}-test", data.test, pair.languages),
            kept_out_share=self.config.combination.kept_out_share,
            seed=self.config.data.seed,
            out=HeldOutSets(
                dev=folder / "dev",
                combiner_dev=folder / "dev-for-combiner",
                kept_out_dev=folder / "dev-kept-out",
                test=folder / "test",
                sentences=folder / "sentences.txt",
            ),
        )
        return self.graph.add(f"held-out-{pair}", job).out

    def prepare_bitext(self, pair: Pair, held_out: list[Path]) -> Path:
        job = PrepareBitext(
            pair=pair,
            sources=self.ingest(
                f"{pair}-train", self.config.data.pairs[pair].train, pair.languages
            ),
            held_out=held_out,
            max_characters=self.config.filters.max_characters,
            max_length_ratio=self.config.filters.max_length_ratio,
            out=layout.CORPORA / "bitext" / str(pair),
        )
        return self.graph.add(f"prepare-{pair}", job).out

    def fasttext_model(self, bitext: Text) -> Path | None:
        settings = self.config.language_id
        if "fasttext" not in map(settings.identifier, self.config.data.monolingual):
            return None
        model = layout.MODELS / "fasttext.bin"
        if settings.fasttext_model == "bitext":
            job = TrainIdentifier(text=bitext, seed=self.config.data.seed, out=model)
            self.graph.add("train-fasttext", job)
        else:
            given = settings.fasttext_model
            self.graph.sources[model] = given if isinstance(given, File) else LID_176
            self.graph.add("ingest-fasttext", Ingest(is_text=False, out=[model]))
        return model

    def prepare_monolingual(
        self, language: str, held_out: list[Path], fasttext_model: Path | None
    ) -> Path:
        settings, sources = self.config.language_id, self.config.data.monolingual[language]
        identifier = settings.identifier(language)
        job = PrepareMonolingual(
            language=language,
            sources=self.ingest(f"{language}-monolingual", sources, [language]),
            held_out=held_out,
            max_characters=self.config.filters.max_characters,
            identifier=identifier,
            fasttext_model=fasttext_model if identifier == "fasttext" else None,
            accept=settings.accept.get(language, []),
            min_words=settings.min_words,
            max_dropped=settings.max_dropped,
            out=layout.CORPORA / "monolingual" / language,
        )
        return self.graph.add(f"prepare-{language}", job).out

    def vocabulary(self, name: str, text: Text, size: int) -> Path:
        job = TrainVocabulary(
            text=text,
            size=size,
            algorithm=self.config.vocabulary.algorithm,
            lines_per_language=self.config.vocabulary.lines_per_language,
            seed=self.config.data.seed,
            out=layout.VOCABULARIES / f"{name}.model",
        )
        return self.graph.add(f"vocab-{name}", job).out
