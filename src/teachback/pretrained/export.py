"""A system's model as a folder that transformers loads: our Transformer is its M2M-100."""

from pathlib import Path
from typing import Any

import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.vocabulary import BOS, EOS, PAD, SPECIAL_PIECES, UNK, Vocabulary
from teachback.errors import UserError
from teachback.pretrained.architecture import settings_for
from teachback.pretrained.sentencepiece_model import read_model, text_pieces
from teachback.translation.export import EMBEDDING
from teachback.translation.manifest import VOCABULARY, WEIGHTS, ModelManifest, Prompt, read_manifest
from teachback.translation.standalone import Format

_TOKENS = {"bos": BOS, "pad": PAD, "eos": EOS}


def _write(system: Path, direction: Direction, decoding: Decoding, out: Path) -> None:
    manifest = read_manifest(system)
    if not isinstance(manifest, ModelManifest):
        raise UserError(
            "a combination is three models, and transformers loads one; add --system student"
        )
    if manifest.architecture.norm != "pre":
        raise UserError(
            "transformers has no such model with `norm: post`; use --format ctranslate2"
        )
    if settings := manifest.architecture.classic_settings:
        raise UserError(
            "transformers has no such model; use --format ctranslate2, "
            f"or train one with {settings}"
        )
    vocabulary, prompt = Vocabulary(system / VOCABULARY), manifest.prompt(direction)
    ids: dict[str, Any] = {f"{name}_token_id": token for name, token in _TOKENS.items()}
    ids["decoder_start_token_id"] = EOS

    transformers.M2M100Config(
        **settings_for(manifest.architecture),
        **ids,
        architectures=["M2M100ForConditionalGeneration"],
        vocab_size=len(vocabulary),
        max_position_embeddings=manifest.positions,
        encoder_layerdrop=0.0,
        decoder_layerdrop=0.0,
    ).save_pretrained(out)
    start = [vocabulary.ids[piece] for piece in prompt.target]
    beam_search: dict[str, Any] = {
        "num_beams": decoding.beam_size,
        "length_penalty": decoding.length_penalty,
        "early_stopping": True,  # as CTranslate2 ends its search
    }
    transformers.GenerationConfig(
        **ids,
        forced_bos_token_id=start[0] if start else None,
        suppress_tokens=[token for token in vocabulary.unwritable if token not in start],
        **(beam_search if decoding.beam_size > 1 else {}),
        max_length=2 * manifest.max_sentence_tokens,
    ).save_pretrained(out)
    weights = {
        f"model.{'shared.weight' if name == EMBEDDING else name}": tensor
        for name, tensor in load_file(system / WEIGHTS).items()
        if not name.startswith("mlm_head.")
    }
    save_file(weights, out / "model.safetensors", metadata={"format": "pt"})
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=_tokenizer(vocabulary, prompt),
        **{f"{name}_token": SPECIAL_PIECES[x] for name, x in (_TOKENS | {"unk": UNK}).items()},
        extra_special_tokens=vocabulary.as_pieces([x for x in vocabulary.unwritable if x > UNK]),
        split_special_tokens=True,
        model_input_names=["input_ids", "attention_mask"],
    ).save_pretrained(out)


def _tokenizer(vocabulary: Vocabulary, prompt: Prompt) -> Tokenizer:
    """It splits text as the SentencePiece model does, and adds the tags for one direction."""
    proto, ids = read_model(vocabulary.path), vocabulary.ids
    has_bytes = proto.trainer_spec.byte_fallback
    if proto.trainer_spec.model_type == proto.trainer_spec.BPE:
        best_first = [x.piece for x in sorted(text_pieces(proto), key=lambda each: -each.score)]
        halves = ((piece[:n], piece[n:]) for piece in best_first for n in range(1, len(piece)))
        merges = [(left, right) for left, right in halves if left in ids and right in ids]
        unknown = SPECIAL_PIECES[UNK]
        model = models.BPE(ids, merges, unk_token=unknown, fuse_unk=True, byte_fallback=has_bytes)
        tokenizer = Tokenizer(model)
    else:
        scored = [(each.piece, each.score) for each in proto.pieces]
        tokenizer = Tokenizer(models.Unigram(scored, UNK, has_bytes))
    rules = proto.normalizer_spec.precompiled_charsmap
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            *([normalizers.Precompiled(rules)] if rules else []),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Strip(),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Sequence([decoders.Metaspace(), decoders.ByteFallback()])
    tags = [*prompt.source, SPECIAL_PIECES[EOS]]
    tokenizer.post_processor = processors.TemplateProcessing(
        single=[*tags[:-1], "$A", tags[-1]], special_tokens=[(tag, ids[tag]) for tag in tags]
    )
    return tokenizer


def _usage(direction: Direction, prompt: Prompt, decoding: Decoding) -> str:
    return """\
```python
import sys
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer, model = AutoTokenizer.from_pretrained("."), AutoModelForSeq2SeqLM.from_pretrained(".")
for sentence in sys.stdin:
    (tokens,) = model.generate(**tokenizer(sentence, return_tensors="pt"))
    print(tokenizer.decode(tokens, skip_special_tokens=True))
```
"""


TRANSFORMERS_FORMAT = Format(_write, _usage)
