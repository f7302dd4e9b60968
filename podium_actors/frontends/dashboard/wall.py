"""The devices and their latest frames. Only a viewer's asking makes anything be read."""

import asyncio
import itertools
import math
import secrets
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any

from podium_actors.errors import PodiumError
from podium_actors.frontends import views
from podium_actors.runtime.deadline import now
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch

_LISTING_S = 3.0
_DRIVEN_LISTING_S = 10.0  # on a Mac, a listing starts two programs
_FRAME_S = 0.7  # from the end of one look at a device to the next
_FAILED_S = 3.0
# An agent's call may wait behind our read, so a device in use is left alone nearly all the time.
_DRIVEN_FRAME_S = 1.5
_DRIVEN_SHARE = 0.05
_DRIVEN_FOR_S = 5.0
_LONGEST_PAUSE_S = 30.0
# Pictures cost processor time, of which all devices' calls have less.
_LOOKS_PER_S = 20
_DRIVEN_LOOKS_PER_S = 2
_Actor = Mapping[str, object]


@dataclass
class _View:
    frame: dict[str, Any] = field(default_factory=dict)
    actor: _Actor = field(default_factory=dict)
    picture_id: int | None = None
    writes: int | None = None
    driven_until: float = -math.inf
    due: float = -math.inf  # infinite while it is being read


class Wall:
    """All viewers share it. An answer never waits for a device, so a stuck one delays no other."""

    def __init__(self, watcher: Services) -> None:
        self._watcher = watcher
        self._listing: dict[str, Any] = {"listed": False, "devices": []}
        self._listing_due = -math.inf
        self._views: dict[str, _View] = {}
        self._looked_at = -math.inf
        # A page that stays open across a restart must not take a new frame for one that it has.
        self._versions = itertools.count(secrets.randbits(40))
        self._tasks: set[asyncio.Task[None]] = set()

    def news(self, have: Mapping[str, object], here: Mapping[str, _Actor]) -> dict[str, Any]:
        """`have` is the version of each frame in view; only others are sent.

        The turns of this host's devices are known `here`; another host's come with its frames.
        """
        seen = {udid: view for udid, view in self._views.items() if udid in have}
        actors = {**{udid: view.actor for udid, view in seen.items()}, **here}
        busy = {udid: actor for udid, actor in actors.items() if "turn" in actor}
        if self._listing_due <= now():
            self._listing_due = math.inf
            self._spawn(self._list())
        for udid in busy.keys() & self._views.keys():
            self._views[udid].driven_until = now() + _DRIVEN_FOR_S
        self._refresh(seen)
        frames = {u: v.frame for u, v in seen.items() if v.frame and v.frame["version"] != have[u]}
        return {**self._listing, "frames": frames, "turns": busy}

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    @property
    def _driven(self) -> bool:
        return any(view.driven_until > now() for view in self._views.values())

    def _refresh(self, seen: Mapping[str, _View]) -> None:
        rate = _DRIVEN_LOOKS_PER_S if self._driven else _LOOKS_PER_S
        allowed = int(min(1.0, now() - self._looked_at) * rate)
        for udid, view in sorted(seen.items(), key=lambda pair: pair[1].due)[:allowed]:
            if view.due <= now():
                view.due, self._looked_at = math.inf, now()
                self._spawn(self._look(udid, view))

    async def _look(self, udid: str, view: _View) -> None:
        began, asked = now(), {"udid": udid, "pictureId": view.picture_id}
        answer = await dispatch(Call("glance", asked), self._watcher)
        seen, frame = answer.payload, dict(view.frame)
        view.actor = seen.get("actor", {})
        if answer.is_error:
            frame["error"], pause = seen["error"]["message"], _FAILED_S
        else:
            if view.writes not in (None, seen["writes"]):
                view.driven_until = now() + _DRIVEN_FOR_S
            view.writes, view.picture_id = seen["writes"], seen.get("pictureId")
            frame |= {key: seen.get(key) for key in ("bounds", "elements", "lacking", "error")}
            if "image" in seen or view.picture_id is None:
                frame["picture"] = seen.get("image")
            sparing = max(_DRIVEN_FRAME_S, (now() - began) / _DRIVEN_SHARE)
            pause = min(sparing, _LONGEST_PAUSE_S) if view.driven_until > now() else _FRAME_S
        if frame != view.frame:
            view.frame = {**frame, "version": next(self._versions)}
        view.due = now() + pause

    async def _list(self) -> None:
        try:
            found = await views.devices(self._watcher)
        except PodiumError as error:
            found = {"devices": [], "errors": {"all": error.message}}
        self._listing = {
            "listed": True,
            "devices": [device for device in found["devices"] if not views.is_off(device)],
            "off": [device["name"] for device in found["devices"] if views.is_off(device)],
            "errors": list(found["errors"].values()),
        }
        usable = (device["udid"] for device in found["devices"] if device["ready"])
        self._views = {udid: self._views.get(udid) or _View() for udid in usable}
        self._listing_due = now() + (_DRIVEN_LISTING_S if self._driven else _LISTING_S)
