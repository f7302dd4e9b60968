"""What the dashboard's page asks for. Nothing here changes a device."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from podium_actors.automation.runs.store import store_in
from podium_actors.errors import invalid
from podium_actors.formats.rive.reader import read_rive
from podium_actors.formats.rive.report import render_rive_report
from podium_actors.frontends.dashboard.page import render_dashboard, render_trace
from podium_actors.frontends.dashboard.traces import load_trace, newest_traces, stored_trace
from podium_actors.frontends.dashboard.wall import Wall
from podium_actors.frontends.over_http.listener import Route
from podium_actors.frontends.over_http.messages import json_response, read_body
from podium_actors.frontends.views import all_pages
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Services
from podium_actors.tools.glance import for_watching

MAX_RIVE_BYTES = 64 * 2**20
_OWNER = "dashboard files"


class _InView(msgspec.Struct):
    have: dict[str, int | str] = {}


class _Dashboard:
    def __init__(self, services: Services) -> None:
        settings = services.host.settings
        self._services = services
        self._watcher = for_watching(services)
        self._store = store_in(settings.state_dir, settings.max_trace_mb).folder
        self.frames = Wall(self._watcher)

    async def page(self, _: web.BaseRequest) -> web.Response:
        return _html(await offload(render_dashboard, owner=_OWNER))

    async def wall(self, request: web.BaseRequest) -> web.Response:
        try:
            have = msgspec.json.decode(await read_body(request), type=_InView).have
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            raise invalid("This is not what the dashboard sends.", "Reload the page.") from None
        states = {device.id: device.handle.details() for device in self._services.directory.in_use}
        return json_response(self.frames.news(have, states))

    async def actors(self, _: web.BaseRequest) -> web.Response:
        pages = await all_pages(self._watcher, "server_status")
        actors: list[Any] = [actor for page in pages for actor in page.get("actors", ())]
        return json_response({**pages[0], "actors": actors})

    async def traces(self, _: web.BaseRequest) -> web.Response:
        return _json(
            await offload(lambda: json.dumps({"traces": newest_traces(self._store)}), owner=_OWNER)
        )

    async def trace(self, request: web.BaseRequest) -> web.Response:
        return _json(
            await offload(lambda: json.dumps(load_trace(self._path(request))), owner=_OWNER)
        )

    async def exported(self, request: web.BaseRequest) -> web.Response:
        return _html(await offload(lambda: render_trace(self._path(request)), owner=_OWNER))

    async def rive(self, request: web.BaseRequest) -> web.Response:
        data = await read_body(request, MAX_RIVE_BYTES, "Use `podium-actors rive report` for it.")
        name = request.query.get("name", "file.riv")[:200]
        return _html(await offload(lambda: render_rive_report(read_rive(data), name), owner=_OWNER))

    def _path(self, request: web.BaseRequest) -> Path:
        return stored_trace(self._store, request.query.get("id", ""))


def _html(text: str) -> web.Response:
    return web.Response(text=text, content_type="text/html")


def _json(text: str) -> web.Response:
    return web.Response(text=text, content_type="application/json")


@asynccontextmanager
async def dashboard_routes(services: Services) -> AsyncIterator[Mapping[str, Route]]:
    dashboard = _Dashboard(services)
    try:
        yield {
            "/": Route("GET", dashboard.page, public=True),
            "/api/wall": Route("POST", dashboard.wall),
            "/api/actors": Route("GET", dashboard.actors),
            "/api/traces": Route("GET", dashboard.traces),
            "/api/trace": Route("GET", dashboard.trace),
            "/api/trace.html": Route("GET", dashboard.exported),
            "/api/rive": Route("POST", dashboard.rive),
        }
    finally:
        await dashboard.frames.close()
