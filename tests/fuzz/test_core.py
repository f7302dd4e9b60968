import json

from podium_actors.ui.forms.generate import generate_schema
from podium_actors.ui.reach import touch_point
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.snapshot.text_form import lines
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import parse_idb, parse_xctest
from podium_actors.ui.trees.maestro import parse_hierarchy

ANDROID = """<?xml version='1.0'?><hierarchy rotation="0">
<node package="app" class="android.widget.FrameLayout" bounds="[0,0][1080,2400]" display-id="0">
<node class="ScrollView" scrollable="true" bounds="[0,100][1080,900]" drawing-order="1">
<node class="EditText" text="&#55357;&#56832;" hint="Email" bounds="[0,100][500,200]"/>
<node class="Button" text="Pay" resource-id="app:id/pay" clickable="true" bounds="[0,200][99,300]"/>
</node></node>
<node package="com.android.systemui" class="FrameLayout" bounds="[0,0][1080,80]"/></hierarchy>"""
PARTS = {
    "NavigationBar": (0, 40, 390, 44),
    "TextField": (16, 100, 300, 40),
    "Button": (16, 200, 100, 44),
    "Alert": (60, 300, 270, 120),
    "Keyboard": (0, 550, 390, 294),
}


def ios_node(kind, place, children=()):
    rect = dict(zip(("x", "y", "width", "height"), place, strict=True))
    texts = {"label": kind, "AXLabel": kind, "value": "1", "rawIdentifier": kind.lower()}
    return {"type": kind, "rect": rect, "isEnabled": "1", **texts, "children": list(children)}


def maestro_node(text, bounds, children=()):
    return {"attributes": {"text": text, "bounds": bounds}, "children": list(children)}


IOS = ios_node("Application", (0, 0, 390, 844), [ios_node(*part) for part in PARTS.items()])
IOS_XML = """<XCUIElementTypeApplication name="App" x="0" y="0" width="390" height="844">
<XCUIElementTypeButton name="Pay" label="Pay" visible="true" x="1" y="90" width="80" height="44"/>
</XCUIElementTypeApplication>"""
MAESTRO = json.dumps(maestro_node("", "[0,0][390,844]", [maestro_node("Pay", "[0,90][80,130]")]))


def used(screen):
    """Whatever parses must also be fit to show and to aim at."""
    json.dumps(lines(RefBook().read(screen)), ensure_ascii=False).encode()
    generate_schema(screen)
    for element in screen.elements:
        touch_point(screen, element)


def test_android_dumps(fuzz):
    fuzz(lambda dump: used(parse_dump(dump)), ANDROID)


def test_xctest_dumps(fuzz):
    seeds = json.dumps({"value": IOS}), json.dumps({"value": IOS_XML}), IOS_XML
    fuzz(lambda dump: used(parse_xctest(dump)), *map(str.encode, seeds))


def test_idb_dumps(fuzz):
    fuzz(lambda dump: used(parse_idb(dump)), json.dumps([IOS]), json.dumps([IOS, *IOS["children"]]))


def test_maestro_hierarchies(fuzz):
    fuzz(lambda dump: used(parse_hierarchy(dump, ios=True)), MAESTRO)
    fuzz(lambda dump: used(parse_hierarchy(dump, ios=False)), MAESTRO)


def test_selectors(fuzz):
    screen = parse_dump(ANDROID)
    seeds = ('Pay @below text:"Em\\u0061il"', '//button[@text="Pay"][1]', "#pay @inside kind:list")
    fuzz(lambda target: Selector.of(target, loose=True).find(screen), *seeds)
    fuzz(lambda text: Selector(text=text).find(screen), r"(?i)P[a-z]{1,3}(?:y|\p{L})+$", "(?<a>.)")
