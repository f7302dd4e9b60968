"""Maestro's keys."""

from typing import Annotated, Literal, cast, get_args

from pydantic import AfterValidator

from podium_actors.automation.acting import gestures
from podium_actors.automation.flow.maestro.command import (
    Command,
    Noted,
    come_to_rest,
)
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.reports import Pressed, Report
from podium_actors.automation.steps import Press
from podium_actors.devices.capabilities import Key
from podium_actors.devices.device import Operator
from podium_actors.formats.user_text import closest
from podium_actors.ui.screen import LayerKind

_ANDROID_KEYS = {
    "escape": "ESCAPE",
    "tv input": "TV_INPUT",
    "remote menu": "MENU",
    **{f"tv input hdmi {n}": f"TV_INPUT_HDMI_{n}" for n in (1, 2, 3)},
    **{
        f"remote {group} {name}": f"{group} {name}".upper().replace(" ", "_")
        for group, names in {
            "dpad": ("up", "down", "left", "right", "center"),
            "media": ("play pause", "stop", "next", "previous", "rewind", "fast forward"),
            "system navigation": ("up", "down"),
            "button": ("a", "b"),
        }.items()
        for name in names
    },
}


def _key_name(name: str) -> str:
    known = [*get_args(Key), *_ANDROID_KEYS]
    if name.lower() not in known:
        meant = closest(name, known)
        raise ValueError(f"is no key{f', but {meant.title()} is' if meant else ''}")
    return name.lower()


class PressKey(Command):
    short = "key"

    key: Annotated[str, AfterValidator(_key_name)]

    async def run(self, operator: Operator, stage: Stage) -> Report:
        if self.key == "back" and stage.platform == "ios":
            return Noted(warning="Nothing was sent: as in Maestro, back is for Android only.")
        if self.key in ("back", "home"):
            await come_to_rest(operator, stage)
        if name := _ANDROID_KEYS.get(self.key):
            keys = operator.driver.controls.keys
            served = await operator.write(keys, lambda b: b.press_named(name))
            return Pressed(backend=served.backend, key=self.key)
        return await gestures.press(operator, Press(key=cast("Key", self.key)))


class Back(PressKey):
    key: Literal["back"] = "back"


class HideKeyboard(Command):
    async def run(self, operator: Operator, stage: Stage) -> Report:
        latest = operator.device.stillness.latest
        if not (latest and latest.top(LayerKind.KEYBOARD)):
            await come_to_rest(operator, stage)  # it may still be on its way up
        return await gestures.press(operator, Press(key="hide"))
