"""Which of Metro's apps a call means."""

import asyncio
import re
from collections.abc import Sequence

from podium_actors.bridges.metro import NoAppError, Target, list_targets
from podium_actors.devices.device import Observer
from podium_actors.devices.directory import Directory
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.text import quoted

LISTING_LAG_S = 1.5  # Metro asks its apps for their pages once a second
_RIVAL_LIMIT_S = 4.0
_VERSION = re.compile(r" - \S+ - API \d+$")


async def find_apps(  # noqa: PLR0913 - the last three only narrow the search
    origin: str,
    directory: Directory,
    deadline: Deadline,
    *,
    udid: str | None = None,
    bundle_id: str | None = None,
    patience_s: float = LISTING_LAG_S,
) -> list[Target]:
    """One runtime for each app that fits, and at least one. Never another device's."""
    observer = Observer(await directory.get(udid, deadline), deadline) if udid else None
    listed, until = await list_targets(origin), Deadline.after(patience_s)
    name = await _own_name(observer) if observer else ""
    while True:
        apps = [
            app
            for app in _main_runtimes(listed)
            if (not bundle_id or bundle_id == (app.app_id or app.description))
            and (not observer or _is_called(app, name))
        ]
        if apps:
            return await _only_its_own(apps, observer, directory) if observer else apps
        if until.passed:
            raise _absent(origin, listed, bundle_id, name)
        await until.nap(0.2)
        listed = await list_targets(origin)


def only(apps: Sequence[Target]) -> Target:
    if len(apps) > 1:
        raise _ambiguous(f"{len(apps)} of Metro's apps fit.", apps)
    return apps[0]


def _main_runtimes(listed: Sequence[Target]) -> list[Target]:
    best: dict[str, Target] = {}
    for target in listed:  # a later page is a newer one
        if target.rank <= best.get(target.instance, target).rank:
            best[target.instance] = target
    return list(best.values())


async def _own_name(observer: Observer) -> str:
    backends = observer.driver.introduction
    if not backends.in_order:
        return observer.device.info.name
    return (await observer.read(backends, lambda b: b.own_name(), "own name")).value


def _model(name: str) -> str:
    """A toolchain's list may spell a model with underscores, and leave out its version."""
    return re.sub(r"[\W_]+", " ", _VERSION.sub("", name)).strip().casefold()


def _is_called(app: Target, name: str) -> bool:
    return app.device_name in (name, _VERSION.sub("", name))


async def _only_its_own(
    apps: list[Target], observer: Observer, directory: Directory
) -> list[Target]:
    """Metro knows a device only by a name, which another may share."""
    device, deadline = observer.device, observer.deadline
    namesakes = [
        info.udid
        for found in (await directory.survey(deadline)).values()
        if not isinstance(found, PodiumError)
        for info in found
        if info.udid != device.id
        and not info.bootable
        and _model(info.name) == _model(device.info.name)
    ]
    if not namesakes:
        return apps

    async def could_be(udid: str, app: Target) -> bool:
        limit = min(deadline, Deadline.after(_RIVAL_LIMIT_S))
        try:
            there = Observer(await directory.get(udid, limit), limit)
            if not _is_called(app, await _own_name(there)):
                return False
            state = await there.read(there.driver.apps, lambda b: b.app_state(app.app_id))
        except PodiumError:
            return True
        return state.value.running

    async def is_own(app: Target) -> bool:
        own, *others = await asyncio.gather(*(could_be(u, app) for u in (device.id, *namesakes)))
        if not app.app_id or (own and any(others)):
            raise _ambiguous(
                f"Metro calls {device.id} {quoted(app.device_name)}, as it would "
                f"{', '.join(namesakes[:5])}, so their apps cannot be told apart.",
                apps,
            )
        return own

    if own := [app for app in apps if await is_own(app)]:
        return own
    raise NoAppError(
        Code.NOT_FOUND,
        f"Metro's app runs on another device of the same name, not on {device.id}.",
        "Launch a debug build of the app on this device.",
    )


def _ambiguous(message: str, apps: Sequence[Target]) -> PodiumError:
    return PodiumError(
        Code.AMBIGUOUS,
        message,
        "Give the webSocketDebuggerUrl of one, or stop the others.",
        candidates=[app.listed() for app in apps[:10]],
    )


def _absent(origin: str, listed: Sequence[Target], bundle_id: str | None, name: str) -> NoAppError:
    which = f"{quoted(bundle_id)} is not" if bundle_id else "No app is"
    where = f" from a device named {quoted(name)}" if name else ""
    return NoAppError(
        Code.NOT_FOUND,
        f"{which} connected to Metro at {origin}{where}.",
        "Launch a debug build and let it load, or give a webSocketDebuggerUrl from metro_apps.",
        candidates=[target.listed() for target in listed[:10]],
    )
