"""What `run_intent` is asked to do and to check."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation.acting.effects import EFFECT_WAIT_S
from podium_actors.automation.acting.oracle import CssAbsence, CssLook
from podium_actors.automation.steps import (
    ACTION_LIMIT_S,
    MAX_TEXT,
    READ_GRACE_S,
    Look,
    Pattern,
    Target,
    Timed,
    WaitMs,
)
from podium_actors.devices.capabilities import Key
from podium_actors.ui.scroll_plan import Direction
from podium_actors.ui.select.selector import Selector


class Assertion(Timed):
    kind: Literal["visible", "not_visible"]
    text: Pattern | None = None
    selector: Pattern | None = None
    contains: bool = False

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not (self.text or self.selector):
            raise ValueError("text or selector is needed")
        return self

    def within(self, timeout_ms: int | None) -> Look:
        step = CssLook if self.kind == "visible" else CssAbsence
        given = self.model_dump(include={"text", "selector", "contains"})
        return step.model_validate({**given, "timeoutMs": timeout_ms})


class FinalAssertion(Assertion):
    """One of a whole run. It has no step to take its time limit from."""

    timeout_ms: WaitMs | None = None

    @property
    def action(self) -> str:
        return self.kind

    def time_limit_s(self, default_s: float) -> float:
        return self.within(self.timeout_ms).time_limit_s(default_s)


class Deed(Timed):
    """A step that acts. Its `timeoutMs` is the wait for its target, and again for `verify`."""

    verify: Assertion | None = None
    timeout_ms: WaitMs = 3000

    def time_limit_s(self, default_s: float) -> float:
        return min(default_s, ACTION_LIMIT_S) + 2 * self.timeout_ms / 1000 + EFFECT_WAIT_S


class AimedDeed(Deed):
    target: Target | None = None
    index: int | None = Field(None, ge=0)
    scroll: bool = False

    @model_validator(mode="after")
    def _can_be_touched(self) -> Self:
        if self.selector and self.selector.names_a_screen:
            raise ValueError("screen: is for waits and assertions, and cannot be touched")
        return self

    @property
    def selector(self) -> Selector | None:
        return Selector.of(self.target, self.index, loose=True) if self.target else None


class TapIntent(AimedDeed):
    action: Literal["tap"]
    target: Target


class TypeIntent(AimedDeed):
    action: Literal["type"]
    text: str = Field(max_length=MAX_TEXT)
    clear: bool = False
    submit: bool = False


class KeyIntent(Deed):
    action: Literal["key"]
    key: Literal[Key, "hide"]


class SwipeIntent(Deed):
    action: Literal["swipe"]
    direction: Direction


class Sighting(Timed):
    target: Target
    timeout_ms: WaitMs = 3000

    def time_limit_s(self, default_s: float) -> float:
        return self.timeout_ms / 1000 + min(default_s, READ_GRACE_S)


class WaitForIntent(Sighting):
    action: Literal["waitFor"]
    timeout_ms: WaitMs = 10_000


class AssertVisibleIntent(Sighting):
    action: Literal["assertVisible"]


class AssertNotVisibleIntent(Sighting):
    action: Literal["assertNotVisible"]
    timeout_ms: WaitMs = 1500


IntentStep = Annotated[
    TapIntent
    | TypeIntent
    | KeyIntent
    | SwipeIntent
    | WaitForIntent
    | AssertVisibleIntent
    | AssertNotVisibleIntent,
    Field(discriminator="action"),
]
