"""What `flow_store` and `project` take and give."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.alias_generators import to_camel

from podium_actors.automation.steps import InputFile
from podium_actors.tools.batches import LONGEST_FLOW_S
from podium_actors.tools.declaration import Arguments, Done

TOO_LONG = "It is too long to show here: read the file at path."
_ONLY_FOR = {
    "steps": ("save", "mark"),
    "yaml": ("save",),
    "description": ("save",),
    "tags": ("save",),
    "params": ("save",),
    "session_id": ("segment",),
}


class FlowStore(Arguments):
    action: Literal["list", "get", "save", "delete", "mark", "goto", "unmark", "segment"] = "list"
    name: str | None = None
    steps: list[dict[str, Any]] | None = None
    yaml: str | None = None
    description: str | None = None
    tags: list[str] | None = None
    params: dict[str, Any] | None = Field(None, description="name: {required, default}")
    project: InputFile | None = None
    dir: InputFile | None = None
    udid: str | None = None
    bundle_id: str | None = None
    env: dict[str, str] | None = None
    session_id: str | None = None
    cursor: str | None = None

    @model_validator(mode="after")
    def _fits_the_action(self) -> Self:
        if self.action != "list" and not self.name:
            raise ValueError(f"{self.action} needs name")
        for argument, actions in _ONLY_FOR.items():
            if getattr(self, argument) is not None and self.action not in actions:
                raise ValueError(f"{to_camel(argument)} goes with action {' or '.join(actions)}")
        if self.action == "segment" and not self.session_id:
            raise ValueError("segment needs sessionId")
        if self.action == "save" and bool(self.steps) == bool(self.yaml):
            raise ValueError("save needs either steps or yaml")
        return self

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - each step has its own limit
        return LONGEST_FLOW_S if self.action == "goto" else 0


class Stored(Done):
    name: str | None = None
    path: str | None = None
    # The list
    total: int | None = None
    flows: list[dict[str, Any]] | None = None
    waypoints: list[str] | None = None
    segments: list[dict[str, Any]] | None = None
    # One flow
    description: str | None = None
    tags: list[str] | None = None
    params: dict[str, Any] | None = None
    vars: list[str] | None = None
    steps: list[Any] | None = None
    yaml: str | None = None
    replaced: bool | None = None
    fingerprint: str | None = None
    # One waypoint
    screen: str | None = None
    already: bool | None = None
    ran: int | None = None
    failure: dict[str, Any] | None = None
    trace: str | None = None

    next_cursor: str | None = None
    next: list[str] | None = None


def _as_text(value: object) -> object:
    """The listing says text, but `20` for a number is what anyone would send."""
    return value if isinstance(value, str) else json.dumps(value)


class OfProject(Arguments):
    action: Literal["init", "get", "set"] = "get"
    project: InputFile | None = Field(None, description="Its folder")
    key: str | None = Field(None, max_length=200)
    value: Annotated[str, BeforeValidator(_as_text)] | None = None
    new: bool = False

    @model_validator(mode="after")
    def _fits_the_action(self) -> Self:
        if self.action == "init" and not self.project:
            raise ValueError("init needs project, the folder")
        if self.action == "set" and (not self.key or self.value is None):
            raise ValueError("set needs key and value")
        if self.action != "set" and self.value is not None:
            raise ValueError("value goes with action set")
        return self


class Configured(Done):
    path: str
    flows_dir: str | None = None
    files: list[str] | None = None
    config: dict[str, Any] | None = None
    key: str | None = None
    value: Any = None
    next: list[str] | None = None
