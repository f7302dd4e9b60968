"""What `run_matrix` and `run_scenario` take and give."""

from typing import Any, Self

from pydantic import Field, model_validator

from podium_actors.automation.steps import Artifact, InputFile
from podium_actors.tools.batches import LONGEST_FLOW_S
from podium_actors.tools.declaration import Backgroundable, Done
from podium_actors.tools.flows.forms import MAX_FILES

MAX_DEVICES = 256
USUAL_LIMIT_MS = 1_800_000
_TIDYING_S = 120.0  # to put conditions back and write the reports, after the time has run out


class Run(Backgroundable):
    env: dict[str, str] | None = None
    project: InputFile | None = None
    bundle_id: str | None = None
    junit: Artifact | None = None
    timeout_ms: int | None = None

    @model_validator(mode="after")
    def _ends_some_time(self) -> Self:
        # The bounds are held here, because in the schema every client would pay for them.
        if self.timeout_ms is not None and not 100 <= self.timeout_ms <= LONGEST_FLOW_S * 1000:
            raise ValueError("timeoutMs must be from 100 to 6 hours")
        return self

    @property
    def whole_s(self) -> float:
        return (self.timeout_ms or USUAL_LIMIT_MS) / 1000

    def time_limit_s(self, default_s: float) -> float:
        return min(default_s, self.whole_s)

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return self.whole_s + _TIDYING_S


class RunMatrix(Run):
    udids: list[str]
    steps: list[dict[str, Any]] | None = None
    flows: list[str] | None = None
    yaml: str | None = None
    files: list[InputFile] | None = None
    dir: InputFile | None = None
    include_tags: list[str] | None = None
    exclude_tags: list[str] | None = None
    shard: bool | None = None
    axes: dict[str, Any] | None = None
    audit: bool | None = None
    cursor: str | None = None

    @model_validator(mode="after")
    def _one_thing_to_run(self) -> Self:
        if not 1 <= len(self.udids) <= MAX_DEVICES or not all(self.udids):
            raise ValueError(f"udids takes 1 to {MAX_DEVICES} device ids")
        if len(self.files or self.flows or ()) > MAX_FILES:
            raise ValueError(f"files and flows take up to {MAX_FILES}")
        given = [self.steps, self.flows, self.yaml, self.files, None if self.flows else self.dir]
        if not self.cursor and (sum(g is not None for g in given) != 1 or not any(given)):
            raise ValueError(
                "exactly one of steps, flows, yaml, files and dir is needed, not empty"
            )
        if (self.include_tags or self.exclude_tags) and (self.flows or not self.dir):
            raise ValueError("tags choose among the flows of dir")
        if not all(isinstance(values, list) and values for values in (self.axes or {}).values()):
            raise ValueError('each of axes is a list, as in {"appearance": ["light", "dark"]}')
        if any(None in values for values in (self.axes or {}).values()):
            raise ValueError("axes cannot hold null")
        return self

    @property
    def device_ids(self) -> list[str]:
        return self.udids


class Table(Done):
    passed_count: int
    failed_count: int
    not_run: int | None = None
    identical: bool | None = None  # whether all devices that ran the same ended alike
    duration_ms: int
    rows: list[dict[str, Any]]
    lost: dict[str, str] | None = None
    not_restored: dict[str, dict[str, str]] | None = None
    trace: str | None = None
    junit: str | None = None
    warnings: list[str] | None = None
    next_cursor: str | None = None
    next: list[str] | None = None


class RunScenario(Run):
    devices: dict[str, str] = Field(description="name: udid")
    steps: list[dict[str, Any]]

    @model_validator(mode="after")
    def _has_a_cast(self) -> Self:
        if not 1 <= len(self.devices) <= MAX_DEVICES or not all(self.devices.values()):
            raise ValueError(f"devices maps 1 to {MAX_DEVICES} names to device ids")
        if not self.steps:
            raise ValueError("steps cannot be empty")
        return self

    @property
    def device_ids(self) -> list[str]:
        return list(self.devices.values())


class Played(Done):
    total: int
    ran: int
    failed_at_index: int | None = None
    failure: dict[str, Any] | None = None
    values: dict[str, str] | None = None
    duration_ms: int
    results: list[dict[str, Any]]
    trace: str | None = None
    junit: str | None = None
    warnings: list[str] | None = None
    next: list[str] | None = None
