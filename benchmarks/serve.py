"""Lines a second from `teachback serve` for 32 clients of one sentence each, against one batch.

    python benchmarks/serve.py EXPORT SOURCE_FILE --from en --to ha

Run it on an idle machine. The clients share its cores with the service.
"""

import argparse
import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import aiohttp
import psutil

from teachback import Translator

CLIENTS, ROUNDS = 32, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--lines", type=int, default=1000)
    options = parser.parse_args()
    # Distinct, because a batch translates a repeated sentence once.
    text = options.sources.read_text(encoding="utf-8")
    lines = list(dict.fromkeys(filter(None, text.splitlines())))[: options.lines]
    direction = {"source": options.source, "target": options.target}
    translator = Translator(options.export)

    with serving(options.export) as (service, address):
        url = f"{address}/translate"
        translator.translate(lines[:CLIENTS], **direction)
        asyncio.run(as_clients(url, lines[:CLIENTS], direction))
        ratios = []
        for _ in range(ROUNDS):
            start, cpu_start = time.perf_counter(), cpu_seconds(service)
            expected = translator.translate(lines, **direction)
            middle, cpu_middle = time.perf_counter(), cpu_seconds(service)
            found = asyncio.run(as_clients(url, lines, direction))
            batch, served = middle - start, time.perf_counter() - middle
            cpu = (cpu_seconds(service) - cpu_middle) / (cpu_middle - cpu_start)
            ratios.append(batch / served)
            same = sum(found[line] == x for line, x in zip(lines, expected, strict=True))
            print(
                f"one batch {len(lines) / batch:.0f} lines/s, {CLIENTS} clients "
                f"{len(lines) / served:.0f} lines/s for {cpu:.2f} times the CPU; "
                f"{same} of {len(lines)} lines the same"
            )
    print(f"{CLIENTS} clients get {median(ratios):.0%} of one batch's speed, with no error.")


@contextmanager
def serving(export: Path) -> Iterator[tuple[int, str]]:
    """The service's process id, and its address."""
    command = [sys.executable, "-m", "teachback", "serve", "--model", export, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            yield service.pid, service.stderr.readline().split()[-1]
        finally:
            service.terminate()


def cpu_seconds(service: int) -> float:
    """Of the service and this process together."""
    return time.process_time() + sum(psutil.Process(service).cpu_times()[:2])


async def as_clients(url: str, lines: list[str], direction: dict[str, str]) -> dict[str, str]:
    """Each client sends its next line when it has its answer. Any error ends the benchmark."""
    remaining, found = iter(lines), {}

    async def client(session: aiohttp.ClientSession) -> None:
        for line in remaining:
            async with session.post(url, json={"q": line, **direction}) as response:
                found[line] = (await response.json())["translatedText"]

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await asyncio.gather(*(client(session) for _ in range(CLIENTS)))
    return found


if __name__ == "__main__":
    main()
