"""The steps that `batch.py` performs itself: a gesture or a look, named by its `action`."""

from typing import Annotated, Literal

from pydantic import Field

from podium_actors.automation.steps import (
    Absence,
    Drag,
    Entry,
    Look,
    PicturePath,
    Press,
    Timed,
    Touch,
    WaitMs,
)

MAX_PAUSE_MS = 30_000
_PAUSE_GRACE_S = 1.0


class TapStep(Touch):
    action: Literal["tap", "tapText"]


class TypeStep(Entry):
    action: Literal["type"]


class KeyStep(Press):
    action: Literal["key"]


class SwipeStep(Drag):
    action: Literal["swipe"]
    start_x: float | None = None
    start_y: float | None = None
    end_x: float | None = None
    end_y: float | None = None

    @property
    def path(self) -> tuple[float | str | None, ...]:
        return self.start_x, self.start_y, self.end_x, self.end_y


class WaitForStep(Look):
    action: Literal["waitFor"]
    timeout_ms: WaitMs = 10_000


class AssertVisibleStep(Look):
    action: Literal["assertVisible"]


class AssertNotVisibleStep(Absence):
    action: Literal["assertNotVisible"]


class PauseStep(Timed):
    action: Literal["waitMs"]
    ms: int = Field(ge=0, le=MAX_PAUSE_MS)

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - no device is involved
        return self.ms / 1000 + _PAUSE_GRACE_S


class ScreenshotStep(Timed):
    action: Literal["screenshot"]
    save_to: PicturePath | None = None


BasicStep = (
    TapStep
    | TypeStep
    | KeyStep
    | SwipeStep
    | WaitForStep
    | AssertVisibleStep
    | AssertNotVisibleStep
    | PauseStep
    | ScreenshotStep
)
Step = Annotated[BasicStep, Field(discriminator="action")]
