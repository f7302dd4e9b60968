"""The elements of a page that match a CSS selector, as `webview_inspect` lists them."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from podium_actors.errors import excerpt
from podium_actors.ui.trees.dom import Flag, Row, Tree
from podium_actors.web.placement import Placement

_MAX_TEXT = 80
_MAX_DESCENDANTS = 60  # that are looked at for a container's text


class _Origin(NamedTuple):
    """Where a frame lies in the main frame's CSS pixels."""

    x: float = 0
    y: float = 0
    scale: float = 1
    probe: tuple[float, float] | str | None = (0, 0)  # that of the frame's own element

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.x + x * self.scale, self.y + y * self.scale


_MAIN = _Origin()


def matches(
    tree: Tree, placement: Placement | None, at: _Origin = _MAIN
) -> Iterator[dict[str, Any]]:
    """Only what a finger can reach now gets a tap point."""
    rows = tree.document.rows
    for index, row in enumerate(rows):
        probe = row.probe if isinstance(at.probe, tuple) else at.probe
        left, top, right, bottom = row.box
        if (
            row.flags & Flag.MATCHED
            and not row.flags & Flag.HIDDEN
            and right > left
            and bottom > top
        ):
            x, y = at.point(left, top)
            box = x, y, (right - left) * at.scale, (bottom - top) * at.scale
            entry = {
                "tag": row.tag,
                "id": row.id[:200],
                "text": excerpt(_text(rows, index), _MAX_TEXT),
                "rect": dict(zip("xywh", map(round, box), strict=True)),
                **({"disabled": True} if row.flags & Flag.DISABLED else {}),
            }
            if probe is None:
                entry["offscreen"] = True
            elif isinstance(probe, str):
                entry["coveredBy"] = probe
            elif placement:
                entry["tapX"], entry["tapY"] = placement.point(*at.point(*probe))
            yield entry
        if row.closed and (inner := tree.frames.get(index)):
            _, x, y, scale = row.closed
            yield from matches(inner, placement, _Origin(*at.point(x, y), at.scale * scale, probe))


def unread(tree: Tree) -> bool:
    """Whether matches may be missing: the page is too large, or has a frame that stayed closed."""
    closed = sum(bool(row.closed) for row in tree.document.rows)
    return tree.document.cut or closed > len(tree.frames) or any(map(unread, tree.frames.values()))


def _text(rows: list[Row], index: int) -> str:
    row = rows[index]
    if own := row.value or row.label or row.hint:
        return own
    later = rows[index + 1 : index + 1 + _MAX_DESCENDANTS]
    inside = itertools.takewhile(lambda other: other.parent >= index, later)
    return " ".join(other.label for other in inside if other.label)
