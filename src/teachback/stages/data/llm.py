"""Makes a system of a language model behind an API: all that its prompts are built from."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.outside import LanguageModel
from teachback.corpus.folder import count_rows, read_rows, write_rows
from teachback.corpus.samples import sample, sample_languages
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role, SystemPath
from teachback.translation.approved_text import GLOSSARY, read_pairs, write_pairs
from teachback.translation.manifest import EXAMPLES, LlmManifest

_MOST_EXAMPLES = 100_000  # to choose from, in each direction; every line is compared with them all
_LINES_PER_LANGUAGE = 10_000


class Prompted(Result, frozen=True):
    in_lineage = ("instructions",)

    instructions: dict[str, str]  # by direction


class PromptLlm(Job):
    """It sends nothing. It reads only prepared text, which has no line of dev or test."""

    kind = Kind("llm", Role.DATA, version=1)

    name: str  # under `pretrained`
    settings: LanguageModel
    bitext: Input[dict[Direction, Path]]
    text: Input[dict[str, list[Path]]]
    glossary: Input[Path | None]
    seed: int
    out: Output[SystemPath]

    def run(self, context: Context) -> Prompted:
        from teachback.pretrained.llm.faults import learn_languages
        from teachback.pretrained.prompts import instruction_for

        instructions = {each: instruction_for(self.settings, each) for each in self.bitext}
        self.out.mkdir()
        LlmManifest(
            directions=list(self.bitext), settings=self.settings, instructions=instructions
        ).write(self.out)
        for direction, folder in self.bitext.items() if self.settings.examples else ():
            pairs, total = (
                read_rows(folder, direction.languages),
                count_rows(folder, direction.source),
            )
            chosen = sample(pairs, total, _MOST_EXAMPLES, self.seed)
            write_rows(self.out / EXAMPLES / str(direction), direction.languages, chosen)
        if self.glossary:
            write_pairs({x: read_pairs(self.glossary, x) for x in self.bitext}, self.out / GLOSSARY)
        text = sample_languages(self.text, _LINES_PER_LANGUAGE, self.seed)
        learn_languages(text, self.out, context.scratch)
        return Prompted(instructions={str(each): text for each, text in instructions.items()})

    def summary(self, result: Prompted) -> str:
        return f"the language model {self.settings.model}"
