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
from peers.task import TWO_CORES, Task
from teachback.config.models import Decoding, Precision, Runtime
from teachback.corpus.folder import OUTPUT, read_column
from teachback.corpus.vocabulary import EOS
from teachback.fairseq import dataset, installation
from teachback.fairseq.export import CHECKPOINT, FAIRSEQ_FORMAT
from teachback.stages.decode.decode import Decode
from teachback.training.data.examples import Example


def translate(
    peer: str,
    task: Task,
    system: Path,
    text: Path,
    runtime: Runtime = TWO_CORES,
    precision: Precision = "float32",
) -> list[str]:
    """`text` is a corpus folder."""
    if peer == "Marian":
        return _marian(task, text, runtime)
    with TemporaryDirectory() as folder:
        decode = _fairseq if peer == "fairseq" else _teachback
        return decode(task, system, text, Path(folder), runtime, precision)


def _teachback(
    task: Task, system: Path, text: Path, folder: Path, runtime: Runtime, precision: Precision
) -> list[str]:
    job = Decode(
        system=system,
        direction=task.direction,
        text=text,
        has_references=False,
        max_lines=None,
        seed=0,
        shard=0,
        shards=1,
        decoding=Decoding(precision=precision),
        out=folder / "out",
    )
    program = (
        "import sys; from pathlib import Path; from teachback.cli.console import Console;"
        "from teachback.config.models import Runtime; from teachback.stages.decode.decode import *;"
        "runtime = Runtime.model_validate_json(sys.argv[2]);"
        "Decode.model_validate_json(sys.argv[1]).run(Context(Console(), Path(), Path(), runtime))"
    )
    command = [sys.executable, "-c", program, job.model_dump_json(), runtime.model_dump_json()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return list(read_column(job.out, OUTPUT))


def _fairseq(
    task: Task, system: Path, text: Path, folder: Path, runtime: Runtime, precision: Precision
) -> list[str]:
    vocabulary, (source, target) = task.vocabulary, task.direction.languages
    FAIRSEQ_FORMAT.write(system, task.direction, Decoding(), folder)
    sentences = vocabulary.encode(read_column(text, source))
    examples = (Example("mt", [*tokens, EOS], [EOS]) for tokens in sentences)
    dataset.write_split(examples, folder, "test", (source, target))
    options = (
        f". --path {CHECKPOINT} -s {source} -t {target} --beam 5 --max-len-a 2 --max-len-b 16 "
        f"--max-tokens {runtime.decode_batch_tokens} --num-workers 0"  # on a CPU, 1,024 is its best
        + (" --cpu" if runtime.device == "cpu" else "")
        + (" --fp16" if precision == "float16" else "")
    )
    printed = subprocess.run(
        installation.command("generate", options.split()),
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": str(runtime.cores)},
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


def _marian(task: Task, text: Path, runtime: Runtime) -> list[str]:
    vocabulary = task.vocabulary
    words = marian.as_words(vocabulary.encode(read_column(text, task.direction.source)))
    printed = subprocess.run(
        marian.translate_command(runtime.cores),
        cwd=trained(task, "Marian"),
        env=marian.ENVIRONMENT,
        input="\n".join(words),
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    lines = printed.split("\n")[: len(words)]
    return [vocabulary.decode([int(w) for w in line.split() if w.isdigit()]) for line in lines]
