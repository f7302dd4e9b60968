"""What a caller asks of a Rive instance."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from podium_actors.automation.steps import Timed

MAX_TEXT = 10_000
_LARGEST_FLOAT32 = 3.4e38


def _fits(value: bool | float | str) -> bool | float | str:  # noqa: FBT001
    if isinstance(value, float) and abs(value) > _LARGEST_FLOAT32:
        raise ValueError("must fit a 32-bit float")
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise ValueError(f"must have at most {MAX_TEXT} characters")
    return value


Name = Annotated[str, Field(min_length=1, max_length=2_000)]
Text = Annotated[str, AfterValidator(_fits)]
Value = Annotated[bool | float | str, AfterValidator(_fits)]


class Driven(Timed):
    name: Name
    expect_event: Name | None = None
    timeout_ms: int = Field(1000, ge=0, le=30_000)

    def time_limit_s(self, default_s: float) -> float:
        return default_s + max(0, self.timeout_ms - 1000) / 1000


class RiveStep(Driven):
    action: Literal["fire", "set", "setText"]
    value: Value | None = None
    state_machine: Name | None = None

    @model_validator(mode="after")
    def _has_its_value(self) -> Self:
        if self.action == "fire" and self.value is not None:
            raise ValueError("fires, and so takes no value")
        if self.action == "set" and self.value is None:
            raise ValueError("needs a value")
        if self.action == "setText" and not isinstance(self.value, str):
            raise ValueError("needs text as its value")
        return self
