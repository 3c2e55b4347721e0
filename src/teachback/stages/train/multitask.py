"""What the multilingual models share: every direction, and the tasks of their objective."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import Field

from teachback.config.base import Ramp, added
from teachback.config.languages import Direction
from teachback.config.models import Masking, Noise
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import Vocabulary
from teachback.stages.job import Context, Input
from teachback.stages.train.training_job import Trained, TrainingJob
from teachback.training.data.corpora import TrainingData
from teachback.training.data.dae import Denoising
from teachback.training.data.examples import Stream
from teachback.training.data.mixture import Group, Mixture, Part, Task
from teachback.training.data.mlm import MaskedWords

MONOLINGUAL_TASKS: dict[str, Callable[[str, TokenFile, Vocabulary, Any, bool], Stream]] = {
    "mlm": MaskedWords,
    "dae": Denoising,
}


class TrainedTeacher(Trained, frozen=True):
    objective: str


class MultitaskJob(TrainingJob):
    bitext: Input[dict[Direction, Path]]
    dev: Input[dict[Direction, Path]]
    text: Input[dict[str, list[Path]]] = Field(title="monolingual")
    temperature: Ramp
    task_weights: dict[str, Ramp]
    helper_weights: dict[str, Ramp] = added({})  # by direction or language
    mlm: Masking | None
    dae: Noise | None

    @property
    def directions(self) -> list[Direction]:
        return list(self.bitext)

    def train(self, objective: str, context: Context) -> TrainedTeacher:
        data = self.data(context)
        dev = [data.dev(str(x), folder, x, self.prompt(x)) for x, folder in self.dev.items()]
        manifest = self.manifest().model_copy(update={"objective": objective})
        trained = self.fit(data, self.mixture(objective, data), dev, manifest, context)
        return TrainedTeacher(**dict(trained), objective=objective)

    def mixture(self, objective: str, data: TrainingData) -> Mixture:
        bitext = {
            each: data.genuine(f"bitext/{each}", folder, each, self.prompt(each))
            for each, folder in self.bitext.items()
        }
        directions = [self.parts(direction, parts, data) for direction, parts in bitext.items()]
        tasks = [Task(directions, self.task_weights["mt"], self._weights(bitext))]
        names = [name for name in objective.split("-") if name in MONOLINGUAL_TASKS]
        text = self._text(data) if names else {}
        tags_each_side = self.manifest().tags_each_side
        for name in names:
            task, settings = MONOLINGUAL_TASKS[name], getattr(self, name)
            languages = [
                [Part(task(language, file, data.vocabulary, settings, tags_each_side))]
                for language, file in text.items()
            ]
            tasks.append(Task(languages, self.task_weights[name], self._weights(text)))
        return Mixture(tasks, self.temperature)

    def parts(self, direction: Direction, bitext: Group, data: TrainingData) -> Group:
        """What one direction learns from."""
        return bitext

    def _weights(self, groups: Iterable[Direction | str]) -> list[Ramp]:
        return [self.helper_weights.get(str(each), 1.0) for each in groups]

    def _text(self, data: TrainingData) -> dict[str, TokenFile]:
        return {
            language: data.monolingual(f"text/{language}", folders, language)
            for language, folders in self.text.items()
        }
