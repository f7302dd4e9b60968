"""What `capture_session` and `network_assert` take and give."""

from typing import Any, Literal, Self

from pydantic import model_validator
from pydantic.alias_generators import to_camel

from podium_actors.automation.capture.forms import Recordable, is_yaml
from podium_actors.automation.steps import Artifact, InputFile
from podium_actors.tools.declaration import Arguments, Done

_COMPILING_S = 300.0
_LONGEST_WINDOW_S = 120.0
_TAKES = {
    "start": {*Recordable.model_fields, "udid", "bundle_id", "project"},
    "stop": {"output_path", "conditions", "mocking_config", "keep_secrets", "project"},
    "requests": {"filter_domains", "filter_path", "cursor"},
    "timeline": {"cursor"},
    "list": set(),
}


class Capture(Recordable, Arguments):
    action: Literal["start", "stop", "timeline", "requests", "list"]
    udid: str | None = None
    bundle_id: str | None = None
    session_id: str | None = None
    output_path: Artifact | None = None
    conditions: list[str] | None = None
    mocking_config: dict[str, Any] | None = None
    keep_secrets: bool = False
    project: InputFile | None = None
    filter_path: str | None = None
    cursor: str | None = None

    @model_validator(mode="after")
    def _fits_the_action(self) -> Self:
        of_a_session = self.action not in ("start", "list")
        if of_a_session and not self.session_id:
            raise ValueError(f"{self.action} needs sessionId")
        allowed = {"action", "udid", *_TAKES[self.action], *["session_id"] * of_a_session}
        if stray := self.model_dump(exclude_defaults=True).keys() - allowed:
            raise ValueError(f"{to_camel(min(stray))} does not go with action {self.action}")
        if self.output_path and not is_yaml(self.output_path):
            raise ValueError("outputPath must end in .yaml or .yml")
        return self

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return _COMPILING_S


class Captured(Done):
    session_id: str | None = None
    udid: str | None = None
    state: str | None = None
    traffic: str | None = None
    readiness: dict[str, bool] | None = None
    # Compiled
    yaml: str | None = None
    yaml_path: str | None = None
    stubs_dir: str | None = None
    fixtures_dir: str | None = None
    manifest_path: str | None = None
    timeline_path: str | None = None
    stubs: int | None = None
    needs_env: list[str] | None = None
    segment_fingerprint: str | None = None
    matched_segments: list[dict[str, Any]] | None = None
    flow_executions: list[dict[str, Any]] | None = None
    # Read
    polling_diagnostics: dict[str, Any] | None = None
    coverage: dict[str, Any] | None = None
    recent_polls: list[dict[str, Any]] | None = None
    interactions: list[dict[str, Any]] | None = None
    requests: list[dict[str, Any]] | None = None
    sessions: list[dict[str, Any]] | None = None
    total: int | None = None
    next_cursor: str | None = None

    warnings: list[str] | None = None
    next: list[str] | None = None


class Assertions(Arguments):
    session_id: str
    assertions: list[dict[str, Any]]

    def time_limit_s(self, default_s: float) -> float:
        return default_s + _LONGEST_WINDOW_S


class Asserted(Done):
    passed: bool = True
    verdict: str = "passed"
    assertions: list[dict[str, Any]]
