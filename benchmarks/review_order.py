"""How well the review sheet's order finds the fifth of lines with the lowest sentence chrF.

python benchmarks/review_order.py MODEL CORPUS [MODEL CORPUS ...] [--fit]

MODEL is an export or a system's folder, and CORPUS has parallel/en-ha/test.en and so on.
With --fit it reads dev, and also prints weights for translation/text/confidence.py.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import sacrebleu
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from teachback import Translator
from teachback.serving.review_sheet import review_order
from teachback.translation.text import translator
from teachback.translation.text.confidence import ConfidenceSigns, weigh

BAD_SHARE = 0.2
PAIRS_TO_FIT = 3000  # of a good and a bad line, from each direction


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="MODEL CORPUS")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--lines", type=int, default=1000, help="a seeded sample of this many")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    rng, differences = np.random.default_rng(0), []
    print("direction  lines  chrF   AUC of: sheet  confidence  probability  length   first fifth")
    for model, corpus in zip(options.folders[::2], options.folders[1::2], strict=True):
        system = Translator(model, threads=options.threads)
        for source, target, pairs in sets(system, corpus, "dev" if options.fit else "test"):
            sample = random.Random(1).sample(pairs, min(options.lines, len(pairs)))
            with patch.object(translator, "weigh", wraps=weigh) as weighed:
                lines = system.review([x for x, _ in sample], source=source, target=target)
            chrf = np.array(
                [
                    sacrebleu.sentence_chrf(line.text, [reference]).score
                    for line, (_, reference) in zip(lines, sample, strict=True)
                ]
            )
            is_good = chrf > np.quantile(chrf, BAD_SHARE)
            print(f"{source}-{target:<7}{len(lines):5}{chrf.mean():6.1f}", aucs(lines, is_good))
            if options.fit:
                evidence = np.array([weigh(*call.args) for call in weighed.call_args_list])
                is_good = is_good[[0 < each.confidence < 1 for each in lines]]
                good, bad = (rng.choice(evidence[x], PAIRS_TO_FIT) for x in (is_good, ~is_good))
                differences.append(good - bad)
    if options.fit:
        print(fitted(np.vstack(differences)))


def sets(system: Translator, corpus: Path, name: str) -> Iterator[tuple[str, str, list]]:
    for source, target in system.directions:
        for pair in (f"{source}-{target}", f"{target}-{source}"):
            files = [corpus / "parallel" / pair / f"{name}.{each}" for each in (source, target)]
            if all(each.exists() for each in files):
                sides = (each.read_text(encoding="utf-8").splitlines() for each in files)
                yield source, target, [x for x in zip(*sides, strict=True) if all(x)]


def aucs(lines: list[translator.Translation], is_good: np.ndarray) -> str:
    places = rankdata([sum(review_order(each)) for each in lines], method="ordinal")
    orders = [
        places,
        [each.confidence for each in lines],
        [each.n_best[0].confidence for each in lines],
        [len(each.source) for each in lines],
    ]
    bad_in_first_fifth = 1 - is_good[places <= BAD_SHARE * len(lines)].mean()
    figures = "".join(f"{roc_auc_score(is_good, each):12.3f}" for each in orders)
    return f"   {figures}{bad_in_first_fifth:10.0%} bad"


def fitted(differences: np.ndarray) -> ConfidenceSigns:
    """Lines are compared only within a direction, as a sheet compares them."""
    both_ways, is_better = (
        np.vstack([differences, -differences]),
        np.repeat([1, 0], len(differences)),
    )
    weights = LogisticRegression(fit_intercept=False).fit(both_ways, is_better).coef_[0]
    return ConfidenceSigns(*weights.round(1).tolist())


if __name__ == "__main__":
    main()
