"""What Maestro's commands have in common."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, cast

from pydantic import BeforeValidator, Field

from podium_actors.automation.acting.effects import Surroundings, content_of, readable
from podium_actors.automation.acting.oracle import await_visible
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.reports import Report
from podium_actors.devices.device import Operator
from podium_actors.runtime.deadline import now
from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import Screen
from podium_actors.ui.select.maestro import Query, Written
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.stillness import FRAME_GAP_S

LOOKUP_S = 17.0
OPTIONAL_LOOKUP_S = 7.0
MAX_WAIT_MS = 3_600_000
REACTION_S = 0.2  # an app that has not begun to change by then is taken to be at rest
FRESH_S = 0.02  # a read that ended no longer ago is as new as the step's own would be

Wait = Callable[[Operator, Selector, float], Awaitable[Screen]]
Millis = Annotated[int, Field(ge=0, le=MAX_WAIT_MS)]
AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


def is_on(flag: object) -> bool:
    """Of a boolean as it is written, before its command is checked."""
    return str(flag).lower() in ("true", "yes", "on")


class Noted(Report):
    """A step with a warning passes, and the flow's result repeats the warning."""

    warning: str | None = None


class Command(Written, OwnStep):
    """A step whose keys are Maestro's."""

    model_config = Written.model_config
    acts: ClassVar[bool] = True  # whether waits count afresh after it
    on_app: ClassVar[bool] = False  # whether it takes the header's appId
    ours: ClassVar[bool] = False  # Maestro lacks it, and its numbers and booleans are typed

    action: str = "maestro"

    @classmethod
    def lacks(cls, given: Mapping[str, Any]) -> Iterator[str]:  # noqa: ARG003 - for subclasses
        """The options, as they are written, that only the Maestro program has."""
        return iter(())

    @property
    def waits_s(self) -> float:
        return 0.0

    @property
    def lookup_s(self) -> float:
        return OPTIONAL_LOOKUP_S if self.optional else LOOKUP_S

    def time_limit_s(self, default_s: float) -> float:
        return default_s + self.waits_s

    async def perform(self, operator: Operator, around: Surroundings) -> Report:
        stage = cast("Stage", around)  # only flows hold these steps
        report = await self.run(operator, stage)
        if self.acts:
            stage.note_action()
        return report or Report()

    async def run(self, operator: Operator, stage: Stage) -> Report | None:
        raise NotImplementedError


def just_seen(operator: Operator, stage: Stage) -> Screen | None:
    """The read that an assertion has only now passed on. A step may pass on it, never fail."""
    stillness = operator.device.stillness
    screen, writes = stage.seen or (None, 0)
    if stillness.read_since(now() - FRESH_S) is not screen or stillness.writes != writes:
        return None
    # The screen as it was before the last tap may be about to leave.
    return screen if stillness.settled or screen is not stage.tapped_on else None


async def seen_now(operator: Operator, stage: Stage, selector: Selector, seconds: float) -> Screen:
    screen = just_seen(operator, stage)
    if screen is None or all(
        isinstance(visible_parts(screen, element), Obstacle)
        for element in selector.find(screen).elements
    ):
        screen = await await_visible(operator, selector, seconds)
    stage.seen = screen, operator.device.stillness.writes
    return screen


async def come_to_rest(operator: Operator, stage: Stage) -> None:
    """Maestro waits for this after every action; we do before a step with nothing to wait for."""
    stillness = operator.device.stillness
    earlier, earlier_at = stillness.read_since(stage.acted_at), now()
    while stage.rested_at < stage.acted_at and not stillness.settled:
        if (screen := await readable(operator)) is None:
            break
        if earlier is None or content_of(screen) != content_of(earlier):
            earlier, earlier_at = screen, now()
        elif now() >= max(earlier_at + FRAME_GAP_S, stage.acted_at + REACTION_S):
            break
        else:
            await operator.deadline.nap(FRAME_GAP_S)
    stage.rested_at = now()


async def seen_at_rest(
    operator: Operator, stage: Stage, wait: Wait, query: Query, usual_s: float
) -> Screen:
    """What holds right after an action may be of the screen that is being left."""
    screen = await wait(operator, query.selector, stage.patience_s(usual_s))
    await come_to_rest(operator, stage)
    if operator.device.stillness.latest is screen:
        return screen
    return await wait(operator, query.selector, stage.patience_s(usual_s))
