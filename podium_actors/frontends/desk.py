"""Calls as a person makes them: from a folder, and with the device left out if it is obvious."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.app import running
from podium_actors.automation.saved.project import load_project
from podium_actors.devices.sources import Progress
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.project_config import Config
from podium_actors.frontends import views
from podium_actors.frontends.outcomes import Payload
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.working_folder import working_in
from podium_actors.settings import Settings
from podium_actors.tools.context import Services
from podium_actors.tools.defaults import with_defaults
from podium_actors.tools.dispatch import Call, dispatch

_SOLE_DEVICE_LASTS_S = 3.0  # listing simulators takes longer than a tap


class Request(msgspec.Struct, frozen=True):
    tool: str  # or the name of one of `views`
    arguments: dict[str, Any] = {}
    device: str | None = None
    folder: str | None = None
    environ: dict[str, str] = {}  # what this caller adds to the server's


class Desk:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._sole: tuple[str, Deadline] | None = None

    async def answer(self, request: Request, progress: Progress) -> Payload:
        """Never raises: every failure is an answer."""
        services = self._seen_with(request.environ)
        with working_in(Path(request.folder) if request.folder else None):
            try:
                if request.tool in views.OF_THE_SERVER:
                    return await views.OF_THE_SERVER[request.tool](services)
                if request.tool in views.OF_A_SCREEN:
                    udid = request.device or await self.usual_device(services)
                    return await views.of_a_screen(request.tool, udid, request.arguments, services)
                arguments = await self._completed(request, services)
            except PodiumError as error:
                return error.envelope()
            return dict((await dispatch(Call(request.tool, arguments, progress), services)).payload)

    def _seen_with(self, environ: Mapping[str, str]) -> Services:
        if not environ:
            return self.services
        host = self.services.host
        settings = host.settings.model_copy(
            update={"environ": {**host.settings.environ, **environ}}
        )
        return replace(self.services, host=replace(host, settings=settings))

    async def _completed(self, request: Request, services: Services) -> Payload:
        given = {name: value for name, value in request.arguments.items() if value is not None}
        if not (tool := services.tools.get(request.tool)):
            return given
        fields = tool.arguments.model_fields
        if request.device and "udid" in fields:
            given.setdefault("udid", request.device)
        elif request.device and "udids" in fields:
            given.setdefault("udids", [request.device])
        given = dict(await with_defaults(tool, given, services.host.settings))
        needs_one = "udid" in fields and (fields["udid"].is_required() or _plays(tool.name, given))
        if needs_one and "udid" not in given:
            given["udid"] = await self.usual_device(services, given.get("project"))
        return given

    async def usual_device(self, services: Services | None = None, project: object = None) -> str:
        services = services or self.services
        settings = services.host.settings
        named = project if isinstance(project, str) else None
        if settings.default_udid and not named:
            return settings.default_udid
        config = (await load_project(settings, named)).config
        if udid := config.udid or settings.default_udid:
            return udid
        if config.platform or config.device.kind != "auto":
            return _only(_admitted(await views.devices(services), config))
        if self._sole is None or self._sole[1].passed:
            sole = _only(await views.devices(services))
            self._sole = sole, Deadline.after(_SOLE_DEVICE_LASTS_S)
        return self._sole[0]


def _plays(tool: str, given: Payload) -> bool:
    """These two need a device for only some of what they do."""
    if tool == "run_flow":
        return not (given.get("dryRun") or given.get("cursor"))
    return tool == "flow_store" and given.get("action") in ("mark", "goto")


def _admitted(listing: Payload, config: Config) -> Payload:
    fitting = [one for one in listing["devices"] if config.admits(one["platform"], one["udid"])]
    if not fitting and any(one["ready"] for one in listing["devices"]):
        raise PodiumError(
            Code.DEVICE_NOT_FOUND,
            f"No device fits the project's platform ({config.platform or 'any'}) and "
            f"device.kind ({config.device.kind}).",
            "Attach or boot one, name another (--device), or change those keys.",
        )
    return {**listing, "devices": fitting}


def _only(listing: Payload) -> str:
    ready = views.require_ready(listing)
    if len(ready) > 1:
        raise invalid(
            f"{len(ready)} devices are ready: {', '.join(ready[:20])}.",
            "Name one (--device on the command line), or set the project's device.",
        )
    return ready[0]


@asynccontextmanager
async def open_desk(environ: Mapping[str, str]) -> AsyncIterator[Desk]:
    # A profile saves an agent tokens, which a script does not pay.
    async with running(Settings.load({**environ, "PODIUM_PROFILE": "full"})) as services:
        yield Desk(services)
