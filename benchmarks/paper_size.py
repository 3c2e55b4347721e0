"""One update of the wmt21 profile's teacher, with its vocabulary size and batch, on real text."""

import argparse
import resource
from importlib.resources import files
from pathlib import Path

from ruamel.yaml import YAML

from stage_runs import facts, pair_sources, run, temporary_workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--batch-tokens", type=int, help="in place of the profile's")
    options = parser.parse_args()
    corpus = options.corpus.resolve()

    params = YAML(typ="safe").load(
        files("teachback.config").joinpath("profiles/wmt21.yaml").read_text()
    )
    pairs = {pair: pair_sources(corpus, pair) for pair in params["data"]["pairs"]}
    for pair, sources in pairs.items():  # one direction of dev, which takes longer than an update
        sources |= {"directions": [pair]} if pair == "xh-zu" else {"helper": True}
    monolingual = {each: str(corpus / f"mono/{each}.txt") for each in params["data"]["monolingual"]}
    params["data"] = {"pairs": pairs, "monolingual": monolingual}
    params["language_id"], params["combination"]["with_source"] = {"default": "none"}, False
    params["vocabulary"]["algorithm"] = "bpe"  # which fills 64,000 pieces from little text
    params["multilingual"]["training"]["updates"] = 1
    if options.batch_tokens:
        params["multilingual"]["training"]["batch_tokens"] = options.batch_tokens

    with temporary_workspace():
        run(params, "multilingual-mt-mlm-dae")
        model, pieces = facts("multilingual-mt-mlm-dae"), facts("vocab-multilingual")["size"]
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{model['parameters']:,} parameters, {pieces:,} pieces, "
        f"{model['target_tokens']:,} labels: "
        f"{model['seconds']:.0f} s on {model['device']} with validation, in {gigabytes:.1f} GB; "
        f"{model['curve'][0]}"
    )


if __name__ == "__main__":
    main()
