"""One gesture a call. Each is a step, with the device named."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from podium_actors.automation import gestures
from podium_actors.automation.reports import Pressed, Swiped, Touched, Typed
from podium_actors.automation.steps import Direction, Drag, Entry, Press, Touch
from podium_actors.automation.text_entry import enter_text
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset

tools = Toolset("ui")


class InApp(OnDevice):
    """podium's arguments for its Maestro route. A native gesture goes to the app in front."""

    bundle_id: str | None = None
    no_launch: bool = False


class TapOn(Touch, InApp):
    pass


class TapResult(Touched, Done):
    cmd: str


@tools.tool(Effect.ACTS)
async def tap_on(args: TapOn, ctx: Context) -> TapResult:
    """Taps once, by text, id, semanticId, or x and y.

    Waits up to 5 s (or timeoutMs) for the target to be enabled, uncovered and still. Several
    matches are refused with candidates: pick one by index.
    """
    async with ctx.operate(args.udid) as operator:
        touched = await gestures.touch(operator, args)
    cmd = "longPressOn" if args.long else "doubleTapOn" if args.double else "tapOn"
    return TapResult(cmd=cmd, **vars(touched))


class InputText(Entry, InApp):
    pass


class InputResult(Typed, Done):
    pass


@tools.tool(Effect.ACTS)
async def input_text(args: InputText, ctx: Context) -> InputResult:
    """Types text in any script into the focused field, and reads it back."""
    async with ctx.operate(args.udid) as operator:
        return InputResult(**vars(await enter_text(operator, args)))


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
    """Swipes in the direction that the finger moves: up shows what is below."""
    async with ctx.operate(args.udid) as operator:
        return SwipeResult(direction=args.direction, **vars(await gestures.swipe(operator, args)))


class PressKey(Press, InApp):
    pass


class PressResult(Pressed, Done):
    pass


@tools.tool(Effect.ACTS)
async def press_key(args: PressKey, ctx: Context) -> PressResult:
    """Presses a key. "hide" dismisses the keyboard if there is one."""
    async with ctx.operate(args.udid) as operator:
        return PressResult(**vars(await gestures.press(operator, args)))
