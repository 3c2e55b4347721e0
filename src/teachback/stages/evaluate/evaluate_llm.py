"""Scores a language model behind an API, or a combination of which it is the first member."""

from functools import partial

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.stages.decode.ask import Replied, open_exchanges, told_of
from teachback.stages.evaluate.evaluate import Evaluate, Evaluated, Translate
from teachback.stages.job import Context, Input, Kind, Role, SystemPath, Translating
from teachback.translation.text.translator import TextTranslator
from teachback.translation.translator import load_system


class EvaluatedLlm(Replied, Evaluated, frozen=True):
    pass


class EvaluateLlm(Evaluate):
    """The model's own row has what it wrote, fit or not, as every other system's has."""

    kind = Kind("evaluate_llm", Role.SCORING, version=1)
    resumes = True

    llms: Input[dict[Direction, SystemPath]]  # in the directions that need one

    def run(self, context: Context) -> EvaluatedLlm:
        from teachback.pretrained.llm.teacher import LlmTeacher

        exchanges = open_exchanges(context)

        def load(direction: Direction) -> Translate:
            if direction not in self.llms:
                return self.load(direction, context)
            teacher = LlmTeacher(self.llms[direction], direction, exchanges, context.runtime)
            if not (self.decoding and (system := self.systems[direction])):
                return lambda lines: [each.text for each in teacher.answers(lines)]
            combination = load_system(system, self.decoding, context.runtime, teacher.fit)
            translator = TextTranslator(combination, glossaries=self.glossaries(direction))
            return partial(translator.translate, direction=direction)

        evaluated = self.score(load, context)
        exchanges.write(self.out)
        return EvaluatedLlm(**dict(evaluated), **told_of(exchanges, context))

    @property
    def asks(self) -> list[Translating]:
        return [
            Translating(llm, text[direction], Decoding())
            for direction, llm in self.llms.items()
            for text in (self.dev, self.tests)
        ]
