"""Runs CTranslate2 over pieces, in batches of similar length, on every core or every GPU."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import ctranslate2

from teachback.config.models import Decoding, DecodingPrecision, Runtime
from teachback.corpus.samples import batched
from teachback.errors import UserError, exhaustion
from teachback.translation.cublas import load_installed_cublas, missing_cublas_explained

Sentence = list[str]  # of pieces
T = TypeVar("T")

_LENGTH_STEP = 16
_SMALLEST_BATCH = 64  # tokens
# A larger batch's logits get fresh pages from the system each time, which doubles the time.
_SCORED_AT_ONCE_ON_A_CPU = 64  # tokens


class BeamSearch:
    def __init__(
        self,
        model: Path,
        unwritable: Iterable[str],
        positions: int,
        decoding: Decoding,
        runtime: Runtime,
    ) -> None:
        self._unwritable = set(unwritable)
        self._positions = positions
        self._decoding = decoding
        self._batch_tokens = runtime.decode_batch_tokens
        gpus = decoding_gpus(runtime)
        device = "cuda" if gpus else "cpu"
        self._most_scored = runtime.decode_batch_tokens if gpus else _SCORED_AT_ONCE_ON_A_CPU
        # On a GPU, CTranslate2 takes quadratic time over the pieces to suppress in a batch.
        self.suppresses_only_on_retry = bool(gpus)
        if gpus:
            load_installed_cublas()
        try:
            self._translator = ctranslate2.Translator(
                str(model),
                device=device,
                device_index=list(range(gpus or 1)),
                compute_type=_compute_type(decoding, device),
                # A batch on each core is faster than all cores on one batch.
                inter_threads=1 if gpus else runtime.cores,
                intra_threads=1,
                max_queued_batches=-1,
            )
        except ValueError:
            raise UserError(
                f"decoding.precision {decoding.precision} is not for this {device}; use float32"
            ) from None
        except RuntimeError as error:
            raise exhaustion(str(error)) or UserError(
                f"{model} cannot be loaded: {error}"
            ) from None

    def __call__(
        self,
        sources: Sequence[Sentence],
        expected_lengths: Sequence[int],
        start: Sequence[str] = (),
    ) -> list[Sentence]:
        """The best translation of each source, in order, less the `start` that it is given."""
        results = self._search(sources, expected_lengths, start)
        return [each.hypotheses[0][len(start) :] if each else [] for each in results]

    def n_best(
        self,
        sources: Sequence[Sentence],
        expected_lengths: Sequence[int],
        start: Sequence[str],
        count: int,
    ) -> list[list[tuple[Sentence, float]]]:
        """Up to `count` for each source, best first, with the mean log-probability of a piece."""
        options = {"return_scores": True, "num_hypotheses": min(count, self._decoding.beam_size)}
        return [
            [
                (pieces[len(start) :], self._mean_log_probability(score, len(pieces) + 1))
                for pieces, score in zip(each.hypotheses, each.scores, strict=True)
            ]
            if each
            else [([], 0.0)]
            for each in self._search(sources, expected_lengths, start, **options)
        ]

    def score(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], start: Sequence[str]
    ) -> list[float]:
        """The mean log-probability of a piece of each target."""
        results = self._within_memory(
            lambda batch_tokens: self._translator.score_batch(
                list(sources),
                [[*start, *target] for target in targets],
                max_batch_size=min(batch_tokens, self._most_scored),
                batch_type="tokens",
                max_input_length=self._positions,
            )
        )
        return [fmean(each.log_probs[len(start) :]) for each in results]

    def _within_memory(self, work: Callable[[int], T]) -> T:
        """Halves the tokens in a batch, for good, until a GPU has room for it."""
        while True:
            tried = self._batch_tokens  # another thread may halve it meanwhile
            try:
                with missing_cublas_explained():
                    return work(tried)
            except RuntimeError as error:
                if not exhaustion(str(error)) or tried <= _SMALLEST_BATCH:
                    raise
                self._batch_tokens = min(self._batch_tokens, tried // 2)

    def _mean_log_probability(self, score: float, length: int) -> float:
        """CTranslate2 has divided the sum by a power of the length, which counts </s>."""
        return score * math.pow(length, self._decoding.length_penalty - 1)

    def _search(
        self,
        sources: Sequence[Sentence],
        expected_lengths: Sequence[int],
        start: Sequence[str],
        **options: Any,
    ) -> list[ctranslate2.TranslationResult | None]:
        """None for a source with no pieces, as when a tokeniser has dropped its only character."""

        def search(wanted: list[int], **options: Any) -> dict[int, ctranslate2.TranslationResult]:
            return self._within_memory(
                partial(self._in_batches, sources, expected_lengths, start, wanted, **options)
            )

        wanted, results = [index for index, source in enumerate(sources) if source], {}
        if self.suppresses_only_on_retry:
            results = search(wanted, **options)
            wanted = [
                index
                for index, result in results.items()
                if any(self._unwritable.intersection(x[len(start) :]) for x in result.hypotheses)
            ]
        suppressed = [[piece] for piece in self._unwritable]
        results |= search(wanted, suppress_sequences=suppressed, **options)
        return list(map(results.get, range(len(sources))))

    def _in_batches(
        self,
        sources: Sequence[Sentence],
        expected_lengths: Sequence[int],
        start: Sequence[str],
        wanted: list[int],
        batch_tokens: int,
        **options: Any,
    ) -> dict[int, ctranslate2.TranslationResult]:
        """A batch has one limit on output length. Only sentences with the same limit share a
        batch, so that a translation does not depend on its neighbours, or on the sharding.
        """
        by_limit = defaultdict(list)
        for index in sorted(wanted, key=lambda index: -len(sources[index])):
            by_limit[self._output_limit(expected_lengths[index])].append(index)

        pending: dict[int, ctranslate2.AsyncTranslationResult] = {}
        for limit, indices in by_limit.items():
            for batch in batched(indices, max(1, batch_tokens // len(sources[indices[0]]))):
                results = self._translator.translate_batch(
                    [sources[index] for index in batch],
                    target_prefix=[list(start)] * len(batch) if start else None,
                    beam_size=self._decoding.beam_size,
                    length_penalty=self._decoding.length_penalty,
                    patience=self._decoding.patience,
                    repetition_penalty=self._decoding.repetition_penalty,
                    max_input_length=0,  # never truncate
                    max_decoding_length=limit,
                    asynchronous=True,
                    **options,
                )
                pending |= dict(zip(batch, results, strict=True))
        return {index: each.result() for index, each in pending.items()}

    def _output_limit(self, expected_length: int) -> int:
        steps = math.ceil(expected_length * self._decoding.max_length_ratio / _LENGTH_STEP + 0.5)
        return min(self._positions, steps * _LENGTH_STEP)


def _compute_type(decoding: Decoding, device: str) -> str:
    """CTranslate2's own `auto` would choose int8, which changes translations far more."""
    if decoding.precision != "auto":
        return decoding.precision
    return "float16" if "float16" in ctranslate2.get_supported_compute_types(device) else "float32"


def at_nearest_precision(
    decoding: Decoding, precision: DecodingPrecision, runtime: Runtime
) -> Decoding:
    """For a model that chose its precision on another machine. Every device has float32."""
    device = "cuda" if decoding_gpus(runtime) else "cpu"
    is_supported = precision in {"auto", *ctranslate2.get_supported_compute_types(device)}
    return decoding.model_copy(update={"precision": precision if is_supported else "float32"})


def without_float16(precision: DecodingPrecision, runtime: Runtime) -> DecodingPrecision:
    """For T5 and MADLAD, whose activations overflow it, so that they write nothing."""
    if precision not in ("auto", "float16"):
        return precision
    return "bfloat16" if decoding_gpus(runtime) else "float32"


def decoding_gpus(runtime: Runtime) -> int:
    gpus: int = 0 if runtime.device == "cpu" else ctranslate2.get_cuda_device_count()
    if runtime.device == "cuda" and not gpus:
        raise UserError(
            "runtime.device is cuda, but CTranslate2 finds no GPU; set it to auto or cpu"
        )
    return gpus
