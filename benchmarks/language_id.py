"""How much of a corpus's monolingual text each language identifier keeps."""

import argparse
from pathlib import Path
from typing import Any

from stage_runs import facts, pair_sources, run, temporary_workspace
from teachback.corpus.language_id.identifiers import WRONG_LANGUAGE, FastText
from teachback.evaluation.tables import aligned


def keep_rates(corpus: Path, languages: list[str], settings: dict[str, Any]) -> dict[str, str]:
    """Of the lines that pass the other filters, and what most of the rest were taken for."""
    pairs = [path.name for path in sorted(corpus.glob("parallel/*"))]
    data = {
        "pairs": {pair: pair_sources(corpus, pair) for pair in pairs},
        "monolingual": {each: str(corpus / "mono" / f"{each}.txt") for each in languages},
    }
    rates = {}
    with temporary_workspace():
        run({"data": data, "language_id": settings}, *(f"prepare-{each}" for each in languages))
        for language in languages:
            found = facts(f"prepare-{language}")
            foreign = {
                reason.removeprefix(WRONG_LANGUAGE): count
                for reason, count in found["dropped"].items()
                if reason.startswith(WRONG_LANGUAGE)
            }
            tested = found["kept"] + sum(foreign.values())
            rates[language] = f"{found['kept'] / tested:.1%}"
            if foreign and max(foreign.values()) >= 0.01 * tested:
                other = max(foreign, key=foreign.__getitem__)
                rates[language] += f" ({other} {foreign[other] / tested:.1%})"
            if settings["default"] == "auto":
                rates[language] = str(facts("language-id")["chosen"][language])
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder as for `teachback init --corpus`")
    parser.add_argument("--lid176", type=Path, help="fastText's lid.176.ftz or lid.176.bin")
    arguments = parser.parse_args()
    corpus = arguments.corpus.resolve()
    languages = [path.stem for path in sorted(corpus.glob("mono/*.txt"))]

    columns = {
        name: keep_rates(corpus, languages, {"default": name})
        for name in ("cld2", "polyglot", "fasttext", "auto")
    }
    if model := arguments.lid176:
        known = sorted(set(languages) & FastText(model).languages)
        settings = {"default": "fasttext", "fasttext_model": str(model.resolve())}
        columns["lid.176"] = keep_rates(corpus, known, settings)
    rows = [[each, *(rates.get(each, "-") for rates in columns.values())] for each in languages]
    print(aligned([["", *columns], *rows]))


if __name__ == "__main__":
    main()
