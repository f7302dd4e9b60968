import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from podium_actors.formats import maestro_text
from podium_actors.formats.apple import devicectl, simctl
from tests.needs import samples, shared

# The iOS simulators in each listing: all, available, and booted.
SIMULATORS = {
    "list-alternate-format.json": (82, 46, 0),
    "list-devices-booted-xcode27.json": (2, 2, 2),
    "list-devices-with-unavailable.json": (14, 7, 0),
    "list-devices-xcode10.json": (7, 7, 0),
    "list-multiple-iOS-versions.json": (314, 26, 0),
    "list-no-devices.json": (0, 0, 0),
    "list-single-device-shutting-down.json": (2, 2, 0),
    "list-text-xcode11.txt": (120, 29, 0),
}
PHONES = {
    "error-1001-v5.json": [],
    "list-devices-ios-16-missing-fields.json": [
        ("urn:x-ios-devicectl:device-CS9876543-0987654321098765", "iPhone 13", "", "connected")
    ],
    "list-devices-ios-16-usb-empty-hardware.json": [
        ("urn:x-ios-devicectl:device-CS1600001-USB000000000000", "iPhone", "", "unavailable")
    ],
    "list-devices-v2-iphone13.json": [
        ("00008110-000A1B2C3D4E5F60", "Iphone 13", "17.5.1", "disconnected")
    ],
}


def text_of(name):
    return shared(f"samples/{name}").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", samples("simctl"))
def test_every_simctl_capture(path):
    text = path.read_text(encoding="utf-8")
    if path.name == "listapps-trimmed.txt":
        apps = simctl.parse_apps(text)
        assert list(apps) == ["com.apple.Preferences", "com.example.app", "com.apple.mobilesafari"]
        assert apps["com.example.app"]["CFBundleDisplayName"] == "ExampleApp"
    elif path.name.startswith("error"):
        assert simctl.error_text(text).startswith("The operation couldn’t be completed. No such")
    else:
        found = simctl.parse_simulators(text)
        counts = (
            len(found),
            sum(s.available for s in found),
            sum(s.state == "Booted" for s in found),
        )
        assert counts == SIMULATORS[path.name]


def test_a_runtime_id_may_have_a_suffix():
    found = simctl.parse_simulators(text_of("simctl/list-devices-booted-xcode27.json"))
    assert [simulator.os for simulator in found] == ["iOS 26.5", "iOS 27.2"]


def test_group_containers_are_not_apps_and_names_are_unescaped():
    listed = r"""{ "a.b" = { CFBundleDisplayName = "\U8bbe\U7f6e \"x\" };";
        GroupContainers = { "group.c.d" = "file:///x"; }; SBAppTags = ( hidden ); Path = p; }; }"""
    assert simctl.parse_apps(listed) == {"a.b": {"CFBundleDisplayName": '设置 "x" };', "Path": "p"}}


def test_running_means_a_whole_label_with_a_pid():
    jobs = "12\t0\tUIKitApplication:a.b.c[1f][rb-legacy]\n-\t0\tUIKitApplication:a.d[2a]\n"
    assert simctl.running_apps(jobs) == {"a.b.c": 12}


@pytest.mark.parametrize("path", samples("devicectl"))
def test_every_devicectl_capture(path):
    document = json.loads(path.read_bytes())
    phones = devicectl.parse_phones(document)
    assert [(p.udid, p.name, p.os_version, p.connection) for p in phones] == PHONES[path.name]
    assert ("Get Lock State" in devicectl.error_text(document)) == path.name.startswith("error")


def test_the_new_layout_is_read_and_its_simulators_are_left_out():
    def device(udid, reality):
        hardware = {"udid": udid, "reality": reality}
        return {"identifier": "X", "properties": {"hardware": hardware, "state": {"name": "Mine"}}}

    listed = {"result": {"devices": [device("A", "physical"), device("B", "simulated")]}}
    assert [(p.udid, p.name) for p in devicectl.parse_phones(listed)] == [("A", "Mine")]


@given(st.text(min_size=1) | st.text("${}\\:#'\"-\n 0no", min_size=1))
def test_typed_text_stays_text_in_a_flow(text):
    _, commands = yaml.safe_load_all(maestro_text.flow_text("a.b", maestro_text.input_text(text)))
    pieces = [command["inputText"] for command in commands]
    assert "".join(pieces) == text
    assert not any("${" in piece for piece in pieces)


def test_maestros_steps_in_both_styles():
    output = (
        "Running on X\n > Flow f\nRun sub.yaml...\n  Tap on A... COMPLETED\n"
        "Run sub.yaml... COMPLETED\nWait... SKIPPED\n ║  ❌ Assert B\nInput text secret...\n"
        "java.io.IOException: gone\n\tat x.y(Z.kt:1)\n"
    )
    assert [(step.name, step.status) for step in maestro_text.parse_steps(output)] == [
        ("Tap on A", "passed"),
        ("Run sub.yaml", "passed"),
        ("Wait", "skipped"),
        ("Assert B", "failed"),
        ("Input text secret", "unfinished"),
    ]
    assert maestro_text.complaint(output) == "java.io.IOException: gone"
