"""Tiny models of each family, with random weights, laid out as their publishers' are."""

import io
import json

import sentencepiece
import torch
import transformers
from safetensors.torch import save_file

from support import toy

_BART = {
    **{"d_model": 16, "max_position_embeddings": 128, "init_std": 1.0, "scale_embedding": True},
    **{f"{stack}_layers": 1 for stack in ("encoder", "decoder")},
    **{f"{stack}_ffn_dim": 16 for stack in ("encoder", "decoder")},
    **{f"{stack}_attention_heads": 2 for stack in ("encoder", "decoder")},
}
NLLB_CODES = [
    "eng_Latn",
    "hau_Latn",
    "zul_Latn",
    "yor_Latn",
    "arb_Arab",
    "arb_Latn",
    "swh_Latn",
    "zho_Hans",
    "zho_Hant",
]


def _pieces(file, more_text=(), **options):
    lines = [line for language in ("en", "ha", "zu") for line in toy.lines(language, 50, seed=0)]
    lines += ["translate English to Hausa:", *more_text]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=(model := io.BytesIO()),
        vocab_size=90 + len(more_text),
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **options,
    )
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return {processor.id_to_piece(n): processor.get_score(n) for n in range(3, len(processor))}


def _write_ids(file, pieces):
    file.write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
    return str(file)


def _saved(folder, tokenizer, kind, config):
    torch.manual_seed(0)
    tokenizer.save_pretrained(folder)
    kind(config).save_pretrained(folder)
    return folder


def nllb(folder, more_text=(), nameless_rows=0, **shape):
    pieces = _pieces(folder / "sentencepiece.bpe.model", more_text, model_type="bpe")
    ids = {piece: n for n, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    halves = ((piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece)))
    merges = [(left, right) for left, right in halves if left in ids and right in ids]
    if nameless_rows:  # in the hub's order
        ids |= {piece: n for n, piece in enumerate([*NLLB_CODES, "<mask>"], len(ids))}
    tokenizer = transformers.NllbTokenizer(ids, merges, extra_special_tokens=NLLB_CODES)
    config = transformers.M2M100Config(vocab_size=len(tokenizer) + nameless_rows, **_BART | shape)
    return _saved(folder, tokenizer, transformers.M2M100ForConditionalGeneration, config)


def m2m_100(folder):
    pieces = _pieces(file := folder / "sentencepiece.bpe.model", model_type="bpe")
    ids = _write_ids(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *pieces])
    tokenizer = transformers.M2M100Tokenizer(ids, str(file))
    size = 4 + len(pieces) + len(tokenizer.lang_code_to_id) + tokenizer.num_madeup_words
    config = transformers.M2M100Config(vocab_size=size, **_BART)
    return _saved(folder, tokenizer, transformers.M2M100ForConditionalGeneration, config)


def opus_mt(folder, target="ha", tags=(), source="en"):
    files = [folder / "source.spm", folder / "target.spm"]
    text = dict.fromkeys([*_pieces(files[0]), *_pieces(files[1], model_type="bpe")])
    pieces = ["</s>", "<unk>", *text, *tags, "<pad>"]
    ids, pad = _write_ids(folder / "vocab.json", pieces), len(pieces) - 1
    tokenizer = transformers.MarianTokenizer(
        *map(str, files), ids, source_lang=source, target_lang=target
    )
    special = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = transformers.MarianConfig(
        vocab_size=len(pieces), **special, **_BART, forced_eos_token_id=None
    )
    return _saved(folder, tokenizer, transformers.MarianMTModel, config)


def t5(folder):
    pieces = _pieces(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    scores = dict.fromkeys(["<pad>", "</s>", "<unk>"], 0.0) | pieces
    tokenizer = transformers.T5Tokenizer(list(scores.items()), extra_ids=0)
    config = transformers.T5Config(
        **{"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2},
        vocab_size=len(tokenizer),
        decoder_start_token_id=0,
        initializer_factor=4.0,
        task_specific_params={"translation_en_to_ha": {"prefix": "translate English to Hausa: "}},
    )
    return _saved(folder, tokenizer, transformers.T5ForConditionalGeneration, config)


def madlad(folder):
    """Also gives the model, because some versions of transformers misread this checkpoint."""
    tags = ["<2en>", "<2ha>", "<2hi>", "<2hi_Latn>", "<2fr>", "<2fr_CA>", "<2back_translated>"]
    pieces = _pieces(folder / "spiece.model", user_defined_symbols=tags)
    scores = dict.fromkeys(["<unk>", "<s>", "</s>"], 0.0) | pieces
    tokenizer = transformers.T5Tokenizer(list(scores.items()), extra_ids=0, pad_token="<s>")
    config = transformers.T5Config(
        **{"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2},
        **{"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2},
        vocab_size=len(tokenizer),
        initializer_factor=2.0,
        tie_word_embeddings=False,
    )
    torch.manual_seed(0)
    model = transformers.T5ForConditionalGeneration(config).eval()
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.shared.weight))
    tokenizer.save_pretrained(folder)
    (folder / "config.json").write_text(
        json.dumps(config.to_dict() | {"tie_word_embeddings": False})
    )
    absent = ("shared.weight", "encoder.embed_tokens.weight")
    weights = {name: each for name, each in model.state_dict().items() if name not in absent}
    save_file(weights, folder / "model.safetensors")
    return folder, model


def sentence_encoder(folder):
    """A bag of words, in which a toy word means the same in every language."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = [word for language in ("en", "ha") for word in toy.WORDS[language]]
    tokenizer = Tokenizer(models.WordLevel({x: n for n, x in enumerate([*words, "?"])}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    meanings = torch.cat([torch.eye(10), torch.eye(10), torch.zeros(1, 10)])
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, meanings)], device="cpu").save(
        str(folder), create_model_card=False
    )
    return folder
