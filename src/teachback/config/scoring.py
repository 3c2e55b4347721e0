"""Settings for how systems are scored and compared, and for what is good enough to ship."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from teachback.config.base import NonNegative, OneOrMore, Settings, expecting
from teachback.config.languages import Direction
from teachback.config.outside import CometModel, SystemName
from teachback.config.sources import Location, Source

# A bar is a floor for these, which go from 0 to 100.
Quality = Literal["bleu", "chrf", "chrfpp", "spbleu", "comet", "terms"]
# It is a ceiling for these, which are shares.
Fault = Literal[
    "missed_numbers",
    "invented_numbers",
    "missed_names",
    "missed_common_words",
    "missed_rare_words",
    "missed_unseen_words",
    "too_short",
    "too_long",
    "looping",
    "empty",
    "off_target",
]
Bar = dict[
    Literal[Quality, Fault],
    Annotated[
        NonNegative | dict[Direction, NonNegative],
        expecting("a number, or one for each direction, as in {en-ha: 45}"),
    ],
]


class Scoring(Settings):
    spbleu: Annotated[
        bool | Location, expecting("true, false, or a SentencePiece model's path or URL")
    ] = False
    comet: CometModel | None = None
    by: OneOrMore[Annotated[str, Field(min_length=1)]] | None = None  # columns
    # By their row, then by set.
    translations: dict[SystemName, dict[str, dict[Direction, Source]]] = Field(default_factory=dict)
    bar: Bar = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_a_bar_that_can_be_judged(self) -> Self:
        for key, limits in self.bar.items():
            if key in ("spbleu", "comet") and not getattr(self, key):
                raise ValueError(f"`bar.{key}` needs that score; set `scoring.{key}` too")
            highest = max(limits.values(), default=0) if isinstance(limits, dict) else limits
            if key in get_args(Fault) and highest >= 1:
                raise ValueError(f"`bar.{key}` is a share below 1; write 0.05 for 5%")
            if highest > 100:
                raise ValueError(f"`bar.{key}` is a score from 0 to 100")
        return self
