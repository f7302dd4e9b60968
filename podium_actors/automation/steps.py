"""Gestures and looks, with the types of their fields.

A gesture tool's arguments extend the same class as the step, so one executor serves both.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from podium_actors.automation.confinement import OPENED, READ, WRITTEN
from podium_actors.devices.capabilities import Key
from podium_actors.errors import PodiumError
from podium_actors.models import Input
from podium_actors.settings import USUAL_TIMEOUT_MS
from podium_actors.ui.scroll_plan import Direction
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.select.targets import parse_target

MAX_TEXT = 10_000
MAX_URL = 8_000
MAX_SELECTOR = 1_000
MAX_TIMEOUT_MS = 600_000
MAX_WAIT_MS = 120_000
MAX_SWIPES = 100
ACTION_LIMIT_S = 30.0
TARGET_WAIT_S = 5.0
LONG_PRESS_MS = 1000
# However short a wait is, one read must fit: the stock dump alone may take 10 s.
READ_GRACE_S = 12.0
_TARGET_FORMS = "Label, id:X, kind:X; or A @beside|below|above|inside|containing B"
_TOUCH_GRACE_S = 1.0
_TYPING_RATE = 100  # characters a second, as key events


def _in_step_with(default_s: float, usual_s: float) -> float:
    """A longer default deadline means slower devices, so the shorter limits grow with it."""
    return min(default_s, usual_s * max(1.0, default_s * 1000 / USUAL_TIMEOUT_MS))


def _picture_path(path: str) -> str:
    if not re.search(r"(?i)\.(png|jpe?g)\Z", path):
        raise ValueError("must end in .png or .jpg")
    return path


def _absolute_url(url: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:[^\0-\x1f]*", url):
        raise ValueError("must be a URL with a scheme, such as https://example.com or myapp://home")
    return url


def _not_too_long(text: str) -> str:
    if len(text) > MAX_SELECTOR:
        raise ValueError(f"must have at most {MAX_SELECTOR} characters")
    return text


def _parses(target: str) -> str:
    try:
        parse_target(target)
    except PodiumError as error:
        raise ValueError(f"{error.message} {error.remediation}".rstrip(".")) from None
    return target


def _ref_number(ref: object) -> object:
    """As it stands in a line, with or without its brackets."""
    match = re.fullmatch(r"\[?(\d{1,12})\]?", ref) if isinstance(ref, str) else None
    return int(match[1]) if match else ref


Artifact = Annotated[str, WRITTEN]
InputFile = Annotated[str, READ]
PicturePath = Annotated[Artifact, AfterValidator(_picture_path)]
Pattern = Annotated[str, AfterValidator(_not_too_long)]
Url = Annotated[str, OPENED, Field(max_length=MAX_URL), AfterValidator(_absolute_url)]
WaitMs = Annotated[int, Field(ge=0, le=MAX_WAIT_MS)]
Target = Annotated[Pattern, AfterValidator(_parses)]
Ref = Annotated[int, BeforeValidator(_ref_number)]


class Timed(Input):
    """Knows how long it may take."""

    def time_limit_s(self, default_s: float) -> float:
        return default_s

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - for subclasses
        """What it may add once the device has answered: later steps, typing, watching."""
        return 0.0


class Action(Timed):
    timeout_ms: int | None = None

    @property
    def chosen_timeout_s(self) -> float | None:
        # podium puts no bounds on this one, so every value must stay valid.
        positive = self.timeout_ms is not None and self.timeout_ms > 0
        return min(self.timeout_ms or 0, MAX_TIMEOUT_MS) / 1000 if positive else None

    @property
    def patience_s(self) -> float:
        """How long it waits for its target."""
        return self.chosen_timeout_s or TARGET_WAIT_S

    def time_limit_s(self, default_s: float) -> float:
        chosen = self.chosen_timeout_s
        return chosen + _TOUCH_GRACE_S if chosen else _in_step_with(default_s, ACTION_LIMIT_S)


class Watched(Action):
    """An action that can also tell what it did."""

    snapshot: bool = Field(default=False, description="Return what changed")
    expect: Target | None = Field(None, description="Target that must then show")

    @property
    def reads_first(self) -> bool:
        """Whether its report brings the screen as it was before."""
        return False

    @property
    def watching_s(self) -> float:
        if not (self.snapshot or self.expect):
            return 0.0
        return READ_GRACE_S + (self.patience_s if self.expect else 0)

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return self.watching_s


class Aimed(Watched):
    ref: Ref | None = Field(None, description="From inspect_screen's text")
    target: Target | None = Field(None, description=_TARGET_FORMS)
    id: Pattern | None = None
    index: int | None = Field(None, ge=0)
    scroll: bool = False

    @model_validator(mode="after")
    def _a_ref_stands_alone(self) -> Self:
        selector = self.selector
        if self.ref is not None and selector != Selector(ref=self.ref):
            raise ValueError("ref names one element, and takes no other selector or index")
        if selector and selector.names_a_screen:
            raise ValueError("screen: is for expect and assertions, and cannot be touched")
        return self

    @property
    def selector(self) -> Selector | None:
        if self.ref is None and not (self.target or self.id):
            return None
        return Selector(ref=self.ref, target=self.target, id=self.id, index=self.index)


class Touch(Aimed):
    text: Pattern | None = None
    semantic_id: Pattern | None = None
    x: float | None = None
    y: float | None = None
    double: bool = False
    long: bool = False
    long_duration_ms: int | None = Field(None, ge=1, le=10_000)

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("x and y come together")
        named = self.text or self.id or self.semantic_id or self.target or self.ref is not None
        if self.x is None and not named:
            raise ValueError("one of text, id, ref, target, semanticId, or x with y is needed")
        return self

    @property
    def selector(self) -> Selector:
        return Selector(
            ref=self.ref,
            target=self.target,
            text=self.text,
            id=self.id,
            semantic_id=self.semantic_id,
            index=self.index,
        )

    @property
    def reads_first(self) -> bool:
        return self.x is None

    @property
    def hold_ms(self) -> int:
        return (self.long_duration_ms or LONG_PRESS_MS) if self.long else 0

    def time_limit_s(self, default_s: float) -> float:
        return super().time_limit_s(default_s) + self.hold_ms / 1000


class Entry(Aimed):
    text: str = Field(max_length=MAX_TEXT)
    clear: bool = False
    submit: bool = False
    read_back: bool = True

    @property
    def typing_s(self) -> float:
        return READ_GRACE_S + len(self.text) / _TYPING_RATE

    def overtime_s(self, default_s: float) -> float:
        return super().overtime_s(default_s) + self.typing_s

    @property
    def reads_first(self) -> bool:
        return True


class Press(Watched):
    key: Literal[Key, "hide"]


class Drag(Watched):
    direction: Direction = "up"
    until: Target | None = None
    max_swipes: int = Field(15, ge=1, le=MAX_SWIPES)
    duration_ms: int | None = Field(None, ge=50, le=5000)

    @property
    def path(self) -> tuple[float | str | None, ...]:
        """Start x, start y, end x and end y. They apply only when all four are given."""
        raise NotImplementedError


class Look(Timed):
    """Waits for something to be visible, or to be gone."""

    text: Pattern | None = None
    id: Pattern | None = None
    target: Target | None = Field(None, description=_TARGET_FORMS)
    contains: bool = False
    timeout_ms: WaitMs = 3000

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not (self.text or self.id or self.target or self.css):
            raise ValueError("text, id or target is needed")
        return self

    @property
    def css(self) -> str | None:
        return None

    @property
    def subject(self) -> Selector:
        return Selector(
            target=self.target,
            text=self.text,
            id=self.id,
            contains=self.contains,
            anywhere_in_page=True,
        )

    def time_limit_s(self, default_s: float) -> float:
        return self.timeout_ms / 1000 + _in_step_with(default_s, READ_GRACE_S)


class Absence(Look):
    timeout_ms: WaitMs = 1500
