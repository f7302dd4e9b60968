"""What a screen, an answer and the tool listing cost an agent, on real captures."""

import asyncio
import copy
import gc
import json
import re
import runpy
import time
import tracemalloc
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path

from android import phones
from figures import Figure
from lxml import etree
from rig import PRODUCT, Client, server

from podium_actors.sandbox import SandboxProcess
from podium_actors.ui.forms.generate import generate_schema
from podium_actors.ui.reach import touch_point
from podium_actors.ui.select import semantic
from podium_actors.ui.select.resolve import resolve
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.snapshot.json_form import element_list
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.snapshot.text_form import lines
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import parse_idb, parse_xctest

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT.parent / "shared" / "samples"
_READERS = {"uiautomator": parse_dump, "wda-source": parse_xctest, "idb-describe-all": parse_idb}

Section = Callable[[], Awaitable[list[Figure]]]


def _on_samples(section: Section) -> Section:
    @wraps(section)
    async def run() -> list[Figure]:
        if SAMPLES.is_dir():
            return await section()
        print("skipped: the real captures in ../shared/samples are absent")
        return []

    return run


def _dumps() -> list[str]:
    return [path.read_text("utf-8") for path in sorted((SAMPLES / "uiautomator").iterdir())]


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@asynccontextmanager
async def _phone() -> AsyncIterator[tuple[Client, SandboxProcess, str]]:
    with phones(1, modelled=False) as sandbox:
        async with server(PRODUCT, sandbox.env) as client:
            yield client, sandbox, sandbox.ids[0]


def _box(node: etree._Element) -> tuple[int, ...]:
    return tuple(map(int, node.get("bounds").replace("][", ",").strip("[]").split(",")))


@_on_samples
async def text_form() -> list[Figure]:
    """Through the server. What must be shown is taken from the XML, not from our parser."""
    size = as_json = texts = shown = controls = listed = 0
    async with _phone() as (client, sandbox, udid):
        for xml in _dumps():
            sandbox.show_dump(xml)
            result = await client.call("inspect_screen", udid=udid, format="text")
            framed = await client.call("inspect_screen", udid=udid, format="text", frames=True)
            size, as_json = size + len(result["text"]), as_json + len(_compact(result))
            nodes = list(etree.fromstring(xml.encode()).iter("node"))
            keys = ("text", "content-desc")
            distinct = {" ".join(node.get(key).split()) for node in nodes for key in keys} - {""}
            texts += len(distinct)
            shown += sum(text in result["text"] for text in distinct)
            if "nextCursor" in framed:
                rest = await client.call("inspect_screen", udid=udid, cursor=framed["nextCursor"])
                framed["text"] += rest["text"]
            for node in nodes:
                left, top, right, bottom = _box(node)
                if "true" in (node.get("clickable"), node.get("checkable")) and top < bottom:
                    controls += 1
                    listed += f"{left},{top} {right - left}x{bottom - top}" in framed["text"]
    return [
        Figure("Text form of 30 dumps, characters", size, 22_000, basis={"as JSON": as_json}),
        Figure("Distinct texts shown whole", shown / texts, at_least=0.98, basis={"of": texts}),
        Figure("Controls listed", listed / controls, at_least=1, basis={"of": controls}),
    ]


@_on_samples
async def answer_to_one_change() -> list[Figure]:
    """On each real screen, a tap by ref disables the control with the longest label."""
    sizes = []
    async with _phone() as (client, sandbox, udid):
        for xml in _dumps():
            sandbox.show_dump(xml)
            tree = etree.fromstring(xml.encode())
            usable = (
                n for n in tree.iter("node") if n.get("clickable") == n.get("enabled") == "true"
            )
            shown = (node for node in usable if _box(node)[1] < _box(node)[3])
            control = max(shown, key=lambda n: len(n.get("text") + n.get("content-desc")))
            left, top, right, bottom = _box(control)
            text = (await client.call("inspect_screen", udid=udid, format="text", frames=True))[
                "text"
            ]
            ref = re.findall(rf"\[(\d+)\].* {left},{top} {right - left}x{bottom - top}", text)[-1]
            touches = sum(sandbox.touch_counts()[udid].values())
            tap = asyncio.ensure_future(client.call("tap_on", udid=udid, ref=ref, snapshot=True))
            while not tap.done() and sum(sandbox.touch_counts()[udid].values()) == touches:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            control.set("enabled", "false")
            sandbox.show_dump(etree.tostring(tree, encoding="unicode"))
            if (answer := await tap)["change"] != "changed":
                raise RuntimeError(answer)
            sizes.append(len(_compact(answer)))
    basis = {"mean": sum(sizes) / len(sizes), "screens": len(sizes)}
    return [Figure("Longest answer to one changed control", max(sizes), 300, basis=basis)]


async def listings() -> list[Figure]:
    tools = {}
    for profile in ("full", "core", "lite"):
        async with server(PRODUCT, {"PODIUM_PROFILE": profile}) as client:
            tools[profile] = (await client.request("tools/list", {}))["tools"]
    size = {profile: len(_compact(listed)) for profile, listed in tools.items()}
    basis = {profile: {"tools": len(listed)} for profile, listed in tools.items()}
    average = size["full"] / len(tools["full"])
    return [
        Figure("Listing, full, characters a tool", average, 680, basis=basis["full"]),
        Figure("Listing, core, characters", size["core"], 22_000, basis=basis["core"]),
        Figure("Listing, lite, characters", size["lite"], 7_000, basis=basis["lite"]),
    ]


@_on_samples
async def semantic_ids() -> list[Figure]:
    total = own = 0
    for folder, read in _READERS.items():
        for path in (SAMPLES / folder).iterdir():
            screen = read(path.read_text("utf-8"))
            for element, name in zip(screen.elements, semantic.semantic_ids(screen), strict=True):
                total += 1
                own += list(Selector.of(name, loose=True).find(screen).elements) == [element]
    name = "Semantic IDs that find their own element alone"
    return [Figure(name, own / total, at_least=1, basis={"of": total})]


@_on_samples
async def form_schemas() -> list[Figure]:
    labels = runpy.run_path(str(ROOT / "tests" / "ui" / "forms" / "labels.py"))
    expected = right = found = 0
    for name, fields in labels["FORMS"].items():
        path = SAMPLES.parent / labels["sample_path"](name)
        schema = generate_schema(_READERS[path.parent.name](path.read_text("utf-8")))
        ours = {(field.semantic_id, field.type) for field in schema.fields} if schema else set()
        expected, found, right = (
            expected + len(fields),
            found + len(ours),
            right + len(ours & set(fields)),
        )
    basis = {"expected": expected, "found": found}
    name = "Form fields found and rightly typed (model-labelled)"
    return [Figure(name, right / max(expected, found), at_least=1, basis=basis)]


def _tree_of(nodes: int) -> str:
    """A real screen's rows, repeated down a tall window, each copy with texts of its own."""
    sample = etree.parse(SAMPLES / "uiautomator" / "native-shop-address-form.xml").getroot()[0]
    window = etree.Element("node", sample.attrib)
    size, height = len(list(sample.iter("node"))), _box(sample)[3]
    for number in range(-(-nodes // size)):
        window.append(piece := copy.deepcopy(sample))
        for node in piece.iter("node"):
            left, top, right, bottom = _box(node)
            node.set(
                "bounds", f"[{left},{top + number * height}][{right},{bottom + number * height}]"
            )
            node.set("text", node.get("text") and f"{node.get('text')} {number}")
    for extra in list(window.iter("node"))[nodes:][::-1]:
        extra.getparent().remove(extra)
    window.set("bounds", f"[0,0][{_box(sample)[2]},{height * len(window)}]")
    return f"<hierarchy>{etree.tostring(window, encoding='unicode')}</hierarchy>"


def _everything(xml: str) -> None:
    screen = parse_dump(xml)
    lines(RefBook().read(screen))
    element_list(screen, compact=True)
    generate_schema(screen)
    touch_point(screen, resolve(screen, Selector.of("kind:input @below Full Name* 3")))


def _cost(nodes: int) -> tuple[float, float, int]:
    """Per pass: the least CPU seconds of five, the peak bytes, and the true count of nodes."""
    xml, seconds = _tree_of(nodes), []
    for _ in range(5):
        _forget_caches()
        began = time.process_time()
        _everything(xml)
        seconds.append(time.process_time() - began)
    _forget_caches()
    tracemalloc.start()
    _everything(xml)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(seconds), peak, xml.count("<node")


def _forget_caches() -> None:
    """Or the small tree, which fits in them, would have an unfair start."""
    for thing in gc.get_objects():
        if type(thing).__name__ == "_lru_cache_wrapper" and "podium" in (thing.__module__ or ""):
            thing.cache_clear()
    gc.collect()
    gc.freeze()  # as the server does with what its imports allocate


@_on_samples
async def large_tree() -> list[Figure]:
    """Parsing, both forms, the schema and one relation, on copies of one real screen."""
    (small_s, small_b, small), (large_s, large_b, large) = _cost(500), _cost(5000)
    basis = {f"{small} nodes ms": small_s * 1000, f"{large} nodes ms": large_s * 1000}
    return [
        Figure("5,000 nodes / 500, time", large_s / small_s, 12, basis=basis),
        Figure("5,000 nodes / 500, memory", large_b / small_b, 12, basis={"MB": large_b / 2**20}),
    ]
