"""What `run_flow` takes and gives."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from podium_actors.automation.steps import Artifact, InputFile
from podium_actors.tools.batches import LONGEST_FLOW_S
from podium_actors.tools.declaration import Backgroundable, Done, OnDevice

USUAL_FLOW_MS = 120_000
MAX_FILES = 2_000
_WIND_DOWN_S = 15.0  # for the evidence of a failure, and a recording's file


def _variable_names(env: dict[str, str]) -> dict[str, str]:
    if not all(re.fullmatch(r"[^=\s\0-][^=\0]*", name) for name in env):
        raise ValueError("has a name that is empty, begins with - or holds =")
    return env


class RunFlow(Backgroundable, OnDevice):
    udid: str = ""
    yaml: str | None = None
    files: list[InputFile] | None = Field(None, min_length=1, max_length=MAX_FILES)
    dir: InputFile | None = None
    name: str | None = None
    project: InputFile | None = None
    include_tags: list[str] | None = None
    exclude_tags: list[str] | None = None
    env: Annotated[dict[str, str], AfterValidator(_variable_names)] | None = None
    timeout_ms: int = USUAL_FLOW_MS
    dry_run: bool = False
    junit: Artifact | None = None
    profile: bool = False
    stubs_dir: InputFile | None = None
    stub_server_port: int | None = Field(None, ge=0, le=65535)
    cursor: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = self.yaml, self.files, self.name or self.dir  # with a name, dir is its folder
        if not self.cursor and sum(map(bool, sources)) != 1:
            raise ValueError("exactly one of yaml, files and dir is needed, or a saved flow's name")
        if not (self.udid or self.dry_run or self.cursor or self.name or self.project):
            raise ValueError("udid is required, except for a dry run")
        if self.stub_server_port is not None and not self.stubs_dir:
            raise ValueError("stubServerPort needs stubsDir")
        return self

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        # podium puts no bounds on this one, so every value must stay valid.
        chosen_ms = self.timeout_ms if self.timeout_ms > 0 else USUAL_FLOW_MS
        return min(chosen_ms, LONGEST_FLOW_S * 1000) / 1000

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - as above
        return _WIND_DOWN_S


class FlowsRun(Done):
    passed: bool | None = None
    steps: list[dict[str, Any]] | None = None
    retries: int | None = None
    duration_ms: int | None = None
    raw_output: str | None = None
    native: bool | None = None
    flows: list[dict[str, Any]] | None = None
    output: dict[str, Any] | None = None
    warnings: list[str] | None = None
    profiling: dict[str, Any] | None = None
    replay: dict[str, Any] | None = None
    trace: str | None = None
    junit: str | None = None
    total: int | None = None  # of the list that is paged
    next_cursor: str | None = None
