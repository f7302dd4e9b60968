"""Maestro's assertions, waits, conditions and scripts."""

from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation.acting.oracle import await_absent, await_visible, via
from podium_actors.automation.flow.maestro import command
from podium_actors.automation.flow.maestro.command import (
    AnyCase,
    Command,
    Millis,
    Noted,
    come_to_rest,
    seen_at_rest,
    seen_now,
)
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.looking.screenshots import photograph
from podium_actors.automation.reports import Report, Seen
from podium_actors.automation.witness import saw
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.media.images import Picture, decode
from podium_actors.formats.media.pixel_diff import difference
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload
from podium_actors.ui.select.maestro import Query, Written
from podium_actors.ui.stillness import FRAME_GAP_S

_STILL_SHARE = 0.005  # of the pixels may differ between two pictures of a screen at rest


def truthy(text: str) -> bool:
    """A condition is judged by the text that its script leaves."""
    text = text.strip()
    with suppress(ValueError):
        return float(text) != 0 and text != "NaN"
    return text.lower() != "false" and text not in ("", "undefined", "null")


class AssertVisible(Query, Command):
    acts = False

    @property
    def waits_s(self) -> float:
        return command.LOOKUP_S

    async def run(self, operator: Operator, stage: Stage) -> Report:
        screen = await seen_now(operator, stage, self.selector, stage.patience_s(self.waits_s))
        saw(operator, self.selector)
        return Seen(via=via(screen))


class AssertNotVisible(AssertVisible):
    async def run(self, operator: Operator, stage: Stage) -> Report:
        screen = await seen_at_rest(operator, stage, await_absent, self, self.waits_s)
        saw(operator, self.selector, gone=True)
        return Seen(via=via(screen))


class ExtendedWaitUntil(Command):
    acts = False

    visible: Query | None = None
    not_visible: Query | None = None
    timeout: Millis | None = None

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not (self.visible or self.not_visible):
            raise ValueError("needs visible or notVisible")
        return self

    @property
    def waits_s(self) -> float:
        return command.LOOKUP_S if self.timeout is None else self.timeout / 1000

    async def run(self, operator: Operator, stage: Stage) -> None:
        until = Deadline.after(self.waits_s)
        if self.visible:
            await seen_now(operator, stage, self.visible.selector, until.remaining)
            saw(operator, self.visible.selector)
        if self.not_visible:
            await come_to_rest(operator, stage)
            await await_absent(operator, self.not_visible.selector, until.remaining)
            saw(operator, self.not_visible.selector, gone=True)


class AssertTrue(Command):
    short = "condition"
    acts = False

    condition: str

    async def run(self, _operator: Operator, _stage: Stage) -> None:
        if not truthy(self.condition):
            raise PodiumError(
                Code.ASSERTION_FAILED,
                f"The condition is {self.condition.strip() or 'empty'}.",
                "See its parts with console.log in an evalScript before it.",
            )


class WaitForAnimationToEnd(Command):
    timeout: Millis = 15_000

    @property
    def waits_s(self) -> float:
        return self.timeout / 1000

    async def run(self, operator: Operator, stage: Stage) -> Report | None:
        until = Deadline.after(self.waits_s)
        await until.nap(stage.patience_s(command.REACTION_S))
        earlier = await photograph(operator)
        while True:
            await until.nap(FRAME_GAP_S)
            later = await photograph(operator)
            if await _alike(earlier, later, operator.device.id):
                return None
            if until.passed:
                return Noted(warning=f"The screen still moved after {self.timeout} ms.")
            earlier = later


async def _alike(one: Picture, other: Picture, device: str) -> bool:
    if one.data == other.data or one.width != other.width:
        return one.data == other.data
    found = await offload(lambda: difference(decode(one.data), decode(other.data)), owner=device)
    return found.changed <= _STILL_SHARE * found.compared


class When(Written):
    """Every part that is given must hold."""

    platform: Annotated[Literal["android", "ios", "web"], AnyCase] | None = None
    visible: Query | None = None
    not_visible: Query | None = None
    true: str | None = None

    def time_limit_s(self, default_s: float) -> float:
        return default_s + command.OPTIONAL_LOOKUP_S

    async def holds(self, operator: Operator, stage: Stage) -> bool:
        if self.platform not in (None, stage.platform):
            return False
        if self.true is not None and not truthy(self.true):
            return False
        for query, wait in ((self.visible, await_visible), (self.not_visible, await_absent)):
            if query is None:
                continue
            try:
                await seen_at_rest(operator, stage, wait, query, command.OPTIONAL_LOOKUP_S)
            except PodiumError as error:
                if error.code not in (Code.ASSERTION_FAILED, Code.UNVERIFIABLE):
                    raise
                # A condition asks what shows, and what a system dialog hides does not.
                if wait is await_visible or error.code is Code.ASSERTION_FAILED:
                    return False
        return True


class EvalScript(Command):
    short = "script"

    script: str

    async def run(self, _operator: Operator, _stage: Stage) -> None:
        """Its `${...}` has run by now, like that of any other command."""


class Script(Command):
    """A `runScript` with its file read."""

    source: str
    env: dict[str, str] = Field(default_factory=dict)

    async def run(self, _: Operator, stage: Stage) -> None:
        await stage.evaluate(self.source, self.env)
