import pytest

from podium_actors.formats.android import adb_text, dumpsys
from tests import needs

EMULATOR = ("emulator-5554", "device", "sdk gphone64 arm64", "1")
LISTINGS = {
    "daemon_start": [],
    "multiple_devices": [
        ("041234567892009a", "unauthorized", "", "2"),
        ("KABCDABCDA1513", "device", "Kogan Agora 9", "1"),
        ("emulator-5554", "device", "Android SDK built for x86", "4"),
        ("emulator-5556", "offline", "", "32"),
    ],
    "no_model": [("emulator-5554", "device", "", "4")],
    "no_permissions": [(f"{n}00ABCDEFGHIJK", "no permissions", "", "1") for n in (2, 3)],
    "physical_device_macOS": [("200ABCDEFGHIJK", "device", "Pixel 7", "1")],
    "two-emulators": [EMULATOR, ("emulator-5556", *EMULATOR[1:3], "10")],
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("path", needs.samples("adb"))
def test_every_adb_capture(path, line_end):
    text = path.read_text("utf-8").replace("\n", line_end)
    if path.stem.startswith("am-start"):
        assert adb_text.complaint(text).startswith("Error: Activity not started")
    else:
        expected = LISTINGS[path.stem.removeprefix("devices-l-")]
        assert adb_text.parse_devices(text) == [adb_text.AdbEntry(*entry) for entry in expected]


@pytest.mark.parametrize("path", needs.samples("dumpsys"))
def test_every_dumpsys_capture(path):
    text = path.read_text("utf-8")
    state = dumpsys.parse_windows(text)
    app = "com.zillow.android.zillowmap" if "popup" in path.stem else "com.android.settings"
    assert state.activity.startswith(f"{app}/")
    assert state.focus.startswith(app) == (path.stem[-2:] in ("26", "28"))
    assert len(state.windows) == text.count("Window #")
    assert (state.keyboard, state.system_dialog) == (None, None)


def test_a_shown_keyboard_is_where_its_touchable_region_is():
    text = needs.shared("samples/dumpsys/window-windows-api34.txt").read_text("utf-8")
    state = dumpsys.parse_windows(text.replace("isOnScreen=false", "isOnScreen=true"))
    assert state.keyboard.touchable == (0, 2274, 1080, 2400)
    assert state.keyboard.package == "com.google.android.inputmethod.latin"


def test_the_focus_at_the_last_anr_is_not_the_focus_now():
    anr = "mCurrentFocus=Window{5d1c2a7 u0 Application Not Responding: com.android.systemui}\n"
    assert dumpsys.parse_windows(f"mCurrentFocus=null\n{anr}").system_dialog.endswith("systemui")
    past = f"WINDOW MANAGER LAST ANR\n{anr}WINDOW MANAGER POLICY STATE\n"
    assert dumpsys.parse_windows(past + "mCurrentFocus=Window{1 u0 a.b/.C}").focus == "a.b/.C"


def test_the_rotation_is_the_active_displays():
    viewport = "DisplayViewport{{type=INTERNAL, valid=true, isActive={}, orientation={}}}"
    both = f"mViewports=[{viewport.format('false', 0)}, {viewport.format('true', 3)}]"
    assert dumpsys.parse_rotation(both) == 3


def test_an_override_size_wins():
    assert adb_text.parse_size("Physical size: 1080x2400\nOverride size: 720x1600") == (720, 1600)
