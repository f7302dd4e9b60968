"""Bases of the pydantic models at the outer edge: tool arguments, steps and results."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel


class Input(BaseModel):
    """What a caller sends: camelCase, strictly typed, with no unknown keys."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        allow_inf_nan=False,
        defer_build=True,
        extra="forbid",
        frozen=True,
        strict=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_json_means_it(cls, data: Any) -> Any:  # noqa: ANN401 - not validated yet
        """Null means absent, and 3000.0 is an integer."""
        if not isinstance(data, dict):
            return data
        return {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in data.items()
            if value is not None
        }


class Output(BaseModel):
    """What a caller gets: camelCase, without the keys that hold nothing."""

    model_config = ConfigDict(
        alias_generator=to_camel, defer_build=True, extra="forbid", validate_by_name=True
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
