"""What the multilingual models share: every direction, and the tasks of their objective."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field

from teachback.config.base import Ramp
from teachback.config.languages import Direction
from teachback.config.models import Masking, Noise
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import Vocabulary
from teachback.stages.job import Context, Input
from teachback.stages.train.training_job import Trained, TrainingJob
from teachback.training.data.dae import Denoising
from teachback.training.data.encoding import TrainingData, read_parts
from teachback.training.data.examples import Stream, Translation
from teachback.training.data.mixture import Group, Mixture, Part, Task
from teachback.training.data.mlm import MaskedWords

MONOLINGUAL_TASKS: dict[str, Callable[[str, TokenFile, Vocabulary, Any], Stream]] = {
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
    mlm: Masking | None
    dae: Noise | None

    def train(self, objective: str, context: Context) -> TrainedTeacher:
        data = self.data(context)
        dev = [
            data.dev(str(direction), folder, direction, _target_tag(data, direction))
            for direction, folder in self.dev.items()
        ]
        manifest = self.manifest(list(self.bitext)).model_copy(
            update={"language_tags": True, "objective": objective}
        )
        trained = self.fit(data, self.mixture(objective, data), dev, manifest, context)
        return TrainedTeacher(**dict(trained), objective=objective)

    def mixture(self, objective: str, data: TrainingData) -> Mixture:
        directions = [
            self.parts(direction, bitext, data) for direction, bitext in self._bitext(data).items()
        ]
        tasks = [Task(directions, self.task_weights["mt"])]
        names = [name for name in objective.split("-") if name in MONOLINGUAL_TASKS]
        text = self._text(data) if names else {}
        for name in names:
            languages = [
                [
                    Part(
                        MONOLINGUAL_TASKS[name](
                            language, file, data.vocabulary, getattr(self, name)
                        )
                    )
                ]
                for language, file in text.items()
            ]
            tasks.append(Task(languages, self.task_weights[name]))
        return Mixture(tasks, self.temperature)

    def parts(self, direction: Direction, bitext: Translation, data: TrainingData) -> Group:
        """What one direction learns from."""
        return [Part(bitext)]

    def _bitext(self, data: TrainingData) -> dict[Direction, Translation]:
        streams: dict[Direction, Translation] = {}
        for direction, folder in self.bitext.items():
            name, tags = f"bitext/{direction}", _target_tag(data, direction)
            if mirror := streams.get(direction.reverse):  # the same text, so encode it once
                streams[direction] = Translation(name, mirror.target, mirror.source, tags)
            else:
                streams[direction] = data.genuine(name, folder, direction, tags)
        return streams

    def _text(self, data: TrainingData) -> dict[str, TokenFile]:
        return {
            language: data.encode(f"text/{language}", read_parts(folders, [language]), columns=1)[0]
            for language, folders in self.text.items()
        }


def _target_tag(data: TrainingData, direction: Direction) -> list[int]:
    return [data.vocabulary.language_tag(direction.target)]
