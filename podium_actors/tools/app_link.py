"""Apps that are linked to the in-app relay, and their tasks."""

import base64
import math
import mimetypes
import re
from typing import Any, Literal

from pydantic import Field, PrivateAttr

from podium_actors.automation.inside.app_tasks import LinkedApp, longest_list
from podium_actors.bridges.relay import ListSeats, OpenSeat, Revoke, not_connected
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.abridge import abridged, json_size
from podium_actors.formats.media.images import Picture, shrunk
from podium_actors.formats.redaction import redact_json
from podium_actors.formats.relay_frames import Announced
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Done, Effect, Toolset
from podium_actors.tools.exports import MAX_VALUE, fitted_value
from podium_actors.tools.paging import Page

_USUAL_LIMIT_S = 30.0
_LONGEST_MS = 600_000
_INLINE_SIDE = 1280
_FILE = "__odl_file"
_HARMLESS = (".jpg", ".png", ".webp", ".gif", ".json", ".txt", ".csv", ".pdf", ".zip", ".mp4")
_HOW = (
    "In a debug build, change the SDK's relay address to relayUrl and start it with token. "
    "Android needs this action with its udid, and an iPhone PODIUM_RELAY_HOST."
)
tools = Toolset("relay")


class LinkApp(Arguments):
    action: Literal["start", "list", "tasks", "run", "stop", "revoke"] = "list"
    app: str | None = Field(None, max_length=40)
    task: str | None = Field(None, max_length=200)
    payload: dict[str, Any] | None = None
    dry_run: bool = False
    udid: str | None = None
    port: int | None = Field(None, ge=0, le=65535)
    timeout_ms: int | None = Field(None, ge=100, le=_LONGEST_MS)
    redact: bool = True
    cursor: str | None = None

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002
        if self.timeout_ms:
            return self.timeout_ms / 1000
        payload = self.payload or {}
        own = payload.get("timeout_ms", payload.get("timeoutMs"))
        if isinstance(own, int | float) and 0 < own < math.inf:
            return min(own, _LONGEST_MS) / 1000 + 5
        return _USUAL_LIMIT_S


class Linked(Done):
    app: str | None = None
    task: str | None = None
    listening: bool | None = None
    port: int | None = None
    relay_url: str | None = None
    token: str | None = None
    url: str | None = None
    apps: list[dict[str, Any]] | None = None
    tasks: list[dict[str, Any]] | None = None
    dry_run: bool | None = None
    target: Any = None
    result: Any = None
    total: int | None = None
    file: dict[str, Any] | None = None
    path: str | None = None  # the whole of a result that had to be cut
    warnings: list[str] | None = None
    next_cursor: str | None = None
    next: list[str] | None = None
    _inline: Picture | None = PrivateAttr(None)

    def picture(self) -> Picture | None:
        return self._inline


@tools.tool(Effect.ACTS)
async def app_link(args: LinkApp, ctx: Context) -> Linked:
    """Relay for apps with an OmniDebugLink SDK. start gives the URL; run runs any of its tasks."""
    if args.cursor:
        return _paged(ctx.services.pages.follow("app link", args.cursor))
    if args.app is not None and not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", args.app):
        raise invalid("That is no name for an app.", "Use a-z, 0-9, dots, dashes and underscores.")
    if args.dry_run and args.action != "run":
        raise invalid("dryRun is only for action run.", "Leave it out.")
    return await _ACTIONS[args.action](args, ctx)


async def _stop(_: LinkApp, ctx: Context) -> Linked:
    await ctx.services.relay.suspend()
    return Linked(listening=False)


async def _revoke(args: LinkApp, ctx: Context) -> Linked:
    revoked = await ctx.services.relay.ask(Revoke(args.app), ctx.deadline) if args.app else False
    if not revoked:
        raise invalid("revoke needs an app that has a token.", "See action list.")
    return Linked(app=args.app)


async def _start(args: LinkApp, ctx: Context) -> Linked:
    name = args.app or "app"
    device = (await ctx.observe(args.udid)).device if args.udid else None
    seat = await ctx.services.relay.ask(OpenSeat(name, args.port), ctx.deadline)
    if device and device.driver.host_ports.in_order:
        async with ctx.operate(device.id) as operator:
            await operator.write(device.driver.host_ports, lambda b: b.reach_host(seat.port))
    everywhere = seat.host in ("0.0.0.0", "::")  # noqa: S104 - only recognised
    host = "127.0.0.1" if everywhere else f"[{seat.host}]" if ":" in seat.host else seat.host
    address = f"ws://{host}:{seat.port}/ws"
    return Linked(
        app=name,
        listening=True,
        port=seat.port,
        relay_url=address,
        token=seat.token,
        url=f"{address}?token={seat.token}",
        next=[_HOW],
    )


async def _list(_: LinkApp, ctx: Context) -> Linked:
    seats = await ctx.services.relay.ask(ListSeats(), ctx.deadline)
    apps = [
        {"app": name, "connected": hello is not None}
        | ({"client": abridged(hello.client, 600), "tasks": len(hello.tasks)} if hello else {})
        for name, hello in seats.apps.items()
    ]
    about = {"listening": seats.port is not None, "port": seats.port}
    return _first("apps", apps, ctx, about)


async def _tasks(args: LinkApp, ctx: Context) -> Linked:
    app = await _linked(args, ctx)

    def entry(task: Announced) -> dict[str, Any]:
        known = {"task": task.type, "description": task.description, "schema": task.schema}
        return dict(abridged({key: value for key, value in known.items() if value}, MAX_VALUE))

    entries = [entry(task) for task in app.hello.tasks if args.task in (None, task.type)]
    return _first("tasks", entries, ctx, {"app": app.name})


async def _linked(args: LinkApp, ctx: Context) -> LinkedApp:
    seats = await ctx.services.relay.ask(ListSeats(), ctx.deadline)
    if seats.port is None:
        raise PodiumError(
            Code.DEVICE_UNAVAILABLE, "The relay is not listening.", "Call it with action start."
        )
    connected = [name for name, hello in seats.apps.items() if hello]
    names = [args.app] if args.app else connected or list(seats.apps)
    if len(names) != 1 or names[0] not in seats.apps:
        raise PodiumError(
            Code.AMBIGUOUS if len(names) > 1 else Code.NOT_FOUND,
            f"{len(names)} apps are linked." if len(names) > 1 else "The relay has no such app.",
            "Give a candidate as app, or add one with action start.",
            candidates=[{"app": name, "connected": name in connected} for name in seats.apps],
        )
    if (hello := seats.apps[names[0]]) is None:
        raise not_connected(names[0])
    return LinkedApp(ctx.services.relay, names[0], hello, ctx.deadline)


async def _run(args: LinkApp, ctx: Context) -> Linked:
    if not (task := args.task):
        raise invalid("run needs a task.", "See the app's with action tasks.")
    app = await _linked(args, ctx)
    payload, target = await app.check(task, args.payload or {}, ctx.host.settings)
    about: dict[str, Any] = {"app": app.name, "task": task}
    about["target"] = abridged(redact_json(target), 600)
    if args.dry_run:
        return Linked(dry_run=True, **about)
    result, picture = await app.run(task, payload), None
    if isinstance(result, dict) and _FILE in result:
        envelope = result.pop(_FILE)
        about["file"], picture = await offload(lambda: _kept(envelope, ctx), owner="relay")
    about["warnings"] = app.warnings(task, payload, result)
    shown, about["path"] = await fitted_value(result, ctx, "app-task", redact=args.redact)
    if about["path"] and (key := longest_list(result)):
        items, rest = await offload(lambda: _split(result, key, args), owner="relay")
        if json_size(rest) < 2_000:
            answer = _first("result", items, ctx, {**about, "result": rest, "key": key})
            return _showing(answer, picture)
    return _showing(Linked(result=shown, **about), picture)


def _split(result: dict[str, Any], key: str, args: LinkApp) -> tuple[list[Any], dict[str, Any]]:
    rest = redact_json(result) if args.redact else dict(result)
    return [abridged(item, 6_000) for item in rest.pop(key)], rest


def _showing(answer: Linked, picture: Picture | None) -> Linked:
    answer._inline = picture  # noqa: SLF001 - private only to stay out of the JSON
    return answer


def _kept(envelope: Any, ctx: Context) -> tuple[dict[str, Any], Picture | None]:  # noqa: ANN401
    try:
        mime, data = str(envelope["mime"]), base64.b64decode(envelope["data"])
    except (KeyError, TypeError, ValueError):
        raise PodiumError(
            Code.COMMAND_FAILED,
            "The task ran, but the file in its result has no mime or no base64 data.",
            "Correct the task in the app.",
        ) from None
    suffix = mimetypes.guess_extension(mime) or ""
    path = ctx.host.artifacts.new_path("app-task", suffix if suffix in _HARMLESS else ".bin")
    write_atomically(path, data)
    is_picture = mime in ("image/jpeg", "image/png", "image/webp")
    picture = shrunk(Picture(data, mime, 0, 0), _INLINE_SIDE) if is_picture else None
    return {"path": str(path), "mime": excerpt(mime, 100), "byteSize": len(data)}, picture


def _first(field: str, items: list[Any], ctx: Context, about: dict[str, Any]) -> Linked:
    return _paged(ctx.services.pages.first("app link", items, field=field, **about))


def _paged(page: Page) -> Linked:
    about, items = dict(page.about), list(page.items)
    field, key = about.pop("field"), about.pop("key", None)
    about[field] = items if key is None else {**about[field], key: items}
    return Linked(total=page.total, next_cursor=page.next_cursor, next=page.hints, **about)


_ACTIONS = {
    "start": _start,
    "list": _list,
    "tasks": _tasks,
    "run": _run,
    "stop": _stop,
    "revoke": _revoke,
}
