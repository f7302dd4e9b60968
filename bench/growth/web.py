"""What pages, debuggers and games send, and Rive files."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from growth import Job
from podium_actors.automation.rive.listings import analysis
from podium_actors.bridges.cdp import decode_message
from podium_actors.formats.console import Line, console_line
from podium_actors.formats.engine import GameSize, in_tap_space
from podium_actors.formats.ring import Ring
from podium_actors.formats.rive.reader import read_rive
from podium_actors.ui.canvas.ranking import decide, rank
from podium_actors.ui.canvas.scene import Scene
from podium_actors.ui.geometry import Rect
from podium_actors.ui.trees.dom import Document, Flag, Tree
from podium_actors.web.matches import matches
from podium_actors.web.placement import Placement

sys.path.append(str(Path(__file__).resolve().parents[2]))

from tests.rive.files import NUMBER, game

Work = Callable[[], object]


def _page(count: int) -> Work:
    box, rest = [0, 0, 90, 20], ["", "", "", None, [1, 1], None]
    rows = [
        [n // 10 - 1, "div", "element", box, Flag.MATCHED, "", f"n{n}", *rest] for n in range(count)
    ]
    text = json.dumps({"title": "", "viewport": [0, 0, 390, 844], "cut": False, "rows": rows})
    placement = Placement(Rect(0, 0, 390, 844))
    return lambda: list(matches(Tree(msgspec.json.decode(text, type=Document), {}), placement))


def _scene(count: int) -> Work:
    box = [0, 0, 9, 9]
    objects = [
        [n + 1, n // 10, "pixi", f"close {n}", "", "Sprite", "", "", box, True, False, n % 3]
        for n in range(count)
    ]
    text = json.dumps({"frameworks": ["pixi"], "canvases": 1, "objects": objects})

    def resolve() -> object:
        scene = msgspec.json.decode(text, type=Scene)
        return decide(scene, rank(scene, "close"), {})

    return resolve


def _console(count: int) -> Work:
    params = {"type": "log", "timestamp": 1, "args": [{"type": "string", "value": "a line"}]}
    data = json.dumps({"method": "Runtime.consoleAPICalled", "params": params}).encode()

    def hear() -> object:
        lines = Ring[Line | None](count)
        for _ in range(2 * count):
            message = decode_message(data)
            lines.add(console_line(message["method"], message["params"], 0))
        return lines.since()

    return hear


def _game(count: int) -> Work:
    objects = [{"id": n, "name": f"Tile {n}", "x": n % 540, "y": 9} for n in range(count)]
    return lambda: in_tap_space(objects, GameSize(540, 1200), 1080, 2400)


def _rive(count: int) -> Work:
    data = game({f"Number {n}": NUMBER for n in range(count)})
    return lambda: analysis(read_rive(data))


JOBS = [
    Job("elements of a page matched", 500, _page),
    Job("canvas objects ranked", 300, _scene),
    Job("console lines heard", 500, _console),
    Job("game objects placed", 500, _game),
    Job("Rive inputs analysed", 200, _rive),
]
