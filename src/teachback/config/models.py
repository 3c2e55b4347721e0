"""Settings for the shape of a model, its training and its decoding."""

import os
from typing import Annotated, Literal, Self

from pydantic import Field

from teachback.config.base import (
    Count,
    NonNegative,
    Positive,
    PositiveRamp,
    Rate,
    RateRamp,
    Seed,
    Settings,
    WeightRamp,
    added,
)

EngineName = Literal["teachback", "fairseq"]
Objective = Literal["mt", "mt-mlm", "mt-dae", "mt-mlm-dae"]
Precision = Literal["float32", "float16", "bfloat16", "int8"]
DecodingPrecision = Literal[Precision, "auto"]  # float16 where the device has it


class Architecture(Settings):
    encoder_layers: Count = 2
    decoder_layers: Count = 2
    width: Annotated[int, Field(ge=4, multiple_of=2)] = 128
    feed_forward: Count = 512
    heads: Count = 4
    norm: Literal["pre", "post"] = "pre"
    positions: Literal["sinusoidal", "rotary"] = added("sinusoidal")
    activation: Literal["relu", "swiglu"] = added("relu")

    def multiplications(self, pieces: int) -> int:
        """In a forward pass, for one source token and one target token."""
        matrices = 3 if self.activation == "swiglu" else 2
        attention, feed_forward = 4 * self.width**2, matrices * self.width * self.feed_forward
        encoder = self.encoder_layers * (attention + feed_forward)
        return encoder + self.decoder_layers * (2 * attention + feed_forward) + pieces * self.width

    @property
    def classic_settings(self) -> str:
        """What would give it the layout of 2017, the only one that other toolkits have."""
        classic = {"positions": "sinusoidal", "activation": "relu"}
        return " and ".join(f"`{k}: {v}`" for k, v in classic.items() if getattr(self, k) != v)

    def cannot_take_from(self, other: Self) -> list[str]:
        """The keys that keep it from starting with the other's weights. It may be shallower."""
        return [
            key
            for key, theirs in other
            if getattr(self, key) != theirs
            and not (key.endswith("_layers") and getattr(self, key) < theirs)
        ]


class Training(Settings):
    updates: Count = 3000
    batch_tokens: Count = 1024
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: Positive = 3e-3
    warmup_updates: Annotated[int, Field(ge=0)] = 200
    decay: Literal["linear", "inverse_sqrt"] = "linear"
    dropout: Rate = 0.1
    word_dropout: Rate = added(0.0)
    concatenation: Rate = added(0.0)
    loanwords: Rate = added(0.0)
    label_smoothing: Rate = 0.1
    weight_decay: NonNegative = 0.0
    clip_norm: Positive | None = 1.0
    max_sentence_tokens: Count = 250
    frozen_layers: Annotated[int, Field(ge=0)] = added(0)
    learn_placeholders: bool = added(False)
    learn_terms: bool = added(False)
    validate_every: Count = 250
    patience: Count | None = 5
    average_checkpoints: Count = 3
    keep_checkpoints: bool = True
    seed: Seed = 1


class TaskWeights(Settings):
    mt: PositiveRamp = Field(default_factory=lambda: [0.5, 0.8])
    mlm: WeightRamp = Field(default_factory=lambda: [0.25, 0.05])
    dae: WeightRamp = Field(default_factory=lambda: [0.4, 0.15])


class Masking(Settings):
    mask_rate: RateRamp = 0.15


class Noise(Settings):
    infill_rate: RateRamp = 0.2
    mean_span: Positive = 3.5
    drop_rate: RateRamp = 0.05
    blank_rate: RateRamp = 0.05
    swap_rate: RateRamp = 0.1
    swap_distance: Count = 3


class Decoding(Settings):
    beam_size: Count = 5
    distilled_beam_size: Count | None = added(None)  # for a student that learnt from its rescoring
    length_penalty: NonNegative = 1.0
    patience: Annotated[int, Field(ge=1, le=10)] = added(1)  # beams of finished translations
    repetition_penalty: Annotated[float, Field(ge=1)] = added(1.0)
    max_length_ratio: Positive = 2.0
    precision: DecodingPrecision = "float32"

    def with_beam(self, size: int | None) -> Self:
        """For every kind of model."""
        own = {"beam_size": size, "distilled_beam_size": None}
        return self.model_copy(update=own) if size else self


class Runtime(Settings):
    """How this machine does the work. No stage reruns when these change."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    mixed_precision: bool = True
    parallel_stages: Count = 1
    threads: Count | None = None
    processes: Count | None = None
    save_every_seconds: NonNegative = 600.0
    activation_checkpointing: bool = added(False)
    fast_path: bool = False
    micro_batch_tokens: Count | None = None
    decode_batch_tokens: Count = 1024
    comet_command: Annotated[str, Field(min_length=1)] = added("comet-score")
    api_requests_at_once: Count = added(8)
    api_token_limit: Count | None = added(None)

    @property
    def cores(self) -> int:
        return self.threads or _machine_cores()

    @property
    def stages_at_once(self) -> int:
        return max(1, min(self.parallel_stages, _machine_cores() // (self.threads or 1)))

    def for_each_stage(self) -> Self:
        """Stages that run at once share the cores."""
        if self.threads or self.stages_at_once == 1:
            return self
        return self.model_copy(update={"threads": self.cores // self.stages_at_once})


def _machine_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has not
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
