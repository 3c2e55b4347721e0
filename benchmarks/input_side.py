"""How many tokens a second one core prepares for training, with the model left out."""

import argparse
import gc
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

from teachback.config.models import Masking, Noise, TaskWeights
from teachback.corpus.folder import read_lines
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import train_vocabulary
from teachback.evaluation.tables import aligned
from teachback.training.data.dae import Denoising
from teachback.training.data.examples import TranslationTask
from teachback.training.data.loader import OBJECTS_BETWEEN_COLLECTIONS, Updates
from teachback.training.data.mixture import Mixture, Part, Task
from teachback.training.data.mlm import MaskedWords
from teachback.training.data.sampler import Sampler
from teachback.training.distributed.process_group import ProcessGroup

BATCH_TOKENS, PASS_TOKENS, UPDATES, ROUNDS, RANKS = 65_536, 8192, 10, 5, 8


def mixtures(corpus: Path, pair: str, scratch: Path) -> dict[str, Mixture]:
    lines = {x: list(read_lines(corpus / f"parallel/{pair}/train.{x}")) for x in pair.split("-")}
    text = (line for side in lines.values() for line in side)
    vocabulary = train_vocabulary(text, scratch / "vocabulary", 8000, "unigram", list(lines))
    files = {language: TokenFile.new(scratch / language, len(vocabulary)) for language in lines}
    for language, file in files.items():
        file.extend(vocabulary.encode(lines[language]))
    (first, second), weights = files.values(), TaskWeights()
    directions = TranslationTask("there", first, second), TranslationTask("back", second, first)
    mt = Task([[Part(each)] for each in directions], weights.mt)
    dae, mlm = (
        Task([[Part(task(*each, vocabulary, settings))] for each in files.items()], weight)
        for task, settings, weight in (
            (Denoising, Noise(), weights.dae),
            (MaskedWords, Masking(), weights.mlm),
        )
    )
    return {
        "mt": Mixture([mt]),
        "mt-dae": Mixture([mt, dae]),
        "mt-mlm-dae": Mixture([mt, mlm, dae]),
    }


def seconds(mixture: Mixture, ranks: int) -> float:
    sampler, group = Sampler(mixture, BATCH_TOKENS, UPDATES, seed=1), ProcessGroup(0, ranks)
    started = time.process_time()
    for _ in Updates(sampler, range(1, UPDATES + 1), PASS_TOKENS, group, torch.bfloat16):
        pass
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--pair", default="en-ha")
    given = parser.parse_args()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # as in the process that feeds a GPU
    rows = [["", "tokens a second", f"work of one of {RANKS} ranks"]]
    with TemporaryDirectory() as scratch:
        for name, mixture in mixtures(given.corpus, given.pair, Path(scratch)).items():
            rounds = [(seconds(mixture, 1), seconds(mixture, RANKS)) for _ in range(ROUNDS)]
            rate = BATCH_TOKENS * UPDATES / median(whole for whole, _ in rounds)
            rows.append([name, f"{rate:,.0f}", f"{median(y / x for x, y in rounds):.0%}"])
    print(aligned(rows))


if __name__ == "__main__":
    main()
