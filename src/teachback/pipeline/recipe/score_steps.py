"""The stages that score every system, and report. No model depends on them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from teachback.config.languages import Direction, Pair
from teachback.config.schema import Config
from teachback.config.source_names import file_name, given_names
from teachback.config.sources import Location
from teachback.config.steps import teacher_name
from teachback.corpus.scored_sets import DEV, MAIN_TEST_SET
from teachback.evaluation.translations import Translations
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph, System
from teachback.pipeline.recipe.data_steps import PreparedData
from teachback.pipeline.recipe.outside_steps import OutsideSteps, llm_behind
from teachback.pipeline.recipe.source_steps import SourceSteps
from teachback.stages.data.generate import Generate
from teachback.stages.data.held_out import HoldOut, ScoredText
from teachback.stages.data.prepare import Prepare
from teachback.stages.data.similarity import ScoreSimilarity
from teachback.stages.data.split import Split
from teachback.stages.decode.select import Select
from teachback.stages.evaluate.breakdown import Breakdown
from teachback.stages.evaluate.comet import Comet
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.evaluate.evaluate_llm import EvaluateLlm
from teachback.stages.evaluate.off_target import OffTarget
from teachback.stages.evaluate.report import Report, Reports
from teachback.stages.evaluate.significance import Significance
from teachback.stages.evaluate.spbleu import SpBleu
from teachback.stages.evaluate.supplied import EvaluateSupplied, SuppliedFile
from teachback.stages.job import Role

# `publish` copies it to reports/, with its run's name.
UNNAMED_PAGE = layout.OUTPUTS / "report.html"
FLORES_200 = Location(path="https://tinyurl.com/flores200sacrebleuspm")  # as sacrebleu fetches it


def score_and_report(
    graph: Graph, config: Config, data: PreparedData, outside: dict[str, System]
) -> None:
    directions, primary = config.data.directions, config.data.primary_directions
    dev = {each: data.held_out[pair].kept_out_dev for each, pair in directions.items()}
    tests = {each: data.held_out[pair].tests for each, pair in directions.items()}
    glossary = OutsideSteps(graph, config).glossary()

    def evaluate(name: str, system: Mapping[Direction, Path | None], **chosen: Any) -> Path:
        job = Evaluate(
            systems=dict(system),
            dev={direction: dev[direction] for direction in system},
            tests={direction: tests[direction] for direction in system},
            decoding=config.decoding if any(system.values()) else None,
            glossary=glossary,
            **chosen,
            out=layout.TRANSLATIONS / name,
        )
        if llms := {x: llm for x, own in system.items() if own and (llm := llm_behind(own, graph))}:
            decoding = None if llms == system else job.decoding
            job = EvaluateLlm.model_validate(dict(job, decoding=decoding, llms=llms))
        return graph.add(f"evaluate-{name}", job).out

    for name, system in outside.items():
        if scored := {each: system[each] for each in directions if each in system}:
            graph.systems[name] = scored
    systems = {"copy": evaluate("copy", dict.fromkeys(directions))}
    for name, system in graph.systems.items():
        systems[name] = evaluate(name, system, **_chosen_among(systems, system, graph))
    for name in (supplied := list(config.scoring.translations)):
        files = list(_supplied_files(graph, config, name))
        covered = dict.fromkeys(each.direction for each in files)
        job = EvaluateSupplied(
            systems=covered,
            dev={direction: dev[direction] for direction in covered},
            tests={direction: tests[direction] for direction in covered},
            decoding=None,
            glossary=glossary,
            files=files,
            out=layout.TRANSLATIONS / name,
        )
        systems[name] = graph.add(f"evaluate-{name}", job).out
    translations = Translations(systems=systems, dev=dev, tests=tests)

    significance = Significance(
        translations=translations,
        yardsticks=["baseline", *(["control"] if config.control.enabled else []), *supplied],
        previous=_previous_steps(config),
        previous_by_choice=_first_after_selection(graph, config),
    )
    graph.add("significance", significance)
    graph.add(
        "off-target",
        OffTarget(translations=translations, text=data.all_text, seed=config.data.seed),
    )
    _further_metrics(graph, config, translations)
    reported = graph.records_of(
        Split, HoldOut, Prepare, ScoreSimilarity, roles=[Role.TRAINING, Role.DECODING, Role.SCORING]
    )
    reported += (graph.producer(x).record for system in outside.values() for x in system.values())
    given = dict(given_names(config.data))
    report = Report(
        records=[record for record in dict.fromkeys(reported) if record != data.report],
        data_report=data.report,
        translations=translations,
        primary=list(primary),
        others=[direction for direction in directions if direction not in primary],
        is_demonstration=bool(graph.records_of(Generate)),
        trial=graph.trial,
        file_names={
            copy.as_posix(): given.get(each) or file_name(each.path)
            for copy, each in graph.sources.items()
        },
        bitext={direction: data.bitext_of(direction) for direction in primary},
        supplied=supplied,
        breakdowns=[
            each
            for pair in dict.fromkeys(primary.values())
            for each in _breakdowns(graph, pair, config.scoring.by or [])
        ],
        bar=config.scoring.bar,
        out=Reports(
            scores=layout.SCORES,
            headline=layout.HEADLINE,
            summary=layout.SUMMARY,
            curves=layout.CURVES,
            page=UNNAMED_PAGE,
        ),
    )
    graph.add("report", report)


def _chosen_among(rows: Mapping[str, Path], system: System, graph: Graph) -> dict[str, Any]:
    """So that a selection's winner, which is often the slowest system, translates only once."""
    choices, candidates = {}, {}
    for direction, folder in system.items():
        stage = graph.producer(folder)
        for name, each in stage.job.candidates.items() if isinstance(stage.job, Select) else ():
            if name in rows and graph.systems[name].get(direction) == each:
                choices[direction], candidates[name] = stage.record, rows[name]
    return {"choices": choices, "rows": candidates}


def _supplied_files(graph: Graph, config: Config, name: str) -> Iterator[SuppliedFile]:
    for set_name, by_direction in config.scoring.translations[name].items():
        for direction, source in by_direction.items():
            (translations,) = SourceSteps(graph, config).ingest(
                f"scoring.translations.{name}.{set_name}.{direction}",
                f"{name}+{set_name}+{direction}",
                [source],
                (direction.target,),
            )
            given = _given_sets(graph, config.data.directions[direction]).get(set_name, [])
            yield SuppliedFile(
                set_name=set_name,
                direction=direction,
                translations=translations,
                given=[each.source for each in given if each.direction in (None, direction)],
            )


def _breakdowns(graph: Graph, pair: Pair, columns: list[str]) -> Iterator[Breakdown]:
    """Only where there may be groups, since the report then reads the sources again."""
    given = _given_sets(graph, pair)
    for name, texts in given.items():
        counts = (sum(x.direction in (None, each) for x in texts) for each in pair.directions)
        if columns or max(counts) > 1:
            sources = [each.source for each in texts]
            yield Breakdown(pair=pair, sets=[name], sources=sources, columns=columns)
    if drawn := [name for name in (DEV, MAIN_TEST_SET) if name not in given]:
        split = graph.stages[f"split-{pair}"].job
        if isinstance(split, Split) and (columns or len(split.train) > 1):
            yield Breakdown(pair=pair, sets=drawn, sources=split.train, columns=columns)


def _given_sets(graph: Graph, pair: Pair) -> dict[str, list[ScoredText]]:
    """Those that are not drawn from the bitext."""
    job = graph.stages[f"held-out-{pair}"].job
    assert isinstance(job, HoldOut)
    return ({DEV: job.given[: len(job.dev)]} if job.dev else {}) | job.tests


def _further_metrics(graph: Graph, config: Config, translations: Translations) -> None:
    """Those that need a model of their own."""
    steps, settings = SourceSteps(graph, config), config.scoring
    if given := settings.spbleu:
        (model,) = steps.copy("spbleu", {"model": FLORES_200 if given is True else given})
        graph.add("spbleu", SpBleu(translations=translations, sentencepiece=model))
    if settings.comet:
        job = Comet(
            **steps.model_files("comet", settings.comet),
            translations=translations,
            out=layout.COMET,
        )
        graph.add("comet", job)


def _previous_steps(config: Config) -> dict[str, str]:
    """What each step of the recipe sets out to improve on."""
    plainest = "mt" if "mt" in config.objectives else "baseline"
    own_teacher = config.last_teacher if config.objectives else "baseline"
    named = config.distillation.teacher if config.distillation.for_first_student else None
    return {
        "baseline": "copy",
        "control": "baseline",
        **{name: "baseline" if name == "mt" else plainest for name in config.objectives},
        **{teacher_name(number): teacher_name(number - 1) for number in range(2, config.bt_rounds)},
        "student": named or own_teacher,
        "rescoring": "student",
        "distilled": "student",
        "combination": "student",
        "final": "combination" if config.combination.enabled else "student",
    }


def _first_after_selection(graph: Graph, config: Config) -> dict[str, Path]:
    """Its previous step is whichever objective wins, which only that stage's record will say."""
    if not config.objectives:
        return {}
    name = teacher_name(1) if config.bt_rounds > 1 else config.last_teacher
    return {name: graph.stages["select-teacher"].record}
