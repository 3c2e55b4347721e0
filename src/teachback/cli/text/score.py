"""teachback score"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.corpus.normalisation import on_one_line
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.sources import require_same_length
from teachback.errors import UserError
from teachback.evaluation import metrics
from teachback.evaluation.tables import aligned


def score(hypotheses: list[str], references: list[str], language: str, as_json: bool) -> None:
    first, *further = map(_lines, references)
    if not any(first):
        raise UserError(f"{references[0]} has no text; give the reference translations as --ref")
    counts = [(name, len(lines)) for name, lines in zip(references, [first, *further], strict=True)]
    results = []
    for file in hypotheses:
        lines = _lines(file)
        require_same_length([(file, len(lines)), *counts])
        results.append((file, metrics.score(lines, first, language, further)))

    if as_json:
        print(json.dumps([{"file": file, **scores} for file, scores in results], indent=1))
        return
    sample = results[0][1]
    columns = {name: label for name, label in metrics.COLUMNS.items() if name in sample}
    rows = [[file, *(f"{scores[name]:.2f}" for name in columns)] for file, scores in results]
    print(aligned([["file", *columns.values()], *rows]), end="\n\n")
    for name, label in metrics.METRICS.items():
        print(label, sample[f"{name}_signature"])


def _lines(name: str) -> list[str]:
    with TemporaryDirectory() as scratch:
        return list(map(on_one_line, Document.from_argument(name, Path(scratch)).lines()))
