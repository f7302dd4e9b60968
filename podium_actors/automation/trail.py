"""The steps since an app was launched, as selectors: the route to a waypoint."""

import re
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from podium_actors.automation.acting.text_entry import HIDDEN
from podium_actors.automation.reports import Acted, Swiped, Typed
from podium_actors.automation.steps import Aimed, Drag, Entry, Press, Timed, Touch
from podium_actors.devices.device import Device, Observer
from podium_actors.errors import PodiumError, invalid
from podium_actors.formats.variables import map_texts, placeholder
from podium_actors.ui.select.semantic import semantic_ids

T = TypeVar("T")

MAX_STEPS = 100
_MAX_VALUES = 100
_ACTIONS: dict[type[Timed], str] = {Touch: "tapText", Entry: "type", Press: "key", Drag: "swipe"}
_NOT_PART_OF_A_ROUTE = {"ref", "snapshot", "expect"}


class Trail:
    """It lives in memory only. Any write that it is not told of breaks it."""

    def __init__(self, device: Device) -> None:
        self.app: str | None = None
        self._device = device
        self._steps: list[dict[str, Any]] = []
        self._writes = -1  # the device's count after the last step; -1 while there is no trail
        self._names: dict[str, str] = {}  # of variables, by value

    def hide(self, variables: Mapping[str, str]) -> None:
        self._names |= {value: name for name, value in variables.items() if value}
        while len(self._names) > _MAX_VALUES:
            del self._names[next(iter(self._names))]
            self._writes = -1  # or that value would be stored as it is

    async def launching(self, app: str, work: Awaitable[T], *, afresh: bool = False) -> T:
        """An app that is only brought back to the front is still where its trail ends."""
        goes_on = app == self.app and self._is_whole and not afresh
        report = await work
        self.app, self._steps = app, self._steps if goes_on else []
        self._writes = self._device.stillness.writes
        return report

    async def following(self, step: Timed | Mapping[str, Any], work: Awaitable[T]) -> T:
        whole = self._is_whole and len(self._steps) < MAX_STEPS
        report = await work
        with suppress(PodiumError):  # a ref that cannot be named ends the trail, not the call
            if whole:
                keys = dict(step) if isinstance(step, Mapping) else self._keys(step, report)
                self._steps.append(keys)
                self._writes = self._device.stillness.writes
        return report

    @property
    def _is_whole(self) -> bool:
        return self._writes == self._device.stillness.writes

    def _keys(self, step: Timed, report: object) -> dict[str, Any]:
        kind = next(kind for kind in _ACTIONS if isinstance(step, kind))
        fields = kind.model_fields.keys() - _NOT_PART_OF_A_ROUTE
        keys: dict[str, Any] = {"action": _ACTIONS[kind]}
        keys |= step.model_dump(by_alias=True, include=fields, exclude_defaults=True)
        seen = report.before if isinstance(report, Acted) else None
        if isinstance(step, Aimed) and step.ref is not None and seen:
            keys["target"] = semantic_ids(seen)[self._device.refs.element(step.ref, seen).index]
        if isinstance(report, Typed) and report.text == HIDDEN:
            keys["text"] = placeholder(self._names.get(keys["text"], "password"))
        if isinstance(step, Drag) and isinstance(report, Swiped) and None not in step.path:
            ends = report.points.model_dump().values() if report.points else ()
            keys |= zip(("startX", "startY", "endX", "endY"), ends, strict=False)
        return keys

    def route(self) -> list[dict[str, Any]]:
        if not self._is_whole:
            raise invalid(
                "The way to this screen is not known: the app was not launched through this "
                f"server, or what followed was not up to {MAX_STEPS} taps, keys, swipes and links.",
                "Pass steps: a link, a flow, or what leads here from the app's launch.",
            )
        # A short value is taken only where it is the whole text.
        values = sorted(self._names, key=len, reverse=True)
        forms = (re.escape(v) if len(v) > 3 else rf"\A{re.escape(v)}\Z" for v in values)
        pattern = re.compile("|".join([r"\{\{ \S+ \}\}", *forms]))

        def named(match: re.Match[str]) -> str:
            return placeholder(self._names[match[0]]) if match[0] in self._names else match[0]

        ours = frozenset({"action", "key", "direction"})
        return list(map_texts(self._steps, lambda text: pattern.sub(named, text), ours))


def trail_of(observer: Observer) -> Trail:
    return observer.device.part(Trail)
