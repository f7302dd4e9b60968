"""`platform=android,version=14,label=rack1` in place of device ids."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from podium_actors.bridges.nats.jetstream import Names
from podium_actors.devices.device import Observer
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.runtime.deadline import Deadline
from podium_actors.tools.context import Context, Services
from podium_actors.tools.lab.caller import Caller
from podium_actors.tools.lab.names import is_a_pick
from podium_actors.tools.runs.forms import MAX_DEVICES
from podium_actors.ui.text import quoted

_KEYS = ("platform", "version", "label", "host", "count")
_ASKING_S = 5.0
_Pick = list[tuple[str, str]]


async def picked(udids: Sequence[str], ctx: Context, caller: Caller) -> list[str]:
    """Ids stay. A pick adds the usable devices that match, here and in the lab."""
    picks = {udid: _parsed(udid) for udid in udids if is_a_pick(udid)}
    chosen = [udid for udid in udids if udid not in picks]
    if not picks:
        return chosen
    versions = any(key == "version" for pick in picks.values() for key, _ in pick)
    usable = await _usable(ctx, caller, versions=versions)
    for text, pick in picks.items():
        matching = [i.udid for i in usable if all(_has(i, key, value) for key, value in pick)]
        if not matching:
            raise PodiumError(
                Code.DEVICE_NOT_FOUND,
                f"None of the {len(usable)} usable devices matches {quoted(text)}.",
                "See device_list, and boot a device or loosen the pick.",
            )
        count = int(dict(pick).get("count", len(matching)))
        chosen += [udid for udid in matching if udid not in chosen][:count]
    if len(chosen) > MAX_DEVICES:
        message = f"That picks {len(chosen)} devices, and a matrix takes {MAX_DEVICES}."
        raise invalid(message, f"Add count={MAX_DEVICES}, or a label.")
    return chosen


def _parsed(text: str) -> _Pick:
    parts = (part.partition("=") for part in text.split(","))
    pick = [(key.strip(), value.strip()) for key, _, value in parts]
    for key, value in pick:
        countless = key == "count" and not re.fullmatch(r"[1-9][0-9]{0,5}", value)
        if key not in _KEYS or not value or countless:
            raise invalid(
                f"{quoted(text)} is no pick of devices.",
                f"Write key=value with commas between. The keys are {', '.join(_KEYS)}.",
            )
    return pick


def _has(info: DeviceInfo, key: str, value: str) -> bool:
    match key:
        case "platform":
            return f"{info.platform}-".startswith(f"{value.lower()}-")
        case "version":
            return f"{info.extras.get('version')}.".startswith(f"{value}.")
        case "label":
            return isinstance(labels := info.extras.get("labels"), list) and value in labels
        case "host":
            return info.extras.get("host") == value
    return True


async def _usable(ctx: Context, caller: Caller, *, versions: bool) -> list[DeviceInfo]:
    async def here() -> list[DeviceInfo]:
        found = (await ctx.services.directory.survey(ctx.deadline)).values()
        infos = [info for listed in found if isinstance(listed, list) for info in listed]
        return await with_versions(infos, ctx.services, ctx.deadline) if versions else infos

    async def at(host: str) -> list[DeviceInfo]:
        with suppress(PodiumError):  # device_list tells why
            return await caller.devices_of(host, ctx.deadline, versions=versions)
        return []

    found = await asyncio.gather(here(), *map(at, await Names(caller.bus).held()))
    return [info for infos in found for info in infos if not (info.remedy or info.bootable)]


async def with_versions(
    infos: Sequence[DeviceInfo], services: Services, deadline: Deadline
) -> list[DeviceInfo]:
    """Of each system. A device whose listing does not tell is asked."""
    deadline = min(deadline, Deadline.after(_ASKING_S))

    async def one(info: DeviceInfo) -> DeviceInfo:
        found = re.search(r"(\d+(?:[.-]\d+)*)$", str(info.extras.get("runtime", "")))
        if not (found or info.remedy or info.bootable):
            with suppress(PodiumError):
                observer = Observer(await services.directory.get(info.udid, deadline), deadline)
                said = await observer.read(observer.driver.introduction, lambda b: b.own_name())
                found = re.search(r" - ([\d.]+) - API \d+$", said.value)
        version = {"version": found[1].replace("-", ".")} if found else {}
        return msgspec.structs.replace(info, extras={**info.extras, **version})

    return await asyncio.gather(*map(one, infos))
