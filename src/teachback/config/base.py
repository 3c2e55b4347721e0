"""The base of every settings model, and the value types that they share."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

T = TypeVar("T")


class Settings(BaseModel):
    """Refuses unknown keys and does not convert between types."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def over(self, shared: Self) -> Self:
        """`shared`, with the keys that were written here replaced."""
        return shared.model_copy(update={key: getattr(self, key) for key in self.model_fields_set})


def added(default: T) -> T:
    """For a field that came after a release. At its default it is not stored, so nothing reruns."""
    return Field(default, exclude_if=lambda value: value == default)


def expecting(description: str) -> WrapValidator:
    """Gives a union one error, in place of one for each of its members."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"expected {description}, not {value!r}") from None

    return WrapValidator(validate)


def _distinct(values: list[T]) -> list[T]:
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f"{value} is listed twice; remove one")
    return values


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(ge=0, lt=1)]
OneOrMore = Annotated[
    list[T], Field(min_length=1), BeforeValidator(_as_list), AfterValidator(_distinct)
]

# A ramp is a constant, or [start, end] for a value that moves linearly over training.
Ramp = float | list[float]
_StartAndEnd = Annotated[list[T], Field(min_length=2, max_length=2)]
RateRamp = Annotated[
    Rate | _StartAndEnd[Rate], expecting("a rate from 0 to below 1, or [start, end]")
]
PositiveRamp = Annotated[
    Positive | _StartAndEnd[Positive], expecting("a number above 0, or [start, end]")
]
WeightRamp = Annotated[
    NonNegative | _StartAndEnd[NonNegative], expecting("a number from 0 up, or [start, end]")
]
