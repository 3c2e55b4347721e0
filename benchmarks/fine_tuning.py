"""Fine-tuning beside training from scratch, for where NLLB itself cannot be had.

transformers trains a small model of NLLB's architecture on the related pairs, and saves it as the
hub would. teachback then fine-tunes it on a pair whose bitext it has not seen.
"""

import argparse
import io
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers

from stage_runs import facts, pair_sources, run, temporary_workspace
from teachback.config.models import Architecture, Runtime
from teachback.corpus.folder import read_lines
from teachback.corpus.normalisation import matching_key
from teachback.evaluation.tables import aligned
from teachback.pretrained.architecture import settings_for
from teachback.training.device import prepare_device, product_precision

CODES = {"en": "eng_Latn", "xh": "xho_Latn", "zu": "zul_Latn"}
RELATED, PAIR = ("en-xh", "en-zu"), "xh-zu"
SHAPE, PIECES, BATCH_TOKENS, LONGEST = Architecture(), 2000, 2048, 100
TRAINING = {"optimizer": "muon", "batch_tokens": BATCH_TOKENS, "weight_decay": 0.05}
TRAINING |= {"warmup_updates": 50, "dropout": 0.05, "validate_every": 100}

Example = tuple[list[int], list[int]]


def related_text(corpus: Path) -> Iterator[dict[str, str]]:
    """Without any sentence of the pair's dev or test."""
    held_out = [x for part in ("dev", "test") for x in corpus.glob(f"parallel/{PAIR}/{part}.*")]
    keys = {matching_key(line) for file in held_out for line in read_lines(file)}
    for pair in RELATED:
        sides = (read_lines(corpus / f"parallel/{pair}/train.{x}") for x in pair.split("-"))
        for row in zip(*sides, strict=True):
            if keys.isdisjoint(map(matching_key, row)):
                yield dict(zip(pair.split("-"), row, strict=True))


def make_tokenizer(rows: list[dict[str, str]], folder: Path) -> Any:
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for row in rows for line in row.values()),
        model_writer=(model := io.BytesIO()),
        model_type="bpe",
        vocab_size=PIECES,
        minloglevel=2,
    )
    (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = processor.id_to_piece(list(range(3, PIECES)))
    ids = {piece: n for n, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    halves = ((piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece)))
    merges = [(left, right) for left, right in halves if left in ids and right in ids]
    return transformers.NllbTokenizer(ids, merges, extra_special_tokens=list(CODES.values()))


def batches(examples: list[Example]) -> Iterator[list[Example]]:
    """Of like lengths and few shapes, without end."""
    rng, buckets = random.Random(1), {}
    while True:
        for example in rng.sample(examples, len(examples)):
            length = -(-max(map(len, example)) // 8) * 8
            buckets.setdefault(length, []).append(example)
            if length * len(buckets[length]) >= BATCH_TOKENS:
                yield buckets.pop(length)


def pretrain(corpus: Path, updates: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    tokenizer = make_tokenizer(rows := list(related_text(corpus)), folder)

    def encoded(language: str, line: str) -> list[int]:
        tokens = tokenizer(line, add_special_tokens=False).input_ids
        return [tokenizer.convert_tokens_to_ids(CODES[language]), *tokens, tokenizer.eos_token_id]

    pairs = [tuple(encoded(*side) for side in row.items()) for row in rows]
    examples = [x for pair in pairs for x in (pair, pair[::-1]) if max(map(len, x)) <= LONGEST]
    no_dropout = ("dropout", "attention_dropout", "encoder_layerdrop", "decoder_layerdrop")
    config = transformers.M2M100Config(
        **settings_for(SHAPE),
        **dict.fromkeys(no_dropout, 0.0),
        vocab_size=len(tokenizer),
        init_std=SHAPE.width**-0.5,
    )
    torch.manual_seed(1)
    model = transformers.M2M100ForConditionalGeneration(config).train()
    is_matrix = {x: x.ndim == 2 and ".layers." in name for name, x in model.named_parameters()}
    matrices, others = ([x for x in is_matrix if is_matrix[x] == y] for y in (True, False))
    optimisers = [
        torch.optim.Muon(matrices, 0.01, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 0.01, (0.9, 0.98), weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda n: min((n + 1) / 100, 1 - n / updates))
        for each in optimisers
    ]
    prepare_device(runtime := Runtime(device="cpu", threads=1))
    is_mixed = product_precision(runtime, SHAPE) == torch.bfloat16
    for _, batch in zip(range(updates), batches(examples), strict=False):
        source, target = (
            tokenizer.pad({"input_ids": list(side)}, pad_to_multiple_of=8, return_tensors="pt")
            for side in zip(*batch, strict=True)
        )
        labels = target.input_ids.masked_fill(target.attention_mask == 0, -100)
        with torch.autocast("cpu", torch.bfloat16, enabled=is_mixed):
            model(**source, labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for each in (*optimisers, *schedules):
            each.step()
        model.zero_grad()
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)


def scores(corpus: Path, model: Path, updates: int, init: str, rate: float) -> dict[str, Any]:
    params = {
        "data": {"pairs": {PAIR: pair_sources(corpus, PAIR) | {"directions": PAIR}}},
        "vocabulary": {"pair_size": PIECES, "multilingual_size": PIECES},
        "pretrained": {"untuned": {"path": str(model), "directions": PAIR}},
        "baseline": {"init": init, "training": {"updates": updates, "learning_rate": rate}},
        "training": TRAINING,
        "runtime": {"threads": 1},
    }
    systems = ["baseline", "untuned" if init == "untuned" else "copy"]
    with temporary_workspace():
        run(params, *(f"evaluate-{name}" for name in systems))
        return {name: facts(f"evaluate-{name}")["scores"] for name in systems}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help=f"with {PAIR}, {' and '.join(RELATED)}")
    parser.add_argument("model", type=Path, help="where the small model goes, or already is")
    parser.add_argument("--pretraining", type=int, default=1200, help="updates")
    parser.add_argument("--updates", type=int, default=500)
    given = parser.parse_args()
    corpus, model = given.corpus.resolve(), given.model.resolve()
    if not model.exists():
        pretrain(corpus, given.pretraining, model)
    tuned = scores(corpus, model, given.updates, "untuned", 0.006)
    scratch = scores(corpus, model, given.updates, "scratch", 0.012)
    found = {
        "copy": scratch["copy"],
        "untuned": tuned["untuned"],
        "from scratch": scratch["baseline"],
        "fine-tuned": tuned["baseline"],
    }
    columns = [(name, metric) for name in ("dev", "test") for metric in ("bleu", "chrf")]
    rows = [[x, *(f"{found[x][name][PAIR][y]:.1f}" for name, y in columns)] for x in found]
    print(aligned([[PAIR, *map(" ".join, columns)], *rows]))


if __name__ == "__main__":
    main()
