"""A screen's elements for a person. It is dispatched like a tool, but never listed."""

from collections.abc import Callable
from typing import Any, Literal

from podium_actors.automation.looking.snapshots import named_screen, snapshot_of, work_on
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, OnDevice, Result, Toolset
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.resolve import not_found
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.snapshot.refs import Snapshot

Row = dict[str, Any]

tools = Toolset("terminal")


class ListElements(OnDevice):
    view: Literal["find", "controls", "tree"]
    target: str = ""


class Elements(Result):
    elements: list[Row]


@tools.tool(Effect.READS)
async def list_elements(args: ListElements, ctx: Context) -> Elements:
    """Those that match a target, the controls, or all."""
    observer = await ctx.observe(args.udid)
    device, screen = observer.device, await named_screen(observer)
    snapshot = await snapshot_of(device, screen)

    def described() -> list[Row]:
        items = {item.element.index: (ref, item.texts) for ref, item in snapshot.items.items()}
        depths = _depths(screen)
        return [
            _entry(element, depths[element.index], *items.get(element.index, (None, [])))
            for element in _VIEWS[args.view](screen, snapshot, args.target)
        ]

    return Elements(elements=await work_on(device, screen, described))


def _matches(screen: Screen, _: Snapshot, target: str) -> list[Element]:
    selector = Selector.of(target)
    if found := selector.find(screen).elements:
        return list(found)
    raise not_found(screen, selector)


def _controls(screen: Screen, snapshot: Snapshot, _: str) -> list[Element]:
    items = snapshot.items.values()
    return [screen.elements[item.element.index] for item in items if item.is_control]


def _depths(screen: Screen) -> list[int]:
    depths: list[int] = []
    for element in screen.elements:
        depths.append(depths[element.parent] + 1 if element.parent >= 0 else 0)
    return depths


def _entry(element: Element, depth: int, ref: int | None, texts: list[str]) -> Row:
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


_VIEWS: dict[str, Callable[[Screen, Snapshot, str], list[Element]]] = {
    "find": _matches,
    "controls": _controls,
    "tree": lambda screen, *_: screen.elements,
}
