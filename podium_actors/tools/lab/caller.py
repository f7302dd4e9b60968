"""A front end's side of the lab: its lines, and a call's way there and back."""

import asyncio
import base64
import logging
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from nats.aio.msg import Msg

from podium_actors.bridges.nats.bus import Bus
from podium_actors.bridges.nats.jetstream import Names, Objects
from podium_actors.devices.directory import SURVEY_LIMIT_S
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.media.images import Picture
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings
from podium_actors.tools.batches import RunSteps, Written
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Result, Tool
from podium_actors.tools.lab.arrivals import Arrivals
from podium_actors.tools.lab.line import AbsentError, Line
from podium_actors.tools.lab.luggage import TRANSFER_S, Porter, portable
from podium_actors.tools.lab.names import ROUTING_KEYS, split
from podium_actors.tools.lab.needs import Needs, Reads, needs_of
from podium_actors.tools.lab.renaming import hosted, with_paths
from podium_actors.tools.lab.wire import Json, RelayedError
from podium_actors.tools.logs import LogQuery

ANSWERING_S = 3.0  # beyond the worker's own backstop
_NAMED_KEPT = 1000
logger = logging.getLogger(__name__)


class Relayed(Result):
    """A worker's result, as it is."""

    payload: Any
    shown: Any = None
    text: str | None = None

    def as_json(self) -> dict[str, Any]:
        return dict(self.payload)

    def picture(self) -> Picture | None:
        return self.shown if isinstance(self.shown, Picture) else None

    def plain_text(self) -> str | None:
        return self.text


@dataclass
class Trip:
    """A call made ready for one host."""

    line: Line
    body: Json
    arrivals: Arrivals
    has_files: bool
    transfer_s: float  # spent on large files, which does not count against its deadline


class Caller:
    def __init__(self, settings: Settings) -> None:
        self.bus = Bus(settings, "podium-actors")
        self._inbox = f"podium.caller.{secrets.token_hex(8)}"
        self._objects = Objects(self.bus)
        self._porter = Porter(self._objects)
        self._lines: dict[str, Line] = {}
        self._named: dict[Path, None] = {}  # record_stop brings what record_start named
        self.bus.listen(f"{self._inbox}.>", self._receive)

    def line(self, host: str) -> Line:
        if host not in self._lines:
            self._lines[host] = Line(host, self.bus, self._inbox)
        return self._lines[host]

    async def forward(
        self, host: str, tool: Tool, given: Mapping[str, Any], args: Arguments, ctx: Context
    ) -> Result:
        trip = await self.prepare(host, _bare(given, host), args, ctx)
        default_s = ctx.host.settings.timeout_ms / 1000
        said = await trip.line.ask(
            {"op": "call", "tool": tool.name, **trip.body},
            ctx.deadline.plus(trip.transfer_s),
            args.overtime_s(default_s) + ANSWERING_S,
            lambda line: ctx.progress(trip.arrivals.text(line)),
        )
        await self.bring_home(said, trip)
        payload = hosted(trip.arrivals.json(said["payload"]), host)
        if said["isError"]:
            raise RelayedError(payload)
        text, shown = said["text"] and trip.arrivals.text(said["text"]), said["picture"]
        if text and (cursor := said["payload"].get("nextCursor")):
            text = text.replace(cursor, payload["nextCursor"])
        picture = shown and Picture(base64.b64decode(shown[0]), *shown[1:])
        return Relayed(payload=payload, shown=picture, text=text)

    async def prepare(self, host: str, given: Json, args: Arguments, ctx: Context) -> Trip:
        line, settings = self.line(host), ctx.host.settings
        card = await line.card(ctx.deadline)
        paths: list[Path] = []

        def absolute(text: str) -> str:
            paths.append(user_path(text))
            return portable(paths[-1])

        body = {
            "arguments": with_paths(type(args), given, absolute),
            "timeoutMs": settings.timeout_ms,
            "noEval": settings.disable_webview_eval,
            "urlSchemes": settings.url_schemes,
        }
        needs, transfer_s, reads = None, 0.0, _of_the_project(args)
        if paths or reads:
            needs = await offload(
                lambda: needs_of(args, given.get("steps"), settings, reads), owner="luggage"
            )
            self._expect(needs)
            began = now()
            body["luggage"] = luggage = await self._porter.carry(needs, line)
            transfer_s = now() - began if any(item.digest for item in luggage.items) else 0
        arrivals = Arrivals(
            host,
            state_dir=card.state_dir,
            settings=settings,
            objects=self._objects,
            needs=needs,
            named=self._named,
        )
        return Trip(line, body, arrivals, needs is not None, transfer_s)

    async def bring_home(self, said: Json, trip: Trip) -> None:
        try:
            if "parcelError" in said:
                raise RelayedError(said["parcelError"])
            if parcels := said.get("parcels"):
                async with asyncio.timeout(TRANSFER_S):
                    await trip.arrivals.land(parcels)
        except (PodiumError, TimeoutError) as error:
            why = error.message if isinstance(error, PodiumError) else "It took too long."
            raise PodiumError(
                Code.FILE_ERROR,
                f"The call ran on {trip.line.host}, but its files did not arrive. {why}",
                "Check the path, the disk and NATS. Look at the device before you repeat it.",
            ) from None

    async def survey(self, deadline: Deadline) -> dict[str, list[DeviceInfo] | PodiumError]:
        async def of(host: str) -> dict[str, list[DeviceInfo] | PodiumError]:
            try:
                return {host: await self.devices_of(host, deadline)}
            except AbsentError:  # its name outlives it by a few seconds
                return {}
            except PodiumError as error:
                return {host: error}

        try:
            async with asyncio.timeout_at(deadline.at):
                hosts = await Names(self.bus).held()
        except TimeoutError:
            message = f"{self.bus.address} did not list its workers in time."
            raise PodiumError(Code.TIMEOUT, message, "Check nats-server.") from None
        found = await asyncio.gather(*map(of, hosts))
        return {f"{host}/": listed for each in found for host, listed in each.items()}

    async def devices_of(
        self, host: str, deadline: Deadline, *, versions: bool = False
    ) -> list[DeviceInfo]:
        limit = min(deadline, Deadline.after(SURVEY_LIMIT_S))
        try:
            said = await self.line(host).ask({"op": "survey", "versions": versions}, limit, 1)
        except PodiumError as error:
            if error.code is not Code.OUTCOME_UNKNOWN:
                raise
            message = f"{host} did not list its devices in time."
            raise PodiumError(Code.TIMEOUT, message, "Check that host.") from None
        return [
            msgspec.structs.replace(
                info, udid=f"{host}/{info.udid}", extras={**info.extras, "host": host}
            )
            for info in msgspec.convert(said["devices"], list[DeviceInfo])
        ]

    async def close(self) -> None:
        await asyncio.gather(*(line.close() for line in self._lines.values()))
        await self.bus.aclose()

    def _expect(self, needs: Needs) -> None:
        self._named.update(dict.fromkeys(needs.outputs))
        while len(self._named) > _NAMED_KEPT:
            del self._named[next(iter(self._named))]

    async def _receive(self, message: Msg) -> None:
        host = message.subject.removeprefix(f"{self._inbox}.").partition(".")[0]
        try:
            self._lines[host].receive(message)
        except (ValueError, KeyError, TypeError):
            logger.warning("ignored a message that is not of the lab's protocol")


def _bare(given: Mapping[str, Any], host: str) -> Json:
    bare = dict(given)
    for key in ROUTING_KEYS:
        if found := split(given.get(key)):
            if found[0] != host:
                raise invalid(f"{key} is of {found[0]}, not of {host}.", "Name one host in a call.")
            bare[key] = found[1]
    if given.get("wsUrl") or given.get("webSocketDebuggerUrl"):
        bare.pop("udid", None)  # the URL names the app, and the device only whose Metro it is
    return bare


def _of_the_project(args: Arguments) -> Reads:
    if isinstance(args, RunSteps):
        return "flows" if isinstance(args.steps, Written) else "config" if args.logs else None
    if "project" in type(args).model_fields or getattr(args, "flow", None):
        return "flows"
    return "config" if isinstance(args, LogQuery) else None
