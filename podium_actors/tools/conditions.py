"""A device's standing conditions, what happens to it once, and what cannot be undone."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation import app_control
from podium_actors.automation.conditions import changes
from podium_actors.automation.conditions import setting as conditions
from podium_actors.automation.conditions.forms import BundleId, Happening, like
from podium_actors.automation.conditions.happenings import (
    Happened,
    Outcome,
    Setting,
    carry_out,
    happen,
)
from podium_actors.automation.steps import Action, InputFile, Watched
from podium_actors.devices.backends import Backends
from podium_actors.devices.controls import CONDITIONS, About, Erasing
from podium_actors.devices.device import B, Observer, Operator
from podium_actors.devices.sources import DeviceLost
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset

MAX_READ = 30
_INLINE_BYTES = 6000
_MANAGE_NEEDS = {
    "saveSnapshot": "name",
    "loadSnapshot": "name",
    "deleteSnapshot": "name",
    "resetApp": "bundle_id",
    "addCert": "path",
    "addRootCert": "path",
}
_SLOW_S = {"erase": 180, "saveSnapshot": 180, "loadSnapshot": 180, "deleteSnapshot": 180}
tools = Toolset("conditions")

_Readable = Annotated[
    str,
    like(
        rf"(permissions|sensors)\.[A-Za-z][\w.-]{{0,254}}|(?!permissions|sensors)({'|'.join(CONDITIONS)})",
        "name a condition, such as clipboard, permissions.camera or sensors.light",
    ),
]


class DeviceSet(Setting, OnDevice):
    read: list[_Readable] | None = Field(None, max_length=MAX_READ)

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.changes_something or self.read):
            raise ValueError("a condition, read or restore is needed")
        return self


class SetResult(Outcome, Done):
    current: dict[str, Any] | None = None
    unreadable: list[str] | None = None
    clipboard_path: str | None = None  # of a text too long to return


@tools.tool(Effect.ACTS)
async def device_set(args: DeviceSet, ctx: Context) -> SetResult:
    """Sets conditions, all or none, and reads them back. restore puts back all that was set.

    read names conditions to report. permissions: {camera:grant}. sensors: {light:[9]}.
    route: [[lat,lon],..]. proxy: host:port or none. statusBar: {time:"9:41"}, {} clears.
    """
    result = SetResult()
    if args.changes_something:
        async with ctx.operate(args.udid) as operator:
            result = SetResult(**vars(await carry_out(operator, args, ctx.host)))
    if args.read:
        await _report(await ctx.observe(args.udid), args, result, ctx)
    return result


async def _report(observer: Observer, args: DeviceSet, result: SetResult, ctx: Context) -> None:
    current, unreadable = {}, []
    for label in dict.fromkeys(args.read or ()):
        name, _, item = label.partition(".")
        dial = conditions.dial_of(observer, name)
        if dial.per_app and not result.bundle_id:
            result.bundle_id = args.bundle_id or await conditions.app_in_front(observer)
        about = About((result.bundle_id or "") if dial.per_app else "", item)
        if found := await conditions.reading(observer, dial, about):
            current[label] = found.value
        else:
            unreadable.append(label)
    text = current.get("clipboard", "").encode(errors="replace")
    if len(text) > _INLINE_BYTES:
        path = ctx.host.artifacts.new_path("clipboard", ".txt")
        await offload(lambda: write_atomically(path, text), owner=observer.device.id)
        result.clipboard_path = str(path)
        del current["clipboard"]
    result.current, result.unreadable = current, unreadable or None


class DeviceEvent(Happening, Watched, OnDevice):
    pass


class EventResult(Happened, Done):
    pass


@tools.tool(Effect.ACTS)
async def device_event(args: DeviceEvent, ctx: Context) -> EventResult:
    """Makes one thing happen to a device.

    match, mismatch: biometrics. push: payload {aps}. media: paths. key: Android's, as DPAD_UP.
    """

    async def act(operator: Operator) -> EventResult:
        return EventResult(**vars(await happen(operator, args, ctx.host)))

    return await ctx.act(args.udid, args, act)


class Manage(Action, OnDevice):
    action: Literal[
        "shutdown", "erase", "listSnapshots", "saveSnapshot", "loadSnapshot", "deleteSnapshot",
        "resetApp", "resetKeychain", "addCert", "addRootCert",
    ]  # fmt: skip
    name: Annotated[str, like(r"\w[\w.-]{0,63}", "be 1 to 64 letters, digits, . _ -")] | None = None
    bundle_id: BundleId | None = None
    path: InputFile | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _has_what_it_takes(self) -> Self:
        """`erase` with a bundleId must not be mistaken for a reset of that app."""
        for name in ("name", "bundle_id", "path"):
            needed = _MANAGE_NEEDS.get(self.action) == name
            if needed == (getattr(self, name) is None):
                verb = "needs" if needed else "takes no"
                raise ValueError(f"{self.action} {verb} {Manage.model_fields[name].alias}")
        return self

    def time_limit_s(self, default_s: float) -> float:
        return self.chosen_timeout_s or max(default_s, _SLOW_S.get(self.action, 0))


class Managed(Done):
    action: str
    already_off: bool | None = None
    snapshots: list[str] | None = None


@tools.tool(Effect.ACTS)
async def device_manage(args: Manage, ctx: Context) -> Managed:
    """Shuts down or erases a virtual device, handles snapshots, or clears an app or keychain."""
    if args.action in ("shutdown", "erase"):
        return await _switch_off(args, ctx)
    if args.action == "listSnapshots":
        observer = await ctx.observe(args.udid)
        names = await observer.read(observer.driver.controls.snapshots, lambda b: b.snapshots())
        return Managed(action=args.action, snapshots=names.value)
    async with ctx.operate(args.udid) as operator:
        snapshots, name = operator.driver.controls.snapshots, args.name or ""
        match args.action:
            case "saveSnapshot":
                await _interrupting(operator, snapshots, lambda b: b.save_snapshot(name))
            case "loadSnapshot":
                await _interrupting(operator, snapshots, lambda b: b.load_snapshot(name))
            case "deleteSnapshot":
                await operator.write(snapshots, lambda b: b.delete_snapshot(name))
            case "resetApp":
                await app_control.clear_state(operator, args.bundle_id or "", ctx.host)
            case "resetKeychain":
                await app_control.reset_keychain(operator)
            case _:
                root = args.action == "addRootCert"
                await app_control.add_certificate(operator, args.path or "", root=root)
    if args.action == "loadSnapshot":  # its links and its waiting calls belong to another time
        ctx.host.events.publish(DeviceLost(operator.device.id))
        await ctx.services.directory.boot(operator.device.id, ctx.deadline, ctx.progress)
    return Managed(action=args.action)


async def _interrupting(
    operator: Operator, backends: Backends[B], work: Callable[[B], Awaitable[None]]
) -> None:
    """In the turn but not as a write, which would be ended when the device drops off adb."""
    await operator.write(backends, lambda backend: backend.ready())
    try:
        async with asyncio.timeout_at(operator.deadline.at):
            await work(backends.in_order[0])
    except TimeoutError:
        raise outcome_unknown("It may still be under way; timeoutMs waits longer.") from None
    except PodiumError as error:
        if error.code is Code.LINK_LOST and not isinstance(error, UndeliveredError):
            raise outcome_unknown(error.message) from error
        raise


async def _switch_off(args: Manage, ctx: Context) -> Managed:
    source, info = await ctx.services.directory.locate(args.udid, ctx.deadline)
    eraser = source if args.action == "erase" and isinstance(source, Erasing) else None
    if args.action == "erase" and not (eraser and await eraser.erasable(info.udid)):
        raise PodiumError(
            Code.UNSUPPORTED,
            f"{info.udid} cannot be erased: only an iOS simulator can.",
            "Use resetApp or loadSnapshot, or start an emulator by hand with -wipe-data.",
        )
    if not info.bootable:
        async with ctx.operate(info.udid) as operator:
            await _interrupting(operator, operator.driver.controls.power, lambda b: b.shut_down())
        ctx.host.events.publish(DeviceLost(info.udid))
    if eraser:
        await eraser.erase(info.udid)
        await changes.forget(info.udid, ctx.host.settings)
    return Managed(action=args.action, already_off=info.bootable or None)
