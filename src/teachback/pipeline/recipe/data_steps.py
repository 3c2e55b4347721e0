"""The stages that lead from raw text to corpora and vocabularies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction, Pair
from teachback.config.overrides import leaves
from teachback.config.schema import Config
from teachback.config.sources import Location, ParentVocabularies
from teachback.config.steps import TrainedStep
from teachback.corpus.filters.token_limit import TokenLimit
from teachback.corpus.folder import Portion
from teachback.corpus.language_id.chosen import LanguageFilter
from teachback.corpus.scored_sets import MAIN_TEST_SET
from teachback.corpus.sources.raw_text import RawSource
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.outside_steps import OutsideSteps
from teachback.pipeline.recipe.source_steps import SourceSteps
from teachback.stages.data.choose_identifiers import ChooseIdentifiers
from teachback.stages.data.frozen_vocab import FreezeVocabulary
from teachback.stages.data.held_out import HeldOutSets, HoldOut, OutsideModel, ScoredText
from teachback.stages.data.prepare import Prepare
from teachback.stages.data.report_data import ReportData
from teachback.stages.data.similarity import ScoreSimilarity
from teachback.stages.data.split import Split
from teachback.stages.data.trainable import MakeTrainable
from teachback.stages.data.vocab import TrainVocabulary

LID_176 = Location(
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
    all_text: Text  # both of those
    pair_vocabularies: dict[Pair, Path]
    multilingual_vocabulary: Path
    trainable: dict[str, MakeTrainable]  # the pretrained models that are fine-tuned
    report: Path  # a record
    pairs: dict[Direction, Pair]

    def bitext_of(self, direction: Direction) -> Path:
        return self.bitext[self.pairs[direction]]

    def held_out_of(self, direction: Direction) -> HeldOutSets:
        return self.held_out[self.pairs[direction]]


@dataclass(frozen=True)
class _DevAndTest:
    """Where a pair's sets come from."""

    dev: list[RawSource]
    tests: dict[str, list[ScoredText]]
    split: Path | None


def prepare_data(graph: Graph, config: Config) -> PreparedData:
    steps, data = _DataSteps(graph, config), config.data
    pairs = sorted(data.pairs, key=str)

    raw = {pair: steps.ingest_bitext(pair) for pair in pairs}
    models = (outside := OutsideSteps(graph, config)).models()
    sets = {x: steps.dev_and_test(x, raw[x]) for x in _in_drawing_order(list(data.pairs))}
    held_out = {pair: steps.hold_out(pair, sets, models) for pair in pairs}
    keys = [each.sentences for each in held_out.values()]

    by_language = steps.choose_identifiers([each for pair in pairs for each in raw[pair]], keys)
    bitext = {pair: steps.prepare_bitext(pair, raw[pair], keys, by_language) for pair in pairs}
    monolingual = {
        language: steps.prepare_monolingual(language, keys, by_language)
        for language in sorted(data.monolingual)
    }

    sides = {
        language: [bitext[pair] for pair in pairs if language in pair.languages]
        for language in data.languages
    }
    text = sides | {language: [folder] for language, folder in monolingual.items()}
    all_text = {each: list(dict.fromkeys(sides[each] + text[each])) for each in data.languages}

    pair_vocabularies = {
        pair: steps.vocabulary(
            str(pair),
            {language: [bitext[pair]] for language in pair.languages},
            data.pairs[pair].vocabulary_size or config.vocabulary.pair_size,
        )
        for pair in pairs
        if not data.pairs[pair].helper
    }
    learnt_from = {"monolingual": text, "bitext": sides, "both": all_text}
    settings = config.vocabulary
    trainable = {name: outside.trainable(name, all_text) for name in config.fine_tuned}
    if pretrained := trainable.get(config.multilingual.init):
        shared = pretrained.out_vocabulary
    else:
        shared = steps.vocabulary(
            "multilingual", learnt_from[settings.multilingual_text], settings.multilingual_size
        )
    report = steps.report(held_out, all_text, pair_vocabularies, shared)
    return PreparedData(
        held_out,
        bitext,
        monolingual,
        text,
        all_text,
        pair_vocabularies,
        shared,
        trainable,
        report,
        data.directions,
    )


def _in_drawing_order(pairs: list[Pair]) -> list[Pair]:
    """As params.yaml lists them, so that one that is added below joins the sets of the others.

    But where possible, each shares a language, and so maybe sentences, with an earlier one.
    """
    ordered: list[Pair] = []
    while rest := [pair for pair in pairs if pair not in ordered]:
        known = {language for pair in ordered for language in pair.languages}
        ordered.append(next((x for x in rest if known.intersection(x.languages)), rest[0]))
    return ordered


class _DataSteps(SourceSteps):
    def ingest_bitext(self, pair: Pair) -> list[RawSource]:
        key, sources = f"data.pairs.{pair}.train", self.config.data.pairs[pair].train
        return self.ingest_for_training(key, f"{pair}-train", sources, pair.languages)

    def dev_and_test(self, pair: Pair, train: list[RawSource]) -> _DevAndTest:
        data, key = self.config.data.pairs[pair], f"data.pairs.{pair}"
        dev = self.ingest(f"{key}.dev", f"{pair}-dev", data.dev or [], pair.languages)
        tests = {
            name: self.ingest_test_set(
                f"{key}.more_tests.{name}", f"{pair}-test_{name}", sources, pair.languages
            )
            for name, sources in sorted(data.more_tests.items())
        }
        if data.test:
            main = self.ingest_test_set(f"{key}.test", f"{pair}-test", data.test, pair.languages)
            tests = {MAIN_TEST_SET: main, **tests}
        given = [*dev, *(text.source for texts in tests.values() for text in texts)]
        split = None if data.dev and data.test else self._split(pair, train, given)
        return _DevAndTest(dev, tests, split)

    def hold_out(
        self, pair: Pair, sets: dict[Pair, _DevAndTest], models: list[OutsideModel]
    ) -> HeldOutSets:
        others = [
            sets[x] for x in sorted(sets, key=str) if len({*x.languages, *pair.languages}) == 3
        ]
        folder = layout.HELD_OUT / str(pair)
        job = HoldOut(
            pair=pair,
            dev=sets[pair].dev,
            tests=sets[pair].tests,
            split=sets[pair].split,
            other_tests=[text for x in others for texts in x.tests.values() for text in texts],
            other_splits=[x.split for x in others if x.split and MAIN_TEST_SET not in x.tests],
            models=models,
            kept_out_share=self.config.combination.kept_out_share,
            seed=self.config.data.seed,
            out=HeldOutSets(
                dev=folder / "dev",
                combiner_dev=folder / "dev-for-combiner",
                kept_out_dev=folder / "dev-kept-out",
                tests=folder / "tests",
                sentences=folder / "sentences.txt",
            ),
        )
        return self.graph.add(f"held-out-{pair}", job).out

    def choose_identifiers(
        self, bitext: list[RawSource], held_out: list[Path]
    ) -> LanguageFilter | None:
        settings, data = self.config.language_id, self.config.data
        if not (wanted := self.config.identifiers):
            return None
        given_model = None
        if settings.fasttext_model != "bitext" and {"auto", "fasttext"} & set(wanted.values()):
            model = settings.fasttext_model
            location = model if isinstance(model, Location) else LID_176
            (given_model,) = self.copy("fasttext", {"model": location})
        job = ChooseIdentifiers(
            wanted=wanted,
            bitext=bitext,
            held_out=held_out,
            filters=self.config.filters,
            given_model=given_model,
            accept=settings.accept,
            min_words=settings.min_words,
            seed=data.seed,
            out=layout.MODELS / "language-id",
        )
        return LanguageFilter(
            chosen=self.graph.add("language-id", job).out,
            given_model=given_model,
            accept=settings.accept,
            min_words=settings.min_words,
        )

    def prepare_bitext(
        self,
        pair: Pair,
        sources: list[RawSource],
        held_out: list[Path],
        by_language: LanguageFilter | None,
    ) -> Path:
        by_language = by_language if self.config.language_id.bitext else None
        portions = [Portion(weight=x.weight, tag=x.tag) for x in self.config.data.pairs[pair].train]
        portions = [] if set(portions) == {Portion()} else portions
        return self._prepare("bitext", pair.languages, sources, held_out, by_language, portions)

    def prepare_monolingual(
        self, language: str, held_out: list[Path], by_language: LanguageFilter | None
    ) -> Path:
        key, sources = f"data.monolingual.{language}", self.config.data.monolingual[language]
        raw = self.ingest_for_training(key, f"{language}-monolingual", sources, (language,))
        by_language = by_language if language in self.config.identifiers else None
        return self._prepare("monolingual", [language], raw, held_out, by_language)

    def report(
        self,
        held_out: dict[Pair, HeldOutSets],
        training_text: Text,
        vocabularies: dict[Pair, Path],
        shared: Path,
    ) -> Path:
        job = ReportData(
            preparations=self.graph.records_of(Prepare, ScoreSimilarity)
            + self.graph.records_of(HoldOut),
            identifiers=self.graph.records_of(ChooseIdentifiers),
            tests={
                each: held_out[pair].tests for each, pair in self.config.data.directions.items()
            },
            training_text=training_text,
            token_limits=self._token_limits(vocabularies, shared),
            out=layout.DATA_REPORT,
        )
        return self.graph.producer(self.graph.add("report-data", job).out).record

    def vocabulary(self, name: str, text: Text, size: int) -> Path:
        out = layout.VOCABULARIES / f"{name}.model"
        if run := self.config.vocabulary.frozen_from:
            (earlier,) = self.copy("parent-vocabularies", {"all": ParentVocabularies(path=run)})
            frozen = FreezeVocabulary(
                earlier=earlier,
                languages=list(text),
                source_tags=self.config.data.source_tags,
                out=out,
            )
            return self.graph.add(f"vocab-{name}", frozen).out
        job = TrainVocabulary(
            text=text,
            size=size,
            algorithm=self.config.vocabulary.algorithm,
            lines_per_language=self.config.vocabulary.lines_per_language,
            source_tags=self.config.data.source_tags,
            seed=self.config.data.seed,
            out=out,
        )
        return self.graph.add(f"vocab-{name}", job).out

    def _token_limits(self, own: dict[Pair, Path], shared: Path) -> dict[str, list[TokenLimit]]:
        """Of the first models that read each corpus: the baselines and the multilingual ones."""
        config = self.config

        def limit(vocabulary: Path, step: TrainedStep) -> list[TokenLimit]:
            tokens = config.training_of(step).max_sentence_tokens
            return [TokenLimit(vocabulary=vocabulary, tokens=tokens)]

        every = limit(shared, config.multilingual) if config.multilingual.enabled else []
        corpora = {
            str(x): every for x in [*sorted(config.data.pairs, key=str), *config.data.languages]
        }
        return corpora | {str(x): limit(own[x], config.baseline) + every for x in own}

    def _split(self, pair: Pair, train: list[RawSource], given: list[RawSource]) -> Path:
        seed, lines = self.config.data.seed, self.config.data.split_lines
        stages, key = self.graph.stages.values(), ("data", "pairs", str(pair), "train")
        varied = leaves(self.config.variants.get(self.config.trial.variant, {}))
        job = Split(
            train=train,
            given=given,
            earlier=[stage.job.out for stage in stages if isinstance(stage.job, Split)],
            train_only={
                raw.name: source.train_only
                for raw, source in zip(train, self.config.data.pairs[pair].train, strict=True)
                if source.train_only is not None
            },
            follows=not any(path[: len(key)] == key for path, _ in varied),
            filters=self.config.filters,
            lines=lines,
            seed=seed,
            out=layout.SPLITS / Split.file_name(pair, seed, lines),
        )
        return self.graph.add(f"split-{pair}", job).out

    def _prepare(
        self,
        kind: str,
        languages: Sequence[str],
        sources: list[RawSource],
        held_out: list[Path],
        by_language: LanguageFilter | None,
        portions: Sequence[Portion] = (),
    ) -> Path:
        name = "-".join(languages)
        job = Prepare(
            languages=list(languages),
            sources=sources,
            held_out=held_out,
            filters=self.config.filters,
            language_filter=by_language,
            portions=list(portions),
            out=layout.CORPORA / kind / name,
        )
        return self.graph.add(f"prepare-{name}", job).out
