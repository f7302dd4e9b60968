"""The step that takes a value from the screen, for later steps to use as `{{ name }}`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.reports import Report
from podium_actors.automation.steps import READ_GRACE_S, Pattern, Target, WaitMs
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.variables import NAME
from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.patterns import first_group
from podium_actors.ui.select.resolve import not_found
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.text import quoted


class ValueRead(Report):
    variable: str
    value: str
    show: bool | None = None


class ReadStep(OwnStep):
    action: Literal["read"]
    variable: str = Field(alias="as", pattern=f"^{NAME}$")
    target: Target | None = None
    text: Pattern | None = None
    id: Pattern | None = None
    pattern: Pattern | None = None
    index: int | None = Field(None, ge=0)
    show: bool = False
    timeout_ms: WaitMs = 10_000

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not (self.target or self.text or self.id or self.pattern):
            raise ValueError("target, text, id or pattern is needed")
        if self.pattern and first_group(self.pattern) is None:
            raise ValueError("pattern is no regular expression")
        return self

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return self.timeout_ms / 1000 + READ_GRACE_S

    async def perform(self, operator: Operator, around: Surroundings) -> ValueRead:  # noqa: ARG002
        value = await watch(operator, self.timeout_ms / 1000, self._value_on)
        return ValueRead(variable=self.variable, value=value, show=self.show or None)

    def _value_on(self, screen: Screen) -> str:
        selector = Selector(target=self.target, text=self.text, id=self.id)
        found = selector.find(screen).elements
        if not found:
            raise NotYetError.like(not_found(screen, selector))
        if all(element.secure for element in found):
            raise PodiumError(
                Code.UNREADABLE, f"{selector} is a secure field.", "Read what the screen shows."
            )
        part = first_group(self.pattern) if self.pattern else None
        candidates = [
            (element, value)
            for element in found
            if not (element.secure or screen.is_chrome(element))
            and (value := _content(element, screen if self.target or self.id else None))
            and (value := part(value) if part else value)
        ]
        values = [v for e, v in candidates if not isinstance(visible_parts(screen, e), Obstacle)]
        if len(values) <= (self.index or 0):
            what = f"matches {quoted(self.pattern)}" if self.pattern else "has a text"
            among = f" of {selector}" if self.target or self.text or self.id else ""
            raise NotYetError(
                Code.NOT_FOUND,
                f"{f'Only {len(values)}' if values else 'Nothing'}{among} in view {what}.",
                "See what is there with inspect_screen, or allow more time with timeoutMs.",
            )
        if self.index is None and len(set(values)) > 1:
            # No candidates: each of them may be the secret.
            raise PodiumError(
                Code.AMBIGUOUS,
                f"{len(set(values))} different values fit, so none was taken.",
                "Pass index (from 0, in the screen's order), or a narrower target or pattern.",
            )
        return values[self.index or 0]


def _content(element: Element, screen: Screen | None) -> str:
    """A named container, such as a chat bubble, stands for the texts in it."""
    if element.role is Role.INPUT:
        return element.value
    own = element.label or element.value or element.description
    if own or screen is None:
        return own
    return " ".join(e.label for e in screen.descendants(element) if e.label)
