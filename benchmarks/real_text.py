"""How an export copes with text as people write it.

python benchmarks/real_text.py EXPORT SOURCE_FILE REFERENCE_FILE --from en --to ha
"""

import argparse
import random
from pathlib import Path

import sacrebleu

from teachback import Translator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("export", "sources", "references"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", dest="target")
    parser.add_argument("--lines", type=int, default=300, help="a seeded sample of this many")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    sides = (
        x.read_text(encoding="utf-8").splitlines() for x in (options.sources, options.references)
    )
    pairs = list(zip(*sides, strict=True))
    pairs = random.Random(1).sample(pairs, min(options.lines, len(pairs)) // 3 * 3)
    sources, references = map(list, zip(*pairs, strict=True))
    direction = {"source": options.source, "target": options.target}
    splitting, whole = (
        Translator(options.export, threads=options.threads, split_sentences=each)
        for each in (True, False)
    )

    def report(name: str, found: list[str], wanted: list[str], lowercase: bool = False) -> None:
        bleu = sacrebleu.corpus_bleu(found, [wanted], lowercase=lowercase).score
        print(f"{name:<48}{bleu:5.1f} BLEU", flush=True)

    found = splitting.translate(sources, **direction)
    report(f"{len(sources)} lines as they are", found, references)
    report("  case aside", found, references, lowercase=True)
    for name, recase in (("in capitals", str.upper), ("in title case", as_title)):
        recased = splitting.translate(map(recase, sources), **direction)
        report(f"  {name}, case aside", recased, references, lowercase=True)

    # Scored in threes either way, because joining lines adds n-grams.
    ended, wanted = list(map(as_sentence, sources)), threes(list(map(as_sentence, references)))
    report("as sentences, one to a line", threes(splitting.translate(ended, **direction)), wanted)
    report("  three to a line", splitting.translate(threes(ended), **direction), wanted)
    report("  three to a line, not split", whole.translate(threes(ended), **direction), wanted)


def as_sentence(line: str) -> str:
    """Headlines and phrases get a full stop, as they would need in a paragraph."""
    return line if line.rstrip("\"'”“’»)").endswith(tuple(".!?।。")) else f"{line}."


def as_title(line: str) -> str:
    return " ".join(word[:1].upper() + word[1:] for word in line.split())


def threes(lines: list[str]) -> list[str]:
    return [" ".join(lines[start : start + 3]) for start in range(0, len(lines), 3)]


if __name__ == "__main__":
    main()
