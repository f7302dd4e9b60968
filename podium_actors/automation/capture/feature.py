"""A feature spec: flows to set up, mocks, actions, network assertions and flows to tear down."""

import json
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation.app_steps import BundleId
from podium_actors.automation.capture.checks import MAX_ASSERTIONS, Check
from podium_actors.automation.capture.forms import Recordable
from podium_actors.automation.network.forms import Mock
from podium_actors.automation.steps import Artifact
from podium_actors.formats.project_config import Text
from podium_actors.models import Input

MAX_WAIT_MS = 600_000
_STEP_WAIT_MS = 30_000  # the most that one step waits
_FIRST_ACTION = {"kind": "index", "value": 0}
_VERBS = ("tap", "type", "inputText", "scroll", "wait", "assertVisible")


class _FlowCall(Input):
    flow: str
    params: dict[str, Text] = Field(default_factory=dict)

    def as_step(self) -> dict[str, Any]:
        return {"action": "flow", "name": self.flow, "env": self.params}


class _Point(Input):
    x: float
    y: float


class _Element(Input):
    point: _Point | None = None
    id: Text | None = None
    accessibility_label: Text | None = None
    text: Text | None = None

    def selector(self, *, text_is_typed: bool = False) -> dict[str, Any]:
        if self.id:
            return {"id": self.id}
        if label := self.accessibility_label or (None if text_is_typed else self.text):
            return {"target": "text:" + json.dumps(label, ensure_ascii=False)}
        return {}


class _Scroll(Input):
    direction: Literal["up", "down", "left", "right"] = "down"


class _Action(Input):
    tap: _Element | None = None
    type: _Element | None = None
    input_text: _Element | None = None
    scroll: _Scroll | None = None
    wait: int | None = Field(None, ge=0, le=MAX_WAIT_MS)
    assert_visible: _Element | None = None
    step: dict[str, Any] | None = None  # one of `run_steps`

    @model_validator(mode="before")
    @classmethod
    def _in_full(cls, data: Any) -> Any:  # noqa: ANN401 - not validated yet
        if isinstance(data, dict) and "action" in data:
            return {"step": data}
        return {"scroll": {}} if data in ({"scroll": None}, "scroll") else data

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError(f"needs exactly one of {', '.join(_VERBS)}, or action")
        return self

    def as_steps(self) -> list[dict[str, Any]]:
        aimed = self.tap or self.type
        taps = [{"action": "tap", **aimed.point.model_dump()}] if aimed and aimed.point else []
        if self.tap:
            return taps or [{"action": "tapText", **self.tap.selector()}]
        if field := self.type or self.input_text:
            selector = {} if taps else field.selector(text_is_typed=True)
            return [*taps, {"action": "type", "text": field.text, **selector}]
        if self.scroll:
            return [{"scroll": self.scroll.direction}]
        if self.assert_visible:
            return [{"action": "waitFor", **self.assert_visible.selector()}]
        if self.step:
            return [self.step]
        whole, rest = divmod(self.wait or 0, _STEP_WAIT_MS)
        return [{"action": "waitMs", "ms": ms} for ms in (*[_STEP_WAIT_MS] * whole, rest)]


class Feature(Recordable):
    name: str
    description: str | None = None
    app_bundle_id: BundleId
    setup: list[_FlowCall] = Field(default_factory=list)
    mocks: list[Mock] = Field(default_factory=list)
    actions: list[_Action] = Field(min_length=1)
    assertions: list[Check] = Field(default_factory=list, max_length=MAX_ASSERTIONS)
    teardown: list[_FlowCall] = Field(default_factory=list)
    capture_mode: Literal["event-triggered", "polling"] | None = None  # accepted; we have one way
    polling_interval_ms: int = 0  # no hand takes part
    settle_ms: int = Field(5000, ge=0, le=MAX_WAIT_MS)
    setup_timeout_ms: int | None = Field(None, ge=1, le=2**31)
    action_timeout_ms: int | None = Field(None, ge=1, le=2**31)
    flows_dir: str | None = None
    output_path: Artifact | None = None

    @model_validator(mode="before")
    @classmethod
    def _anchored(cls, data: Any) -> Any:  # noqa: ANN401 - not validated yet
        if not (isinstance(data, dict) and isinstance(data.get("assertions"), list)):
            return data
        anchored = [
            {"afterAction": _FIRST_ACTION, **check}
            if isinstance(check, dict) and check.get("type") in ("on_screen", "absent")
            else check
            for check in data["assertions"]
        ]
        return {**data, "assertions": anchored}

    @model_validator(mode="after")
    def _names_its_own_actions(self) -> Self:
        for anchor in filter(None, (check.after_action for check in self.assertions)):
            if anchor.kind == "index" and int(anchor.value) >= len(self.actions):
                raise ValueError(f"has no action {anchor.value}: they are counted from 0")
        return self
