"""What a section of the report may draw on."""

from dataclasses import dataclass

from teachback.evaluation.groups import GroupScore
from teachback.evaluation.mistakes import Analysis
from teachback.evaluation.tables import Scoreboard
from teachback.evaluation.translations import Translated
from teachback.stages.record import Record


@dataclass(frozen=True)
class Evidence:
    records: list[Record]  # of every stage that trains, decodes or scores, and some that prepare
    scores: Scoreboard
    primary: list[str]  # directions
    translated: list[Translated]  # dev and each test set, in those directions
    compared: list[str]  # `final`, and the systems to show beside it
    analyses: list[Analysis]  # of each of `translated`
    groups: list[GroupScore]
