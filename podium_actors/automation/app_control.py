"""Starting an app with options, clearing it, and what else a flow does around its steps."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from pydantic import ValidationError

from podium_actors.automation.conditions.device_files import CERTIFICATES, MEDIA, for_a_device
from podium_actors.automation.conditions.forms import Conditions, Permission
from podium_actors.automation.conditions.setting import Applied, apply, changes_of, dial_of, reading
from podium_actors.automation.confinement import confine_path
from podium_actors.automation.trail import trail_of
from podium_actors.automation.witness import Deed, doing
from podium_actors.devices.backends import Backends
from podium_actors.devices.controls import About, LaunchOptions
from podium_actors.devices.device import Observer, Operator, Served
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.runtime.host import Host

_EARTH_RADIUS_M = 6_371_000


async def launch(
    operator: Operator, bundle_id: str, host: Host, options: LaunchOptions | None = None
) -> str:
    """Without options a running app only comes to the front; with them, even none, it restarts."""
    with doing(operator, Deed("launch" if options is None else "restart", subject=bundle_id)):
        return await _launch(operator, bundle_id, host, options)


async def _launch(
    operator: Operator, bundle_id: str, host: Host, options: LaunchOptions | None
) -> str:
    if options is None:
        return (await operator.write(operator.driver.apps, lambda b: b.launch(bundle_id))).value
    controls = operator.driver.controls
    if not controls.launching.in_order and options == LaunchOptions():
        await operator.write(operator.driver.apps, lambda b: b.terminate(bundle_id))
        return await launch(operator, bundle_id, host)
    if options.locale and (dial := controls.dials.get("locale")) and dial.per_app:
        # It outlasts the launch there, so it goes on record for `restore`.
        await _set(operator, host, locale=options.locale, bundleId=bundle_id)
        options = msgspec.structs.replace(options, locale=None)
    served = await operator.write(controls.launching, lambda b: b.launch_with(bundle_id, options))
    return served.value


async def terminate(operator: Operator, bundle_id: str) -> Served[str]:
    with doing(operator, Deed("terminate", subject=bundle_id)):
        return await operator.write(operator.driver.apps, lambda b: b.terminate(bundle_id))


async def open_url(operator: Operator, url: str) -> Served[str]:
    with doing(operator, Deed("openUrl", subject=url)):
        opening = operator.write(operator.driver.apps, lambda b: b.open_url(url))
        return await trail_of(operator).following({"open": url}, opening)


async def clear_state(operator: Operator, bundle_id: str, host: Host) -> None:
    """The app stays installed, and keeps a locale that was set for it."""
    controls, about = operator.driver.controls, About(bundle_id)
    with doing(operator, Deed("clearState", subject=bundle_id)):
        await operator.write(controls.resetting, lambda b: b.clear_data(bundle_id))
    if change := (await changes_of(operator, host)).latest(("locale", about)):
        await operator.write(
            Backends(controls.dials["locale"]), lambda dial: dial.set(change.value, about)
        )


async def set_permissions(
    operator: Operator, bundle_id: str, permissions: Mapping[str, Permission], host: Host
) -> Applied:
    """Names are `all`, portable ones such as `camera`, or the platform's own."""
    return await _set(operator, host, permissions=dict(permissions), bundleId=bundle_id)


async def reset_keychain(operator: Operator) -> None:
    await operator.write(operator.driver.controls.keychain, lambda b: b.reset_keychain())


async def add_certificate(operator: Operator, path: str | Path, *, root: bool) -> None:
    keychain = operator.driver.controls.keychain
    async with for_a_device([path], CERTIFICATES) as (file,):
        await operator.write(keychain, lambda b: b.add_certificate(file, root=root))


async def add_media(operator: Operator, paths: Sequence[str | Path], host: Host) -> None:
    for path in paths:
        await confine_path(path, host.settings)
    async with for_a_device(paths, MEDIA) as files:
        media = operator.driver.controls.media
        await operator.write(media, lambda b: b.add_media(files), abortable=True)


async def current(observer: Observer, condition: str) -> object:
    """Such as `airplane`, `appearance` or `clipboard`. None where the device does not tell."""
    found = await reading(observer, dial_of(observer, condition), About())
    return found.value if found else None


async def toggle(operator: Operator, condition: str, host: Host) -> Applied:
    """For `appearance`, and the conditions that are on or off."""
    if (was := await current(operator, condition)) is None:
        raise PodiumError(
            Code.UNVERIFIABLE, f"The device does not tell its {condition}.", "Set it outright."
        )
    flipped = {"light": "dark", "dark": "light"}.get(str(was), not was)
    return await _set(operator, host, **{condition: flipped})


def travel_s(points: Sequence[Sequence[float]], speed: float) -> float:
    """How long `travel` takes, for its deadline."""
    return sum(_metres(a, b) for a, b in itertools.pairwise(points)) / speed


async def travel(operator: Operator, points: Sequence[Sequence[float]], speed: float) -> None:
    """Moves along (latitude, longitude) at `speed` m/s with a fix a second, until the end."""

    async def fix(latitude: float, longitude: float) -> None:
        east = (longitude + 180) % 360 - 180 if abs(longitude) > 180 else longitude
        await operator.write(operator.driver.location, lambda b: b.set_location(latitude, east))

    await fix(*points[0])
    for start, end in itertools.pairwise(points):
        seconds = _metres(start, end) / speed
        parts = max(1, math.ceil(seconds))
        north, east = end[0] - start[0], (end[1] - start[1] + 180) % 360 - 180
        for part in range(1, parts + 1):
            await operator.deadline.nap(seconds / parts)
            share = part / parts
            await fix(
                *(end if part == parts else (start[0] + north * share, start[1] + east * share))
            )


def _metres(start: Sequence[float], end: Sequence[float]) -> float:
    lat1, lon1, lat2, lon2 = map(math.radians, (*start, *end))
    across = math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return (
        2
        * _EARTH_RADIUS_M
        * math.asin(min(1, math.sqrt(math.sin((lat2 - lat1) / 2) ** 2 + across)))
    )


async def _set(operator: Operator, host: Host, **given: object) -> Applied:
    try:
        conditions = Conditions.model_validate(given)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        what = problem["msg"].removeprefix("Value error, ")
        raise invalid(f"{problem['loc'][0]}: {what}.", "Correct it.") from None
    return await apply(operator, conditions, host)
