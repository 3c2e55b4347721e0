"""`make bench`: teachback beside fairseq and Marian. Run it on an otherwise idle machine."""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from peers import decoding, marian, quality, scale, training_speed
from peers.task import HAS_BFLOAT16, IN_BFLOAT16, Task
from teachback.config.models import Architecture
from teachback.corpus.folder import column_file, count_rows, read_lines, write_lines
from teachback.corpus.samples import sample
from teachback.evaluation.metrics import score
from teachback.evaluation.tables import aligned

# Each with the updates that are timed in a round.
MODELS = {
    "3+3 layers, width 256": (
        Architecture(encoder_layers=3, decoder_layers=3, width=256, feed_forward=1024, heads=4),
        20,
    ),
    "Transformer base": (
        Architecture(
            encoder_layers=6, decoder_layers=6, width=512, feed_forward=2048, heads=8, norm="post"
        ),
        5,
    ),
}
LINES_DECODED = 1500


def training(options: argparse.Namespace) -> None:
    task = Task.prepare(options.corpus, options.pair, 8000, options.work)
    setup = training_speed.Setup()
    setups = dict.fromkeys(options.peers, setup)
    if HAS_BFLOAT16:  # Marian has none on a CPU
        setups |= {peer + IN_BFLOAT16: setup.in_bfloat16() for peer in ("teachback", "fairseq")}
    for name, (shape, updates) in list(MODELS.items())[: options.models]:
        speeds, rates = {peer: [] for peer in setups}, []
        for round_number in range(options.rounds):
            for peer in _rotated(list(setups), round_number):
                rates.append(training_speed.matrix_multiply_rate(setup.runtime))
                trainer, seed = peer.removesuffix(IN_BFLOAT16), round_number + 1
                speeds[peer].append(
                    training_speed.measure(trainer, task, shape, updates, seed, setups[peer])
                )
        by_peer = {peer: [each.tokens_per_second for each in speeds[peer]] for peer in speeds}
        sizes = {
            peer: f"{median(each.tokens_per_update for each in speeds[peer]):,.0f}"
            for peer in speeds
        }
        _print_speeds(name, "target tokens/s", by_peer, {"tokens an update": sizes})
        ours, theirs = (
            max(median(each) for peer, each in by_peer.items() if peer.startswith(trainer))
            for trainer in ("teachback", "fairseq")
        )
        print(f"Each at its fastest, teachback is {ours / theirs:.2f} times as fast as fairseq")
        share = training_speed.operations_per_target_token(task, shape) / median(rates)
        shares = (f"{peer} {median(by_peer[peer]) * share:.0%}" for peer in options.peers)
        print(
            f"Share of the CPU's {median(rates) / 1e9:.0f} GFLOP/s: {', '.join(shares)}\n",
            flush=True,
        )


def bleu(options: argparse.Namespace) -> None:
    task = Task.prepare(options.corpus, options.pair, 4000, options.work)
    efforts = quality.train_all(task, options.peers)
    rows = [["Trained by", "target tokens", "seconds", "of fairseq's", "dev BLEU", "test BLEU"]]
    for peer, effort in efforts.items():
        decoder = "Marian" if peer == "Marian" else "teachback"
        system = quality.trained(task, peer) / "system"
        found = (_bleu(decoder, task, system, options.corpus, part) for part in ("dev", "test"))
        times = f"{effort.seconds:.0f}", f"{effort.seconds / efforts['fairseq'].seconds:.2f}"
        rows.append([peer, f"{effort.target_tokens:,}", *times, *(f"{x:.1f}" for x in found)])
    print(aligned(rows) + "\n", flush=True)


def back_translation(options: argparse.Namespace) -> None:
    task = Task.prepare(options.corpus, options.pair, 4000, options.work)
    quality.train_all(task, options.peers)
    system, language = quality.trained(task, "teachback") / "system", task.direction.source
    monolingual, text = options.corpus / "mono", options.work / "monolingual"
    every_line = read_lines(column_file(monolingual, language))
    chosen = sample(every_line, count_rows(monolingual, language), LINES_DECODED, seed=1)
    lines, speeds = write_lines(column_file(text, language), chosen), defaultdict(list)
    for round_number in range(options.rounds):
        for peer in _rotated(options.peers, round_number):
            started = time.perf_counter()
            decoding.translate(peer, task, system, text)
            speeds[peer].append(lines / (time.perf_counter() - started))
    bleus = {peer: f"{_bleu(peer, task, system, options.corpus, 'test'):.2f}" for peer in speeds}
    _print_speeds("Beam 5", "lines/s", speeds, {"test BLEU": bleus})


def memory(options: argparse.Namespace) -> None:
    task = Task.prepare(options.corpus, options.pair, 4000, options.work)
    pairs, rows = count_rows(task.train, task.direction.source), [["Pairs", "peak private MB"]]
    for copies in (1, 10, 100):
        rows.append([f"{pairs * copies:,}", f"{scale.peak_private_megabytes(task, copies):.0f}"])
    print(aligned(rows) + "\n", flush=True)


PARTS = {
    each.__name__.replace("_", "-"): each for each in (training, bleu, back_translation, memory)
}


def _rotated(peers: list[str], turns: int) -> list[str]:
    return peers[turns % len(peers) :] + peers[: turns % len(peers)]


def _bleu(peer: str, task: Task, system: Path, corpus: Path, part: str) -> float:
    (source, target), text = task.direction.languages, task.folder / part
    files = corpus / "parallel" / str(task.direction)
    write_lines(column_file(text, source), read_lines(files / f"{part}.{source}"))
    references = list(read_lines(files / f"{part}.{target}"))
    return score(decoding.translate(peer, task, system, text), references, target)["bleu"]


def _print_speeds(
    title: str, unit: str, speeds: dict[str, list[float]], more: dict[str, dict[str, str]]
) -> None:
    rows = [[title, f"median {unit}", "rounds", "teachback's ratio", *more]]
    for peer, rounds in speeds.items():
        ratio = median(speeds["teachback"]) / median(rounds)
        listed = " ".join(f"{speed:.0f}" for speed in rounds)
        extras = (column[peer] for column in more.values())
        rows.append([peer, f"{median(rounds):,.0f}", listed, f"{ratio:.2f}", *extras])
    print(aligned(rows), flush=True)


def _has_marian() -> bool:
    command = [sys.executable, "-c", "import pymarian"]
    tried = subprocess.run(command, env=marian.ENVIRONMENT, capture_output=True, text=True)
    if tried.returncode:
        print(f"Marian is left out: {tried.stderr.splitlines()[-1]}")
    return not tried.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--pair", default="en-ha")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--models", type=int, help="how many to time, smallest first")
    parser.add_argument("--work", type=Path, help="keeps the trained models for another time")
    parser.add_argument("--without-marian", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        options.corpus, options.work = (
            options.corpus.resolve(),
            Path(options.work or temporary).resolve(),
        )
        options.peers = ["teachback", "fairseq"]
        if not options.without_marian and _has_marian():
            options.peers.append("Marian")
        for part in options.only:
            PARTS[part](options)


if __name__ == "__main__":
    main()
