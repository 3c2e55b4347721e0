"""SentencePiece vocabularies, with fairseq's special ids and the recipe's tags."""

import io
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece

from teachback.corpus.normalisation import normalise
from teachback.errors import UserError

Tokens = list[int]

BOS, PAD, EOS, UNK, MASK, BT, HYP, SRC = range(8)
SPECIAL_PIECES = ("<s>", "<pad>", "</s>", "<unk>")  # fairseq leaves them out of its dictionaries
BT_PIECE = "<BT>"
_TAGS = ("<mask>", BT_PIECE, "<HYP>", "<SRC>")
WORD_START = "\u2581"
# The pieces depend on the number of threads, so it is not the machine's to choose.
_TRAINING_THREADS = 8


class Vocabulary:
    """Tags are control symbols: text never encodes to them, and they decode to nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._processor = load_sentencepiece(path)

    def __len__(self) -> int:
        return len(self._processor)

    @cached_property
    def pieces(self) -> list[str]:
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {piece: token for token, piece in enumerate(self.pieces)}

    @cached_property
    def unwritable(self) -> Tokens:
        """The tokens that are never part of a translation."""
        is_control, eos = self._processor.is_control, self._processor.eos_id()
        controls = [token for token in range(len(self)) if is_control(token) and token != eos]
        return [*controls, self._processor.unk_id()]

    def is_text(self, token: int) -> bool:
        """As against a tag, or a byte."""
        return not (self._processor.is_control(token) or self._processor.is_byte(token))

    @property
    def tags(self) -> list[str]:
        return [x for token, x in enumerate(self.pieces) if self._processor.is_control(token)]

    @property
    def characters(self) -> list[str]:
        return [piece for piece in self.pieces if len(piece) == 1]

    def cannot_spell(self, text: str) -> bool:
        """Ours fall back on bytes. Others' have only the characters of their own text."""
        return self._processor.unk_id() in self._processor.encode(text)

    def spell(self, foreign_piece: str) -> list[str]:
        """Another vocabulary's piece, in pieces of this one."""
        pieces: list[str] = self._processor.encode(foreign_piece.lstrip(WORD_START), out_type=str)
        if pieces and not foreign_piece.startswith(WORD_START):
            pieces[0] = pieces[0].removeprefix(WORD_START)
        return pieces

    def language_tag(self, language: str) -> int:
        return self.ids[language_piece(language)]

    def encode(self, lines: Iterable[str]) -> list[Tokens]:
        return list(self._processor.encode([normalise(line) for line in lines]))

    def as_pieces(self, tokens: Tokens) -> list[str]:
        return [self.pieces[token] for token in tokens]

    def decode(self, tokens: Tokens) -> str:
        # Byte pieces can spell a line break, which normalising removes.
        return normalise(self._processor.decode(tokens))

    def words(self, tokens: Tokens) -> list[Tokens]:
        starts_word, word = self.starts_word, tokens[:1]
        words = [word] if tokens else []
        for token in tokens[1:]:
            if starts_word[token]:
                words.append(word := [token])
            else:
                word.append(token)
        return words

    @cached_property
    def starts_word(self) -> list[bool]:
        """For each token."""
        return [piece.startswith(WORD_START) for piece in self.pieces]


def load_sentencepiece(path: Path) -> sentencepiece.SentencePieceProcessor:
    try:
        (processor := sentencepiece.SentencePieceProcessor()).LoadFromSerializedProto(
            path.read_bytes()
        )
    except (FileNotFoundError, RuntimeError):
        raise UserError(f"{path} is not a SentencePiece model, or is damaged or missing") from None
    return processor


def language_piece(language: str) -> str:
    return f"<2{language}>"


def source_piece(tag: str) -> str:
    return f"<from:{tag}>"


def tag_pieces(languages: Iterable[str], source_tags: Iterable[str]) -> list[str]:
    """They follow SPECIAL_PIECES in every vocabulary."""
    return [*_TAGS, *map(language_piece, languages), *map(source_piece, source_tags)]


def train_vocabulary(
    lines: Iterable[str],
    out: Path,
    size: int,
    algorithm: str,
    languages: Sequence[str],
    source_tags: Sequence[str] = (),
) -> Vocabulary:
    """Smaller than `size` where the text cannot fill it."""
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            model_type=algorithm,
            vocab_size=size,
            hard_vocab_limit=False,
            normalization_rule_name="identity",  # the default would turn ZWNJ into a space
            byte_fallback=True,
            character_coverage=0.9999,
            max_sentence_length=1 << 16,
            bos_id=BOS,
            pad_id=PAD,
            eos_id=EOS,
            unk_id=UNK,
            control_symbols=tag_pieces(languages, source_tags),
            num_threads=_TRAINING_THREADS,
            minloglevel=2,
        )
    except RuntimeError as error:
        if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
            raise UserError(
                f"{size} pieces cannot hold the characters of {', '.join(languages)}, the 256 "
                f"bytes and the tags; raise that vocabulary's size well above {needed[1]}"
            ) from None
        raise
    out.write_bytes(model.getvalue())
    return Vocabulary(out)
