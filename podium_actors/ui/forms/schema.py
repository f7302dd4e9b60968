"""A form as data: what `inspect_screen` describes and `run_intent` fills."""

from typing import Any, Literal

from pydantic import Field

from podium_actors.models import Input

FieldType = Literal["text", "choice", "checkbox", "switch"]


class SchemaOption(Input):
    value: str
    semantic_id: str


class SchemaField(Input):
    name: str
    type: FieldType
    label: str | None = None
    semantic_id: str | None = None
    options: list[SchemaOption] | None = None
    required: bool = False
    secure: bool = False


class UISchema(Input):
    name: str | None = None
    container: str | None = None
    fields: list[SchemaField] = Field(min_length=1)
    submit: str | None = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
