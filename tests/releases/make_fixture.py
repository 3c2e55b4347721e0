"""Makes what users of a release have stored: a finished workspace, and an export.

Run it with that release's `teachback` first on PATH. It uses only documented commands.

    PYTHONPATH=tests python tests/releases/make_fixture.py tests/releases/0.3.1.tar.xz

Its settings use the keys that later releases have deleted, so that their migration is tested.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from support import toy
from support.server import serving

PARAMS = """\
version: 1
data:
  split_lines: 20
  pairs:
    en-ha:
      train: corpus/parallel/en-ha/train.{lang}
      dev: corpus/parallel/en-ha/dev.{lang}
      test: corpus/parallel/en-ha/test.{lang}
    en-zu:
      train: corpus/parallel/en-zu/train.{lang}
      helper: true
  monolingual: {en: corpus/mono/en.txt, ha: "http://${TOY_SERVER}/ha.txt"}
language_id: {default: cld2, min_words: 20}
vocabulary: {algorithm: bpe, pair_size: 380, multilingual_size: 440, tokenise_once: true}
training:
  updates: 60
  batch_tokens: 256
  learning_rate: 0.01
  warmup_updates: 20
  dropout: 0
  max_sentence_tokens: 60
  average_checkpoints: 1
baseline:
  model: &tiny {encoder_layers: 1, decoder_layers: 1, width: 32, feed_forward: 32, heads: 2}
control: {enabled: true, training: {updates: 100}}
multilingual:
  model: *tiny
  objectives: [mt-dae]
  training: {updates: 700}
back_translation: {max_lines: 60}
student: {init: teacher-bt1, kd_ratios: [0, 1], training: {keep_checkpoints: false}}
decoding: {beam_size: 2}
tracking: {project: old}
runtime: {device: cpu, threads: 1, parallel_stages: 2, fused_attention: true, compile: false}
variants:
  greedy: {decoding: {beam_size: 1}, selection.final: teacher, runtime.cuda_graphs: true}
"""
LINEAGES = ["final/en-ha", "test/final/ha-en", "bt1-en-ha", "models:/old.final-en-ha@champion"]
LEFT_OUT = [".teachback/local/python", ".teachback/local/hashes.json", ".dvc/tmp", ".git/hooks"]


def teachback(folder, *arguments, text=None, env=None):
    command = ["teachback", *arguments]
    options = {"cwd": folder, "input": text, "text": True, "check": True, "env": env}
    return subprocess.run(command, stdout=subprocess.PIPE, **options).stdout


def run_with_earlier_code(workspace):
    """An edited copy of the release stands for the one before it, so there are results to keep."""
    python = Path(shutil.which("teachback")).with_name("python")
    program = "import teachback; print(teachback.__path__[0])"
    package = subprocess.check_output([python, "-c", program], text=True).strip()
    with TemporaryDirectory() as folder:
        loop = shutil.copytree(package, Path(folder, "teachback")) / "training/loop.py"
        loop.write_text(f"{loop.read_text()}\nid('earlier')\n")
        teachback(workspace, "run", env=os.environ | {"PYTHONPATH": folder})


def make(folder, server):
    workspace = folder / "workspace"
    teachback(folder, "init", "workspace")
    toy.write_corpus(workspace, ["en-ha", "en-zu"])
    (workspace / "params.yaml").write_text(PARAMS)
    server.files["/ha.txt"] = (workspace / "corpus/mono/ha.txt").read_bytes()
    os.environ |= {"TOY_SERVER": server.url.removeprefix("http://"), "no_proxy": "127.0.0.1"}
    run_with_earlier_code(workspace)
    teachback(workspace, "keep")
    teachback(workspace, "run", "--variant", "greedy")
    longer = PARAMS.replace("training: {updates: 700}", "training: {updates: 900}")
    (workspace / "params.yaml").write_text(longer)
    teachback(workspace, "run", "--label", "a longer teacher")
    teachback(workspace, "promote", "--force")
    teachback(workspace, "export", "../export")

    def translated(language, *arguments):
        sources = toy.lines(language, 10, seed="unseen")
        lines = teachback(workspace, "translate", *arguments, text="\n".join(sources) + "\n")
        return dict(zip(sources, lines.splitlines(), strict=True))

    systems = ["baseline", "control", "mt-dae", "teacher-bt1", "student", "combination", "final"]
    expected = {
        "systems": {x: translated("en", "--system", x, "--to", "ha") for x in systems},
        "export": {
            "ha": translated("en", "--model", "../export", "--to", "ha"),
            "en": translated("ha", "--model", "../export", "--to", "en"),
        },
        "lineage": {x: json.loads(teachback(workspace, "lineage", x, "--json")) for x in LINEAGES},
        "runs": json.loads(teachback(workspace, "lineage", "--json")),
        "diff": json.loads(teachback(workspace, "lineage", "--diff", "--json")),
        "compare": teachback(workspace, "compare", "previous", "current", "--format", "csv"),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False))


def kept(member):
    return None if member.name.removeprefix("workspace/") in LEFT_OUT else member


if __name__ == "__main__":
    with TemporaryDirectory(prefix="teachback-") as name, serving() as server:
        make(Path(name), server)
        with tarfile.open(sys.argv[1], "w:xz", preset=9) as archive:
            for path in sorted(Path(name).iterdir()):
                archive.add(path, path.name, filter=kept)
