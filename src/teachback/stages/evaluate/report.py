"""Gathers the scores, the choices and the training curves."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from teachback.config.base import Settings, added
from teachback.config.languages import Direction
from teachback.config.scoring import Bar
from teachback.config.trials import MAIN, Trial
from teachback.corpus.filters.funnel import Counts
from teachback.corpus.folder import read_column
from teachback.corpus.scored_sets import DEV
from teachback.evaluation.control import control_caveats, control_table
from teachback.evaluation.groups import FEWEST_LINES, GroupScore
from teachback.evaluation.metrics import COLUMNS, MEASURES
from teachback.evaluation.mistakes import Analysis, count_words
from teachback.evaluation.report.blocks import Section, line_chart
from teachback.evaluation.report.lineage import DrawnStage, RawFile
from teachback.evaluation.report.page import Page
from teachback.evaluation.report.sections import Columns, gains, loss_chart, samples, score_tables
from teachback.evaluation.report.verdicts import headline, verdict
from teachback.evaluation.tables import AllScores, Scoreboard, merge_scores, signatures
from teachback.evaluation.translations import Translations
from teachback.evaluation.usability import objections
from teachback.stages.data.prepare import Prepare, Prepared
from teachback.stages.data.report_data import histograms
from teachback.stages.decode.select import Selected
from teachback.stages.evaluate.ancestors import final_selections, origins
from teachback.stages.evaluate.breakdown import Breakdown, by_group
from teachback.stages.evaluate.error_analysis import what_goes_wrong
from teachback.stages.evaluate.evidence import Evidence
from teachback.stages.evaluate.learning_curve import curve_section
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role
from teachback.stages.record import Record, gather_scores, read_record, results
from teachback.stages.train.student import kd_sweeps
from teachback.stages.train.training_job import Trained, TrainingJob

# The sections that follow the score tables. One that has nothing to say returns None.
SECTIONS: list[Callable[[Evidence], Section | None]] = [
    what_goes_wrong,
    by_group,
    curve_section,
]

_ONLY_ON_THE_PAGE = "chrfpp"
_DEMONSTRATION = (
    "A demonstration on generated phrases: these scores are no evidence of translation quality."
)

_GENERATED = "generated phrases"


class Reports(Settings):
    scores: Path
    headline: Path | None = added(None)
    summary: Path
    curves: Path
    page: Path


class Reported(Result, frozen=True):
    not_metrics = ("scores", "groups")

    scores: AllScores = added({})  # of the error analysis
    groups: list[GroupScore] = added([])


class Report(Job):
    kind = Kind(
        "report",
        Role.SCORING,
        version=5,
        change="it says what goes wrong, and scores each source of a set",
    )

    records: Input[list[Path]]
    data_report: Input[Path]  # a record too
    translations: Input[Translations]
    primary: list[Direction]
    others: list[Direction]
    is_demonstration: bool
    trial: Trial = added(MAIN)
    file_names: dict[str, str] = added({})  # of the user's files, by the folder of their copies
    bitext: Input[dict[Direction, Path]] = added({})  # of the primary directions
    supplied: list[str] = added([])  # the rows that are someone else's translations
    breakdowns: Input[list[Breakdown]] = added([])
    bar: Bar = added({})
    out: Output[Reports]

    def run(self, context: Context) -> Reported:
        evidence, own_scores = self._evidence(context)
        records, scores = evidence.records, evidence.scores
        columns = evidence.primary, list(map(str, self.others))
        every = [read_record(self.data_report), *records]
        caveats = list(objections(scores, "final", self.primary, self.bar))
        caveats += dict.fromkeys(x for each in every for x in each.job.caveats(each.result))
        caveats += control_caveats(scores, columns[0])
        caveats += self._idle_columns(evidence.groups)
        if self.is_demonstration:
            caveats.append(_DEMONSTRATION)
        sections = [section for make in SECTIONS if (section := make(evidence))]
        page = self._page(evidence, columns, caveats, sections)

        worse = [f"{each.direction}: {each.words}." for each in page.verdicts if each.is_worse]
        notes = "\n".join([*worse, *caveats])
        further = [section.summary for section in sections if section.summary]
        summary = "\n\n".join([*_summary(page.choices, scores, columns), *further, notes])
        self.out.scores.write_text(json.dumps(scores.stored, indent=1) + "\n", encoding="utf-8")
        if self.out.headline:
            figures = json.dumps(headline(scores, columns[0]), indent=1)
            self.out.headline.write_text(figures + "\n", encoding="utf-8")
        self.out.summary.write_text(summary + "\n", encoding="utf-8")
        self.out.page.write_text(page.as_html(), encoding="utf-8")
        self._write_curves(records)
        context.events.note(f"wrote {self.out.summary}")
        return Reported(scores=own_scores, groups=evidence.groups)

    def scores(self, result: Reported) -> AllScores:
        return result.scores

    def _evidence(self, context: Context) -> tuple[Evidence, AllScores]:
        """With the scores that this stage adds."""
        records = list(map(read_record, self.records))
        translated = [x for x in self.translations.read() if x.direction in self.primary]
        words = cache(lambda x: count_words(read_column(self.bitext[x], x.target)))
        analyses = [Analysis.of(each, words(each.direction)) for each in translated]
        own = merge_scores(
            x.translated.as_table({system: x.scores(system) for system in x.findings})
            for x in analyses
        )
        scores = Scoreboard(merge_scores([gather_scores(records).stored, own]))
        compared = ["final", "baseline", *self.supplied]
        groups = [
            found
            for each in self.breakdowns
            for found in each.scores(translated, compared, self.file_names, context.scratch)
        ]
        groups.sort(key=lambda each: each.set == DEV)
        primary = list(map(str, self.primary))
        return Evidence(records, scores, primary, translated, compared, analyses, groups), own

    def _idle_columns(self, groups: list[GroupScore]) -> Iterator[str]:
        asked = {column for each in self.breakdowns for column in each.columns}
        for column in sorted(asked - {each.by for each in groups}):
            yield (
                f"scoring.by: no set is from a table whose column {column!r} parts it into groups "
                f"of {FEWEST_LINES} lines or more; check the heading."
            )

    def _page(
        self, evidence: Evidence, columns: Columns, caveats: list[str], sections: list[Section]
    ) -> Page:
        records, scores = evidence.records, evidence.scores
        finals = final_selections(records, columns[0])
        dev = {str(x.direction): x for x in evidence.translated if x.set_name == DEV}
        sweeps = list(kd_sweeps(records))
        lines = {sweep.direction: sorted(sweep.dev_scores.items()) for sweep in sweeps}
        sources = {k: v for _, x in results(records, Prepared) for k, v in x.sources.items()}
        return Page(
            trial=str(self.trial),
            verdicts=[
                verdict(scores, x, choice.winner, self.bar) for x, (_, choice) in finals.items()
            ],
            caveats=caveats,
            lineages={
                x: with_raw_files(origins(final, records), records, self.file_names)
                for x, (final, _) in finals.items()
            },
            tables={
                x: score_tables(scores, x, columns) for x in sorted(scores.sets, key=DEV.__eq__)
            },
            gains_on=scores.main_set,
            gains=list(gains(scores, columns[0])),
            choices={
                x.stage: x.job.summary(choice) or "" for x, choice in results(records, Selected)
            },
            sweeps=sweeps,
            sweep_chart=line_chart(f"dev {MEASURES[sweeps[0].metric]}", lines) if sweeps else None,
            curves=[loss_chart(x.stage, model.curve) for x, model in results(records, Trained)],
            funnels={
                "Sources": sources,
                "Machine translations, as filtered for training": _synthetic_text(records),
            },
            histograms=histograms(records),
            samples={
                x: samples(dev[x], [*evidence.compared, *choice.means])
                for x, (_, choice) in finals.items()
            },
            signatures=signatures(scores, COLUMNS),
            sections=sections,
        )

    def _write_curves(self, records: list[Record]) -> None:
        self.out.curves.mkdir()
        for record, model in results(records, Trained):
            columns = list(dict.fromkeys(column for point in model.curve for column in point))
            with (self.out.curves / f"{record.stage}.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, columns, lineterminator="\n")
                writer.writeheader()
                writer.writerows(model.curve)


# Names, for the report's lineage, the user's files that each stage read.
def with_raw_files(
    origins: Mapping[str, DrawnStage], records: list[Record], names: Mapping[str, str]
) -> dict[str, DrawnStage]:
    """`names` are by the folder of each file's copy."""
    files = {each.stage: list(_read_by(each, names)) for each in records if each.stage in origins}
    return {stage: replace(each, files=files.get(stage, [])) for stage, each in origins.items()}


def _read_by(record: Record, names: Mapping[str, str]) -> Iterator[RawFile]:
    if isinstance(job := record.job, Prepare):
        copies = [files.folder for source in job.sources for files in source.files]
    else:
        copies = [path for path in job.inputs if path.as_posix() in names]
    for copy in dict.fromkeys(each.as_posix() for each in copies):
        yield RawFile(names.get(copy, _GENERATED), copy)


def _synthetic_text(records: list[Record]) -> dict[str, Counts]:
    found = {
        title: model.data[stream]
        for record, model in results(records, Trained)
        if isinstance(record.job, TrainingJob)
        for stream, title in record.job.synthetic_streams.items()
    }
    return dict(sorted(found.items()))


def _summary(choices: Mapping[str, str], scores: Scoreboard, columns: Columns) -> Iterator[str]:
    yield "\n".join(f"{stage}: {choice}" for stage, choice in choices.items())
    for set_name in scores.sets:
        for metric, label in COLUMNS.items():
            table = scores.table(set_name, metric, *columns)
            if table.rows and metric != _ONLY_ON_THE_PAGE:
                yield table.as_text(f"{set_name} {label}")
    if against_the_control := control_table(scores, columns[0]):
        yield against_the_control
    shown = {metric: label for metric, label in COLUMNS.items() if metric != _ONLY_ON_THE_PAGE}
    yield "\n".join(
        ["dev is the part of the dev set that no system trains on.", *signatures(scores, shown)]
    )
