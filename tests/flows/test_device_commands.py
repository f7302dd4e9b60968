"""What Maestro's commands on apps and conditions leave on the phone."""

import pytest

from podium_actors.sandbox.app.demo_state import PASSWORD
from tests.flows.writing import fails, flow, passes, write
from tests.harness import APP

CAMERA, NOTIFY = ((APP, f"android.permission.{n}") for n in ("CAMERA", "POST_NOTIFICATIONS"))


async def test_launching_restarts_unless_told_not_to(phone):
    await passes(phone, "- tapOn: Count\n- launchApp: {stopApp: false}")
    assert phone.device.app.count == 1
    assert "warnings" not in await passes(phone, "- launchApp")
    assert (phone.device.app.count, phone.device.foreground) == (0, APP)


@pytest.mark.parametrize("command", ["- stopApp", f"- killApp: {APP}"])
async def test_stopping(phone, command):
    await passes(phone, command)
    assert phone.device.foreground != APP


@pytest.mark.parametrize(
    "clearing", ["- launchApp: {clearState: true}", "- clearState\n- launchApp"]
)
async def test_clearing_state_signs_out(phone, clearing):
    phone.device.show("login")
    signing_in = "- tapOn: Email\n- inputText: a@b.c\n- pressKey: Enter\n- inputText: ${P}"
    await passes(phone, f"{signing_in}\n- pressKey: Enter\n- launchApp", env={"P": PASSWORD})
    assert phone.device.app.screen == "home"
    await passes(phone, clearing)
    assert phone.device.app.screen == "login"


async def test_permissions(android):
    granted = android.device.device.conditions.granted
    await passes(android, "- launchApp")
    assert {CAMERA, NOTIFY} <= granted
    await passes(android, "- launchApp: {permissions: {camera: allow, all: deny}}")
    assert granted == {CAMERA}
    await passes(android, "- setPermissions: {permissions: {camera: unset, notifications: allow}}")
    assert granted == {NOTIFY}


async def test_launch_arguments_keep_their_types(android):
    await passes(
        android,
        "- launchApp: {arguments: {on: true, n: 1, r: 1.5, s: '7', t: 'yes', v: '${V}'}}",
        env={"V": "0"},
    )
    argv = [c.argv for c in android.device.journal.commands if c.argv[:2] == ["am", "start"]][-1]
    extras = {argv[i + 1]: (flag, argv[i + 2]) for i, flag in enumerate(argv) if flag[:3] == "--e"}
    assert extras == {
        "on": ("--ez", "true"),
        "n": ("--ei", "1"),
        "r": ("--ef", "1.5"),
        "s": ("--es", "7"),
        "t": ("--es", "yes"),
        "v": ("--es", "0"),
    }


async def test_the_keychain(ios, android):
    certificates = ios.device.device.handset.conditions.certificates
    for command in ("- clearKeychain", "- launchApp: {clearKeychain: true}"):
        certificates.append(("add-cert", "ca.pem"))
        await passes(ios, command)
        await passes(android, command)
        assert ios.device.device.handset.conditions.certificates == []


async def test_a_link_arrives_as_written(phone):
    await passes(phone, "- openLink: shop://a?b=1&c=$(d)")
    assert phone.device.app.link == "shop://a?b=1&c=$(d)"


async def test_location(phone):
    await passes(phone, "- setLocation: {latitude: 52.5, longitude: '${-4.25}'}")
    assert phone.device.location == pytest.approx((52.5, -4.25))
    await passes(phone, "- travel: {points: ['1, 2', '1.001, 2'], speed: 1000}")
    assert phone.device.location == pytest.approx((1.001, 2))


async def test_orientation(android):
    await passes(android, "- setOrientation: landscapeLeft")
    assert android.device.rotation == 1


async def test_media_is_found_beside_the_flow(android, tmp_path):
    write(tmp_path, {"f/a.yaml": flow("- addMedia: [../cat.png]"), "cat.png": "picture"})
    await android.ok("run_flow", dir=str(tmp_path / "f"))
    assert [path for path in android.device.device.conditions.scanned if "cat" in path]


async def test_airplane_mode(android):
    held = android.device.device.settings["global"]
    await passes(android, "- setAirplaneMode: enabled")
    assert held["airplane_mode_on"] == "1"
    await passes(android, "- toggleAirplaneMode")
    assert held["airplane_mode_on"] == "0"


async def test_dark_mode(ios):
    await passes(ios, "- setDarkMode: {value: enabled}\n- assertDarkMode")
    assert ios.device.device.handset.conditions.appearance == "dark"
    await fails(ios, "- assertLightMode")
    await passes(ios, "- toggleDarkMode\n- assertLightMode")
    assert ios.device.device.handset.conditions.appearance == "light"


async def test_remote_keys(android):
    await passes(android, "- pressKey: Remote Dpad Up\n- pressKey: Escape")
    assert [key.name.upper() for key in android.device.journal.keys] == ["DPAD_UP", "ESCAPE"]
