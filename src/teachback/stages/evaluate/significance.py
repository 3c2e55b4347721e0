"""Gives every score its 95% interval, and tests it against the yardsticks and the step before."""

from pathlib import Path

from teachback.evaluation.metrics import METRICS, Scores
from teachback.evaluation.significance import Bootstrap
from teachback.evaluation.tables import merge_scores
from teachback.evaluation.translations import Translated, Translations
from teachback.stages.decode.select import read_winner
from teachback.stages.job import Context, Input, Job, Kind, Role, Scored


class Significance(Job):
    kind = Kind("significance", Role.SCORING, version=2, change="BLEU's tokeniser goes by script")

    translations: Input[Translations]
    yardsticks: list[str]  # the baseline, any control, and anyone else's translations
    previous: dict[str, str]
    previous_by_choice: Input[dict[str, Path]]  # the record of the stage that chose it

    def run(self, context: Context) -> Scored:
        chosen = {system: read_winner(x) for system, x in self.previous_by_choice.items()}
        previous = self.previous | chosen
        parts = []
        with context.events.progress(0, "sets") as advance:
            for each in self.translations.read():
                parts.append(each.as_table(self._test(each, previous)))
                advance(1)
        return Scored(scores=merge_scores(parts))

    def _test(self, translated: Translated, previous: dict[str, str]) -> dict[str, Scores]:
        hypotheses, language = translated.hypotheses, translated.direction.target
        found: dict[str, Scores] = {
            system: {"previous": previous[system]} if previous.get(system) in hypotheses else {}
            for system in hypotheses
        }
        for metric in METRICS:
            bootstrap = Bootstrap(metric, translated.text.references, language)
            resampled = {system: bootstrap.resample(lines) for system, lines in hypotheses.items()}
            for system, own in resampled.items():
                found[system][f"{metric}_ci"] = own.interval
                others = {name: name for name in self.yardsticks} | {
                    "previous": previous.get(system, "")
                }
                for role, other in others.items():
                    if other in resampled and other != system:
                        found[system][f"{metric}_p_{role}"] = own.p_value(resampled[other])
        return found
