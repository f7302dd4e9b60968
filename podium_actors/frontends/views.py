"""What people can ask for and agents cannot, since every listed tool costs an agent tokens."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from podium_actors.automation.saved.project import load_project
from podium_actors.errors import Code, PodiumError
from podium_actors.frontends.outcomes import Payload, checked
from podium_actors.tools import element_lists
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch

_SWITCHED_OFF = ("stopped", "unconfirmed", "shutdown")


async def all_pages(services: Services, tool: str) -> list[Payload]:
    pages = [checked(dict((await dispatch(Call(tool, {}), services)).payload))]
    while cursor := pages[-1].get("nextCursor"):
        answer = await dispatch(Call(tool, {"cursor": cursor}), services)
        pages.append(checked(dict(answer.payload)))
    return pages


def is_off(device: Payload) -> bool:
    return device["state"].lower() in _SWITCHED_OFF


async def devices(services: Services) -> Payload:
    """All pages of `device_list` as one list, in which each says whether it is `ready`."""
    found: list[Payload] = []
    errors: dict[str, str] = {}
    for page in await all_pages(services, "device_list"):
        android = page["android"]
        found += [*android.get("devices", ()), *page["ios"], *android.get("avds", ())]
        found += page.get("browsers", ())
        errors |= page.get("errors", {})
        errors |= {} if android["available"] else {"android": android["reason"]}
    listed = [{**one, "ready": "remediation" not in one and not is_off(one)} for one in found]
    return {"status": "ok", "devices": listed, "errors": errors}


def require_ready(listing: Payload) -> list[str]:
    if ready := [one["udid"] for one in listing["devices"] if one["ready"]]:
        return ready
    if stuck := next((one for one in listing["devices"] if "remediation" in one), None):
        message = f"{stuck['udid']} is {stuck['state']}."
        raise PodiumError(Code.DEVICE_UNAVAILABLE, message, stuck["remediation"])
    raise PodiumError(
        Code.DEVICE_NOT_FOUND,
        "No device is ready.",
        "Attach or boot one (`podium-actors devices` lists them), or try stand-ins: "
        "`export PODIUM_SANDBOX=1`.",
    )


async def _ready(services: Services) -> Payload:
    listing = await devices(services)
    return {**listing, "ready": require_ready(listing)}


async def _project(services: Services) -> Payload:
    """Unlike the tool, it has an answer outside a project."""
    project = await load_project(services.host.settings)
    path = {"path": str(project.config_path)} if project.chosen else {}
    return {"status": "ok", **path, "waitSeconds": project.config.timeouts.wait_seconds}


async def _tools(services: Services) -> Payload:
    return {"status": "ok", "tools": services.listing()}


async def of_a_screen(
    view: str, udid: str, arguments: Mapping[str, Any], services: Services
) -> Payload:
    [tool] = element_lists.tools.tools
    given = {"udid": udid, "view": view.removeprefix("view:")}
    given["target"] = str(arguments.get("target", ""))
    answer = await dispatch(Call(tool.name, given), replace(services, tools={tool.name: tool}))
    return dict(answer.payload)


# No tool's name has a colon.
OF_THE_SERVER: dict[str, Callable[[Services], Awaitable[Payload]]] = {
    "view:devices": devices,
    "view:project": _project,
    "view:ready": _ready,
    "view:tools": _tools,
}
OF_A_SCREEN = ("view:find", "view:controls", "view:tree")
