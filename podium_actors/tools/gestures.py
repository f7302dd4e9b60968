"""One gesture a call. Each is a step, with the device named."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from podium_actors.automation.batch import Gesture, gesture
from podium_actors.automation.reports import Pressed, Swiped, Touched, Typed
from podium_actors.automation.steps import Drag, Entry, Press, Touch
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset
from podium_actors.ui.scroll_plan import Direction

tools = Toolset("ui")


class InApp(OnDevice):
    """podium's arguments for its Maestro route. A native gesture goes to the app in front."""

    bundle_id: str | None = None
    no_launch: bool = False


async def _perform(udid: str, step: Gesture, ctx: Context) -> dict[str, Any]:
    async with ctx.operate(udid) as operator:
        return vars(await gesture(operator, step, ctx.services))


class TapOn(Touch, InApp):
    pass


class TapResult(Touched, Done):
    cmd: str


@tools.tool(Effect.ACTS)
async def tap_on(args: TapOn, ctx: Context) -> TapResult:
    """Taps once, by ref, text (whole label or regex), id, target, semanticId or x,y.

    Waits 5 s for it to be enabled and uncovered; scroll looks for it. Several matches are refused.
    """
    cmd = "longPressOn" if args.long else "doubleTapOn" if args.double else "tapOn"
    return TapResult(cmd=cmd, **await _perform(args.udid, args, ctx))


class InputText(Entry, InApp):
    pass


class InputResult(Typed, Done):
    pass


@tools.tool(Effect.ACTS)
async def input_text(args: InputText, ctx: Context) -> InputResult:
    """Types any script into the focused field (or ref, id or target), and reads it back.

    clear replaces its value; submit presses Enter.
    """
    return InputResult(**await _perform(args.udid, args, ctx))


def _place(text: str) -> str:
    if not re.fullmatch(r"\s*-?(\d{1,6}(\.\d*)?|\.\d+) *%?\s*", text, re.ASCII):
        raise ValueError('must be a number or a percentage, such as "120" or "35%"')
    return text


Place = Annotated[str, AfterValidator(_place)]


class Swipe(Drag, InApp):
    direction: Direction
    start_x: Place | None = Field(None, description='"35%" or "120"; give all four')
    start_y: Place | None = None
    end_x: Place | None = None
    end_y: Place | None = None

    @property
    def path(self) -> tuple[float | str | None, ...]:
        return self.start_x, self.start_y, self.end_x, self.end_y


class SwipeResult(Swiped, Done):
    direction: Direction


@tools.tool(Effect.ACTS)
async def swipe(args: Swipe, ctx: Context) -> SwipeResult:
    """Swipes in the direction that the finger moves: up shows what is below.

    until repeats it until that target shows.
    """
    return SwipeResult(direction=args.direction, **await _perform(args.udid, args, ctx))


class PressKey(Press, InApp):
    pass


class PressResult(Pressed, Done):
    pass


@tools.tool(Effect.ACTS)
async def press_key(args: PressKey, ctx: Context) -> PressResult:
    """Presses a key. "hide" dismisses the keyboard if there is one."""
    return PressResult(**await _perform(args.udid, args, ctx))
