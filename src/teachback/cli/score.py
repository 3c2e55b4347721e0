"""teachback score"""

import json
from pathlib import Path

from teachback.corpus.reading import read_segments, require_same_length
from teachback.errors import UserError
from teachback.evaluation import metrics
from teachback.evaluation.tables import aligned


def score(hypotheses: list[str], reference: str, language: str, as_json: bool) -> None:
    references = list(read_segments(Path(reference)))
    if not any(line.strip() for line in references):
        raise UserError(f"{reference} has no text; give the reference translations as --ref")
    results = []
    for file in hypotheses:
        lines = list(read_segments(Path(file)))
        require_same_length({file: len(lines), reference: len(references)})
        results.append((file, metrics.score(lines, references, language)))

    if as_json:
        print(json.dumps([{"file": file, **scores} for file, scores in results], indent=1))
        return
    first = results[0][1]
    rows = [["file", "BLEU", "chrF", *(["BLEU (NFC)"] if "bleu_nfc" in first else [])]]
    for file, scores in results:
        values = [scores["bleu"], scores["chrf"], scores.get("bleu_nfc")]
        rows.append([file, *(f"{value:.2f}" for value in values if value is not None)])
    print(
        aligned(rows),
        f"\nBLEU {first['bleu_signature']}",
        f"chrF {first['chrf_signature']}",
        sep="\n",
    )
