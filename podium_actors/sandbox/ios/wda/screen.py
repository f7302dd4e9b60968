"""Endpoints that read the screen, and those for alerts."""

import base64
import json
import time

from podium_actors.sandbox.app import touch
from podium_actors.sandbox.ios.nodes import Node, Snapshot
from podium_actors.sandbox.ios.wda import source
from podium_actors.sandbox.ios.wda.routing import ROUTE, Json, Request, Routes, WdaError
from podium_actors.sandbox.loop import pause

routes = Routes()
SMALLEST_TARGET = 44


async def read(request: Request) -> Snapshot:
    device, app = request.device, request.agent.session.app
    await pause(device.delays.wda_read)
    device.journal.reads[ROUTE] += 1
    if app and not app.running:
        message = f"The application under test with bundle id '{app.id}' is not running"
        raise WdaError("invalid element state", f"{message}, possibly crashed")
    if device.faults.null_roots > 0:
        device.faults.null_roots -= 1
        raise WdaError("unknown error", "Error getting main window kAXErrorServerNotFound")
    return device.snapshot()


@routes.add("GET [S]/source")
async def page_source(request: Request) -> Json:
    form = request.query.get("format", "xml").lower()
    if form not in {"xml", "json"}:
        raise WdaError("invalid argument", f"Unknown source format '{form}'")
    began = time.monotonic()
    while time.monotonic() - began < request.device.faults.slow_source:
        await pause(0.02)
    snapshot = await read(request)
    excluded = tuple(request.query.get("excluded_attributes", "").split(","))
    excluded += ("focused",) * request.device.faults.old_wda
    depth = int(request.agent.session.settings["snapshotMaxDepth"])

    def render() -> str:
        dialect = source.as_json if form == "json" else source.as_xml
        return json.dumps(dialect(snapshot.application, depth, excluded), ensure_ascii=False)

    return Json(snapshot.rendered((ROUTE, form, depth, excluded), render))


@routes.add("GET [S]/screenshot", queued=False)
async def screenshot(request: Request) -> Json:
    await pause(request.device.delays.screenshot)
    if not (image := await request.device.picture(upright=True)):
        raise WdaError("unable to capture screen", "Cannot take a screenshot")
    return Json(f'"{base64.b64encode(image).decode()}"')


@routes.add("GET [S]/window/size")
async def window_size(request: Request) -> object:
    width, height = request.device.handset.size
    return {"width": width, "height": height}


@routes.add("GET [S]/wda/screen")
async def screen(request: Request) -> object:
    return {
        "screenSize": await window_size(request),
        "statusBarSize": {"width": request.device.handset.size[0], "height": 54},
        "scale": request.device.model.scale,
    }


@routes.add("POST S/wda/performAccessibilityAudit")
async def audit(request: Request) -> object:
    if int(request.device.model.os_version.partition(".")[0]) < 17:
        raise WdaError("unknown error", "Accessibility audit is only supported since iOS 17")
    wanted = request.body.get("auditTypes") or ["XCUIAccessibilityAuditTypeAll"]
    return [
        {
            "auditType": f"XCUIAccessibilityAuditType{kind}",
            "compactDescription": summary,
            "detailedDescription": f"{summary}: {node.type} at {node.frame_text}",
            "element": f'"{node.name}" {node.type}',
            "elementAttributes": source.as_json(node, depth=0),
        }
        for node in (await read(request)).application.walk()
        for kind, summary in _issues(node)
        if {f"XCUIAccessibilityAuditType{each}" for each in (kind, "All")} & set(wanted)
    ]


def _issues(node: Node) -> list[tuple[str, str]]:
    frame, found = node.view.frame, []
    if node.view.tappable and node.visible and node.type != "Key":
        if min(frame.width, frame.height) < SMALLEST_TARGET:
            found.append(("HitRegion", "Hit area is too small"))
        if not any(each.label for each in node.walk()):
            found.append(("SufficientElementDescription", "Element has no description"))
    return found


def _alert_parts(request: Request, kind: str) -> list[Node]:
    nodes = request.device.snapshot().application.walk()
    if not (alerts := [node for node in nodes if node.type == "Alert"]):
        message = "An attempt was made to operate on a modal dialog when one was not open"
        raise WdaError("no such alert", message)
    return [node for node in alerts[-1].walk() if node.type == kind]


@routes.add("GET [S]/alert/text")
async def alert_text(request: Request) -> str:
    return "\n".join(node.label for node in _alert_parts(request, "StaticText"))


@routes.add("GET S/wda/alert/buttons")
async def alert_buttons(request: Request) -> list[str]:
    return [node.label for node in _alert_parts(request, "Button")]


@routes.add("POST [S]/alert/(?P<answer>accept|dismiss)")
async def answer_alert(request: Request) -> None:
    """With no name it goes by position alone: the last button accepts, and the first dismisses."""
    buttons = _alert_parts(request, "Button")
    if name := request.body.get("name"):
        buttons = [button for button in buttons if button.label == name]
    if not buttons:
        raise WdaError("invalid element state", f"Failed to find button with label '{name}'")
    centre: touch.Point = buttons[-(request.parts["answer"] == "accept")].view.frame.centre
    await pause(request.device.delays.wda_touch)
    request.device.stroke(centre, centre, 0, ROUTE)
