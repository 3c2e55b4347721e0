"""Beam 5 from a text file to a text file, start-up included, each in a new process.

fairseq gets the very weights that we trained. Marian cannot load them, so it has its own.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import marian
from peers.quality import trained
from peers.task import Task
from teachback.config.models import Decoding
from teachback.corpus.folder import OUTPUT, read_column
from teachback.corpus.vocabulary import EOS
from teachback.fairseq import dataset, installation
from teachback.fairseq.exporting import CHECKPOINT, FAIRSEQ_FORMAT
from teachback.stages.decode.decode import Decode
from teachback.training.data.examples import Example

THREADS = 2
FAIRSEQ_MAX_TOKENS = 1024  # its fastest of 1,024, 2,048 and 4,096


def translate(peer: str, task: Task, system: Path, text: Path) -> list[str]:
    """`text` is a corpus folder."""
    with TemporaryDirectory() as folder:
        return _PEERS[peer](task, system, text, Path(folder))


def _teachback(task: Task, system: Path, text: Path, folder: Path) -> list[str]:
    job = Decode(
        system=system,
        direction=task.direction,
        text=text,
        has_references=False,
        max_lines=None,
        seed=0,
        shard=0,
        shards=1,
        decoding=Decoding(),
        out=folder / "out",
    )
    program = (
        "import sys; from pathlib import Path; from teachback.cli.console import Console;"
        "from teachback.config.models import Runtime; from teachback.stages.decode.decode import *;"
        f"runtime = Runtime(device='cpu', threads={THREADS});"
        "Decode.model_validate_json(sys.argv[1]).run(Context(Console(), Path(), Path(), runtime))"
    )
    command = [sys.executable, "-c", program, job.model_dump_json()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return list(read_column(job.out, OUTPUT))


def _fairseq(task: Task, system: Path, text: Path, folder: Path) -> list[str]:
    vocabulary, (source, target) = task.vocabulary, task.direction.languages
    FAIRSEQ_FORMAT.write(system, task.direction, folder)
    sentences = vocabulary.encode(read_column(text, source))
    examples = (Example("mt", [*tokens, EOS], [EOS]) for tokens in sentences)
    dataset.write_split(examples, folder, "test", (source, target))
    options = (
        f". --path {CHECKPOINT} -s {source} -t {target} --beam 5 --max-len-a 2 --max-len-b 16 "
        f"--max-tokens {FAIRSEQ_MAX_TOKENS} --num-workers 0"
    )
    printed = subprocess.run(
        installation.command("generate", options.split()),
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": str(THREADS)},
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    rows = (line[2:].split("\t") for line in printed.split("\n") if line.startswith("H-"))
    by_line = {int(number): pieces.split() for number, _, pieces in rows}
    return [
        vocabulary.decode([vocabulary.ids[piece] for piece in by_line[number]])
        for number in range(len(sentences))
    ]


def _marian(task: Task, _: Path, text: Path, __: Path) -> list[str]:
    vocabulary = task.vocabulary
    words = marian.as_words(vocabulary.encode(read_column(text, task.direction.source)))
    printed = subprocess.run(
        marian.translate_command(THREADS),
        cwd=trained(task, "Marian"),
        env=marian.ENVIRONMENT,
        input="\n".join(words),
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    lines = printed.split("\n")[: len(words)]
    return [vocabulary.decode([int(w) for w in line.split() if w.isdigit()]) for line in lines]


_PEERS = {"teachback": _teachback, "fairseq": _fairseq, "Marian": _marian}
