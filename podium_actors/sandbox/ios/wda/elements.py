"""Endpoints for elements. An element's id lasts for as long as the element is on its screen."""

from collections import Counter

from podium_actors.sandbox.ios.device import Device, stable_uuid
from podium_actors.sandbox.ios.nodes import Node
from podium_actors.sandbox.ios.wda import gestures, queries, screen, source
from podium_actors.sandbox.ios.wda.routing import Request, Routes, WdaError

routes = Routes()
W3C_KEY = "element-6066-11e4-a52e-4f735466cecf"
PROPERTIES = {"displayed": "visible", "name": "type"}


def _identities(device: Device) -> dict[Node, object]:
    app, seen = device.handset.foreground, Counter[tuple[str, str]]()
    identities: dict[Node, object] = {}
    for node in device.snapshot().application.walk():
        seen[kind := (node.type, node.name)] += 1
        identities[node] = (app.id, app.starts, app.screen, kind, seen[kind])
    return identities


def _references(request: Request, nodes: list[Node]) -> list[dict[str, str]]:
    identities = _identities(request.device)
    found = {stable_uuid(identities[node]): identities[node] for node in nodes}
    request.agent.session.elements |= found
    return [{"ELEMENT": id_, W3C_KEY: id_} for id_ in found]


def _element(request: Request) -> Node:
    wanted = request.agent.session.elements.get(request.parts["id"])
    for node, identity in _identities(request.device).items():
        if identity == wanted:
            return node
    message = f'The element "{request.parts["id"]}" is not present in the current view anymore'
    raise WdaError("stale element reference", message)


@routes.add("POST S/elements", "POST S/element/:id/elements")
async def find_all(request: Request) -> list[dict[str, str]]:
    snapshot = await screen.read(request)
    root = _element(request) if "id" in request.parts else snapshot.application
    found = queries.find(root, request.need("using", str), request.need("value", str))
    return _references(request, found)


@routes.add("POST S/element", "POST S/element/:id/element")
async def find_one(request: Request) -> object:
    found = await find_all(request)
    if not isinstance(found, list) or not found:
        using, value = request.body["using"], request.body["value"]
        message = f"unable to find an element using '{using}', value '{value}'"
        raise WdaError("no such element", message)
    return found[0]


@routes.add("GET S/element/active")
async def active(request: Request) -> object:
    nodes = (await screen.read(request)).application.walk()
    if not (focused := [node for node in nodes if node.view.focused]):
        raise WdaError("no such element", "unable to find an element with keyboard focus")
    return _references(request, focused)[0]


@routes.add(
    "GET S/element/:id/(?P<name>rect|enabled|displayed|selected|name)",
    "GET S/wda/element/:id/(?P<name>accessible)",
)
async def own_property(request: Request) -> object:
    name = request.parts["name"]
    return source.attributes(_element(request))[PROPERTIES.get(name, name)]


@routes.add("GET S/element/:id/attribute/:name")
async def attribute(request: Request) -> object:
    known, name = source.attributes(_element(request)), request.parts["name"]
    if name not in known:
        raise WdaError("invalid selector", f"The attribute '{name}' is unknown")
    return known[name]


@routes.add("GET S/element/:id/text")
async def text(request: Request) -> str:
    node = _element(request)
    return node.value or node.label


@routes.add("POST S/element/:id/click")
async def click(request: Request) -> None:
    centre = _element(request).view.frame.centre
    await gestures.perform(request.device, (centre, centre, 0))


@routes.add("POST S/element/:id/value")
async def set_value(request: Request) -> None:
    value = request.body.get("value") or request.need("text", str)
    if not _element(request).view.focused:
        await click(request)
    await gestures.type_into_focus(request.device, "".join(value))


@routes.add("POST S/element/:id/clear")
async def clear(request: Request) -> None:
    view = _element(request).view
    if not view.editor:
        raise WdaError("invalid element state", f"'{view.label}' cannot be cleared of its text")
    view.editor.replace("")
    request.device.handset.typist.focus(view.id)
