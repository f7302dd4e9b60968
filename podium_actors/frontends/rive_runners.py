"""Gets a kit's Rive on show, in the browser or in an app, and runs its suite there."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from podium_actors.app import running
from podium_actors.automation.inside.pages import list_pages, open_page
from podium_actors.automation.rive.coverage import Coverage
from podium_actors.automation.rive.files import analyze_rive, read_rive_file
from podium_actors.automation.rive.kit import Kit
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.rive.inventory import Inventory
from podium_actors.formats.rive.kit import Config
from podium_actors.runtime.deadline import Deadline
from podium_actors.settings import Settings
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch
from podium_actors.web.guard import require_eval
from podium_actors.web.rive import stage
from podium_actors.web.rive.live import LiveRive
from podium_actors.web.rive.refusals import refusal

_RUNTIME = Path("node_modules", "@rive-app", "canvas")
_WHILE_STARTING = (Code.NOT_FOUND, Code.UNSUPPORTED, Code.LINK_LOST)


@asynccontextmanager
async def server() -> AsyncIterator[Services]:
    async with running(Settings.load({**os.environ, "PODIUM_PROFILE": "full"})) as services:
        yield services


async def call(services: Services, tool: str, **arguments: object) -> dict[str, Any]:
    answer = await dispatch(Call(tool, arguments), services)
    if answer.is_error:
        error = answer.payload["error"]
        raise PodiumError(Code(error["code"]), error["message"], error["remediation"])
    return dict(answer.payload)


async def cover(kit: Kit, *, on_web: bool) -> dict[str, Any]:
    async with server() as services:
        coverage = Coverage(kit, _limit_s(services))
        if on_web and not kit.config.url:
            await _cover_file(services, kit, coverage)
        else:
            async with _showing(services, kit.config, on_web=on_web) as (operator, instances):
                for live in instances:
                    await coverage.run_on(operator, live)
        return coverage.report()


async def live_inventory(kit: Kit) -> Inventory:
    on_web = bool(kit.config.url)
    async with server() as services, _showing(services, kit.config, on_web=on_web) as (_, lives):
        whole = Inventory(())
        for live in lives:
            whole = whole.merged(await live.until(Deadline.after(_limit_s(services))).inventory())
        return whole


def _limit_s(services: Services) -> float:
    return services.host.settings.timeout_ms / 1000


@asynccontextmanager
async def _operating(services: Services, udid: str) -> AsyncIterator[Operator]:
    deadline = Deadline.after(_limit_s(services))
    device = await services.directory.get(udid, deadline)
    async with device.operate("the Rive test kit", deadline) as operator:
        yield operator


async def _browse(services: Services, url: str) -> str:
    require_eval(services.host.settings, "The Rive test kit")
    udid: str = (await call(services, "device_boot", udid="browser"))["udid"]
    await call(services, "open_url", udid=udid, url=url)
    return udid


def _runtime_near(folder: Path) -> Path:
    """As Node would find it."""
    here = folder.resolve()
    for parent in (here, *here.parents):
        if all((parent / _RUNTIME / name).is_file() for name in ("rive.js", "rive.wasm")):
            return parent / _RUNTIME
    raise PodiumError(
        Code.TOOLCHAIN_MISSING,
        "Rive's runtime, @rive-app/canvas, is not installed.",
        f"Run `npm install` in {here}.",
    )


async def _cover_file(services: Services, kit: Kit, coverage: Coverage) -> None:
    if not kit.src:
        raise invalid("The kit has no page or file to play.", "Set url or src in config.json.")
    file, runtime = analyze_rive(kit.src), _runtime_near(kit.folder)
    async with (
        stage.serving(read_rive_file(kit.src), runtime) as url,
        _operating(services, await _browse(services, url)) as operator,
    ):
        page = (await open_page(operator)).page
        for scene in coverage.scenes(file):
            await stage.play(page.until(Deadline.after(_limit_s(services))), scene)
            await coverage.run_on(operator, LiveRive(page))


@asynccontextmanager
async def _showing(
    services: Services, config: Config, *, on_web: bool
) -> AsyncIterator[tuple[Operator, list[LiveRive]]]:
    """The instances of the user's own page or app, which may take a while to publish them."""
    if on_web and config.url:
        udid, webview = await _browse(services, config.url), None
    else:
        udid, webview = await _launch(services, config), config.webview
    async with _operating(services, udid) as operator:
        patience = Deadline.after(operator.deadline.remaining * 0.7)
        while True:
            try:
                instances = await _published(operator, webview, config.instance)
                break
            except PodiumError as error:
                if patience.passed or error.code not in _WHILE_STARTING:
                    raise
            await patience.nap(0.1)
        yield operator, instances


async def _launch(services: Services, config: Config) -> str:
    require_eval(services.host.settings, "The Rive test kit")
    if not (udid := config.udid or services.host.settings.default_udid):
        raise invalid("The kit names no device.", "Pass --udid, or set udid in config.json.")
    if config.app_id:
        await call(services, "app_launch", udid=udid, bundleId=config.app_id)
    return udid


async def _published(
    operator: Operator, webview: str | None, instance: int | str | None
) -> list[LiveRive]:
    pages = (await list_pages(operator)).value
    exact = [page for page in pages if page.id == webview]
    alike = [p for p in pages if not webview or webview in p.url or webview in p.title]
    if not (exact or alike):
        raise PodiumError(
            Code.NOT_FOUND,
            f"No WebView of {operator.device.id} matches the kit's.",
            "Set webview in config.json to an id, or part of a URL or title, from webview_inspect.",
        )
    for hosted in sorted(exact or alike, key=lambda page: not page.visible):
        page = hosted.page.until(operator.deadline)
        if found := await LiveRive(page).instances():
            return [LiveRive(page, key) for key in (found if instance is None else [instance])]
    raise refusal({"refused": "noInstance"})
