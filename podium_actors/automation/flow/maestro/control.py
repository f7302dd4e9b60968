"""The keys of a flow's header, and of the commands that hold other commands."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from podium_actors.automation.flow.maestro.checks import When
from podium_actors.ui.select.maestro import Written

MAX_RETRIES = 3  # Maestro lowers a larger number to this

Env = Annotated[dict[str, str], Field(default_factory=dict)]
Words = Annotated[
    list[str],
    BeforeValidator(lambda words: [words] if isinstance(words, str) else words),
    Field(default_factory=list),
]


class Header(Written):
    model_config = ConfigDict(extra="ignore")  # as in Maestro

    app_id: str | None = None
    url: str | None = None
    name: str | None = None
    tags: Words
    env: Env
    on_flow_start: list[Any] | None = None
    on_flow_complete: list[Any] | None = None


class _Subflow(Written):
    file: str | None = None
    commands: list[Any] | None = None
    env: Env

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if (self.file is None) == (self.commands is None):
            raise ValueError("needs either file or commands")
        return self


class RunFlow(_Subflow):
    short = "file"

    when: When | None = None


class Retry(_Subflow):
    max_retries: int = Field(1, ge=0)


class Repeat(Written):
    times: float | None = None
    condition: When | None = Field(None, alias="while")
    commands: list[Any]


class RunScript(Written):
    short = "file"

    file: str
    env: Env
    when: When | None = None
