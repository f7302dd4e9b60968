"""Finding, booting and setting up devices."""

import asyncio
from typing import Any

from pydantic import Field

from podium_actors.automation.conditions.placing import moving, turn
from podium_actors.automation.reports import Acted
from podium_actors.automation.steps import Watched
from podium_actors.bridges.mitm_program import mitmdump
from podium_actors.devices.capabilities import Orientation
from podium_actors.devices.controls import Showing
from podium_actors.devices.device import Operator
from podium_actors.devices.sources import Check, DeviceInfo
from podium_actors.errors import PodiumError
from podium_actors.models import Output
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Done, Effect, OnDevice, Result, Toolset
from podium_actors.tools.gestures import InApp
from podium_actors.version import __version__

BOOT_LIMIT_MS = 180_000
_AVD_STATES = ("stopped", "unconfirmed")
tools = Toolset("device")


class Health(Result):
    name: str = "podium-actors"
    version: str = __version__
    platforms: list[str]
    toolchain: dict[str, bool]
    gesture_backend: str
    fixes: dict[str, str] | None


@tools.tool(Effect.READS)
async def podium_health(_: Arguments, ctx: Context) -> Health:
    """The doctor: which programs were found, and the command that fixes each missing one."""
    sources, maestro = ctx.services.directory.sources, ctx.services.directory.maestro.program
    checks = [c for group in await asyncio.gather(*(s.checks() for s in sources)) for c in group]
    native = next((check.backend for check in checks if check.ok and check.backend), None)
    checks.append(Check("maestro", bool(await maestro.find()), maestro.program.install))
    if native and not ctx.host.settings.disable_native:
        backend = f"{native} (native)"
    else:
        backend = "maestro (fallback)" if checks[-1].ok else "none"
    proxy = mitmdump(ctx.host.settings)
    checks.append(Check("mitmdump", bool(await offload(proxy.find)), proxy.install))
    return Health(
        platforms=[platform for source in sources for platform in source.platforms],
        toolchain={check.name: check.ok for check in checks},
        gesture_backend=backend,
        fixes={check.name: check.fix for check in checks if not check.ok} or None,
    )


class DeviceQuery(Arguments):
    cursor: str | None = None
    filter: str = Field("", max_length=200, description='All its words, as "ios booted"')


class AndroidDevices(Output):
    available: bool
    reason: str | None = None
    devices: list[dict[str, Any]] | None = None
    avds: list[dict[str, Any]] | None = None


class DeviceList(Result):
    ios: list[dict[str, Any]]
    android: AndroidDevices
    browsers: list[dict[str, Any]] | None
    errors: dict[str, str] | None
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.READS)
async def device_list(args: DeviceQuery, ctx: Context) -> DeviceList:
    """Lists devices with their udid and state, and what to do about those that cannot be used."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("devices", args.cursor)
    else:
        directory, lab = ctx.services.directory, ctx.services.lab
        places = (directory, lab) if lab else (directory,)
        surveys = await asyncio.gather(*(place.survey(ctx.deadline) for place in places))
        found = {name: listed for survey in surveys for name, listed in survey.items()}
        failed = {
            n: f"{e.message} {e.remediation}"
            for n, e in found.items()
            if isinstance(e, PodiumError)
        }
        infos = [info for listed in found.values() if isinstance(listed, list) for info in listed]
        infos = [info for info in infos if _has_words(info, args.filter)]
        infos.sort(key=lambda info: info.bootable)
        # Only what is switched off, or on another host, may fall to a later page.
        attached = sum(not (info.bootable or "host" in info.extras) for info in infos)
        page = pages.first("devices", [_entry(i) for i in infos], at_least=attached, errors=failed)
    errors = page.about["errors"]
    android = [entry for entry in page.items if entry["platform"] == "android"]
    return DeviceList(
        ios=[entry for entry in page.items if entry["platform"].startswith("ios")],
        android=AndroidDevices(available=False, reason=errors["android"])
        if "android" in errors and not android
        else AndroidDevices(
            available=True,
            reason=errors.get("android"),  # this machine's, when the lab has some
            devices=[entry for entry in android if entry["state"] not in _AVD_STATES],
            avds=[entry for entry in android if entry["state"] in _AVD_STATES] or None,
        ),
        browsers=[entry for entry in page.items if entry["platform"] == "browser"] or None,
        errors={name: error for name, error in errors.items() if name != "android"} or None,
        next_cursor=page.next_cursor,
        next=page.hints,
    )


def _has_words(info: DeviceInfo, words: str) -> bool:
    """Not in the udid, whose digits would pass for a version."""
    runtime = str(info.extras.get("runtime", "")).rpartition("SimRuntime.")[2].replace("-", ".")
    known = f"{info.platform} {info.name} {info.state} {runtime}".casefold()
    return all(word in known for word in words.casefold().split())


def _entry(info: DeviceInfo) -> dict[str, object]:
    entry = {"udid": info.udid, "platform": info.platform, "name": info.name, "state": info.state}
    advice = {"remediation": info.remedy} if info.remedy and not info.bootable else {}
    return {**entry, **info.extras, **advice}


class Boot(OnDevice):
    timeout_ms: int = Field(BOOT_LIMIT_MS, ge=100, le=600_000)
    window: bool = Field(default=False, description="Opens Simulator.app")

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return self.timeout_ms / 1000


class BootResult(Done):
    udid: str
    already_booted: bool


@tools.tool(Effect.SETS)
async def device_boot(args: Boot, ctx: Context) -> BootResult:
    """Boots a virtual device, or udid "browser", until it is usable. Use the udid returned."""
    directory = ctx.services.directory
    booted = await directory.boot(args.udid, ctx.deadline, ctx.progress)
    if args.window:
        source, _ = await directory.locate(booted.udid, ctx.deadline)
        if isinstance(source, Showing):
            await source.show(booted.udid)
    return BootResult(udid=booted.udid, already_booted=booted.already)


class Size(Result):
    width_px: int
    height_px: int
    tap_width: int
    tap_height: int
    density: float  # pixels to a dp or a point


@tools.tool(Effect.READS)
async def screen_size(args: OnDevice, ctx: Context) -> Size:
    """The screen's size as it is turned now, in pixels and in the units that taps use."""
    metrics = (await (await ctx.observe(args.udid)).metrics()).value
    width, height = metrics.pixels
    return Size(
        width_px=width,
        height_px=height,
        tap_width=metrics.width,
        tap_height=metrics.height,
        density=round(metrics.pixels_per_unit * metrics.units_per_dp, 4),
    )


class OrientationResult(Result):
    orientation: str
    exact: Orientation | None
    basis: str
    width_px: int
    height_px: int


@tools.tool(Effect.READS)
async def orientation_get(args: OnDevice, ctx: Context) -> OrientationResult:
    """Whether the screen is portrait or landscape."""
    served = await (await ctx.observe(args.udid)).metrics()
    width, height = served.value.pixels
    return OrientationResult(
        orientation="landscape" if width > height else "portrait",
        exact=served.value.orientation,
        basis=f"{served.backend} (native query)",
        width_px=width,
        height_px=height,
    )


class Rotate(InApp, Watched):
    value: Orientation = Field(strict=False)


class Rotated(Acted, Done):
    value: Orientation
    backend: str


@tools.tool(Effect.SETS)
async def orientation_set(args: Rotate, ctx: Context) -> Rotated:
    """Turns the screen, and fails if the app does not follow."""

    async def act(operator: Operator) -> Rotated:
        backend = await turn(operator, args.value, ctx.host)
        return Rotated(value=args.value, backend=backend)

    return await ctx.act(args.udid, args, act)


class Location(OnDevice):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Located(Done):
    udid: str
    latitude: float
    longitude: float
    stdout: str


@tools.tool(Effect.SETS)
async def set_location(args: Location, ctx: Context) -> Located:
    """Sets a virtual device's GPS position."""
    async with ctx.operate(args.udid) as operator, moving(operator, ctx.host):
        served = await operator.write(
            operator.driver.location, lambda b: b.set_location(args.latitude, args.longitude)
        )
    return Located(
        udid=args.udid, latitude=args.latitude, longitude=args.longitude, stdout=served.value
    )
