"""What people can ask for and agents cannot, since every listed tool costs an agent tokens."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from podium_actors.automation.saved.project import load_project
from podium_actors.automation.snapshots import named_screen, snapshot_of, work_on
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.frontends.outcomes import Payload, checked
from podium_actors.runtime.deadline import Deadline
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.resolve import not_found
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.snapshot.refs import Snapshot

_SWITCHED_OFF = ("stopped", "shutdown")


async def devices(services: Services) -> Payload:
    """All pages of `device_list` as one list, in which each says whether it is `ready`."""
    found: list[Payload] = []
    cursor = None
    while True:
        answer = await dispatch(Call("device_list", {"cursor": cursor}), services)
        page = checked(dict(answer.payload))
        android = page["android"]
        found += [*android.get("devices", ()), *page["ios"], *android.get("avds", ())]
        found += page.get("browsers", ())
        if not (cursor := page.get("nextCursor")):
            break
    errors = page.get("errors", {}) | (
        {} if android["available"] else {"android": android["reason"]}
    )
    listed = [
        {**one, "ready": "remediation" not in one and one["state"].lower() not in _SWITCHED_OFF}
        for one in found
    ]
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
    deadline = Deadline.after(services.host.settings.timeout_ms / 1000)
    device = await services.directory.get(udid, deadline)
    screen = await named_screen(Observer(device, deadline))
    snapshot = await snapshot_of(device, screen)

    def described() -> list[Payload]:
        items = {item.element.index: (ref, item.texts) for ref, item in snapshot.items.items()}
        depths = _depths(screen)
        return [
            _entry(element, depths[element.index], *items.get(element.index, (None, [])))
            for element in OF_A_SCREEN[view](screen, snapshot, arguments)
        ]

    return {"status": "ok", "elements": await work_on(device, screen, described)}


def _matches(screen: Screen, _: Snapshot, arguments: Mapping[str, Any]) -> list[Element]:
    selector = Selector.of(str(arguments.get("target", "")))
    if found := selector.find(screen).elements:
        return list(found)
    raise not_found(screen, selector)


def _controls(screen: Screen, snapshot: Snapshot, _: Mapping[str, Any]) -> list[Element]:
    items = snapshot.items.values()
    return [screen.elements[item.element.index] for item in items if item.is_control]


def _depths(screen: Screen) -> list[int]:
    depths: list[int] = []
    for element in screen.elements:
        depths.append(depths[element.parent] + 1 if element.parent >= 0 else 0)
    return depths


def _entry(element: Element, depth: int, ref: int | None, texts: list[str]) -> Payload:
    rect = element.rect
    return {
        "ref": ref,
        "depth": depth,
        "kind": element.kind,
        "id": element.short_id,
        "label": element.name or element.description or " | ".join(texts),
        "value": element.value,
        "enabled": element.enabled,
        "frame": {"x": rect.left, "y": rect.top, "width": rect.width, "height": rect.height},
    }


# No tool's name has a colon.
OF_THE_SERVER: dict[str, Callable[[Services], Awaitable[Payload]]] = {
    "view:devices": devices,
    "view:project": _project,
    "view:ready": _ready,
    "view:tools": _tools,
}
OF_A_SCREEN: dict[str, Callable[[Screen, Snapshot, Mapping[str, Any]], list[Element]]] = {
    "view:find": _matches,
    "view:controls": _controls,
    "view:tree": lambda screen, *_: screen.elements,
}
