"""The app and the phone's commands, driven through the stock ones."""

import io
import time

import pytest
from lxml import etree
from PIL import Image

from podium_actors.sandbox import APP_ID
from podium_actors.sandbox.app import demo_state
from tests import needs
from tests.sandbox.real_adb import wait_until


@pytest.fixture
def read(sh):
    def read():
        output = sh("uiautomator dump /dev/tty").stdout
        return etree.fromstring(output[: output.rindex(">") + 1].encode())

    return read


@pytest.fixture
def texts(read):
    return lambda: [text for text in read().xpath("//@text") if text]


def test_login_lasts_until_the_data_is_cleared(sh, tap, texts, phone):
    tap("Sign in")
    assert "Wrong email or password" in texts()
    tap("email")
    sh("input text a@b && input keyevent TAB && input text secret && input keyevent 66")
    assert "Welcome" in texts()
    assert "COLD" in sh(f"am start -W -S -n {APP_ID}/.MainActivity").stdout
    assert phone.app.screen == "home"
    sh(f"pm clear {APP_ID}; monkey -p {APP_ID} 1")
    assert (phone.app.screen, phone.app.logged_in) == ("login", False)


def test_a_tap_places_the_caret(sh, tap, phone):
    phone.set_field("email", "x" * 70)
    tap("email")
    sh("input text '|'; input keyevent FORWARD_DEL KEYCODE_MOVE_END DEL")
    assert phone.app.fields["email"] == "x" * 30 + "|" + "x" * 38


def test_the_limits_of_input_text(sh, phone):
    phone.set_field("email", "", focus=True)
    assert "NullPointerException" in sh("input text Grüße").stderr
    sh("input text 50%sale dropped")
    assert phone.app.fields["email"] == "50 ale"
    phone.faults.drop_every = 2
    sh("input text 1234")
    assert phone.app.fields["email"] == "50 ale13"


def test_the_keyboard_covers_the_tab(sh, tap, texts, phone):
    phone.show("home")
    tap("search")
    assert "Profile" in texts()
    assert "mInputShown=true" in sh("dumpsys input_method").stdout
    assert "SkRegion((0,1518,1080,2400))" in sh("dumpsys window windows").stdout
    sh("input tap 700 2200")
    assert (phone.journal.touches[-1].layer, phone.app.fields["search"]) == ("keyboard", ".")
    sh("input keyevent BACK; input tap 700 2200")
    assert phone.app.screen == "profile"


def test_the_form(tap, phone):
    phone.show("form")
    for target in ("terms", "newsletter", "newsletter", "Pro", "Archive"):
        tap(target)
    assert (phone.app.checked, phone.app.plan, phone.app.status) == ({"terms"}, "pro", "")
    tap("Submit")
    assert phone.app.status == "Name is required"


def test_the_list_scrolls_to_its_end(sh, tap, texts, phone):
    phone.show("list")
    tap("Delete")
    assert texts()[1:4] == ["Item 2", "Delete", "Item 3"]
    sh("input swipe 500 2200 500 300 0;" * 35)
    assert texts()[-2:] == ["Item 400", "Delete"]


def test_dialogs_are_modal(sh, tap, texts, phone):
    phone.show("dialog")
    tap("count")
    assert (phone.app.count, texts()[0]) == (0, "Discard draft?")
    tap("Cancel")
    tap("Camera")
    tap("Only this time")
    assert phone.app.status == "Camera allowed"
    phone.show_anr()
    assert "u0 Application Not Responding: " in sh("dumpsys window | grep mCurrentFocus").stdout
    assert texts() == ["System UI isn't responding", "Close app", "Wait"]
    tap("android:id/aerr_wait")
    assert "Welcome" in texts()


def test_the_receipt_comes_late_where_pay_was(monkeypatch, tap, texts, phone):
    monkeypatch.setattr(demo_state, "PAYMENT_SECONDS", 0.6)
    phone.show("checkout")
    before, place = texts(), phone.bounds("Pay")
    tap("Pay")
    assert texts() == before
    wait_until(lambda: "Order again" in texts())
    assert (phone.bounds("Order again"), phone.app.orders) == (place, 1)


def test_the_slide_moves_and_the_stock_dump_waits_for_it(read, phone):
    phone.show("slide")
    first = phone.bounds("Accept").left
    time.sleep(0.05)
    assert phone.bounds("Accept").left < first
    assert read().xpath("//*[@text='Accept']/@bounds")[0].startswith("[42,")


def test_a_failed_dump_exits_0_and_leaves_the_old_file(sh, phone):
    sh("uiautomator dump /sdcard/d.xml")
    phone.show("stopwatch")
    restless = sh("uiautomator dump /sdcard/d.xml")
    assert (restless.returncode, restless.stderr) == (0, "ERROR: could not get idle state.\n")
    phone.show("home")
    phone.faults.null_roots = 1
    assert "null root node" in sh("uiautomator dump /sdcard/d.xml").stderr
    assert "Sign in" in sh("cat /sdcard/d.xml").stdout


def test_chat_reaches_another_phone(sandbox, tap, phone):
    other = sandbox.add_android(size=(720, 1280), density=320)
    for each in (phone, other):
        each.show("chat")
    other.bounds("Send")
    phone.set_field("message", "hello")
    tap("Send")
    assert other.bounds("sandbox-01: hello").right <= 720


def test_links_crashes_and_missing_apps(sh, tap, phone):
    sh("am start -a android.intent.action.VIEW -d 'shop://item?id=7&x=1#top'")
    assert phone.journal.intents[-1].url == phone.app.link == "shop://item?id=7&x=1#top"
    assert "unable to resolve Intent" in sh("am start -d other://x").stderr
    assert "Error type 3" in sh("am start -n no.such/.App").stderr
    assert sh("monkey -p no.such 1").returncode == 252
    sh("am start demo://home")
    assert sh(f"pidof {APP_ID}").returncode == 0
    tap("Crash")
    assert (sh(f"pidof {APP_ID}").returncode, phone.journal.crashes) == (1, [APP_ID])


def test_rotation_and_sleep(sh, read, phone):
    sh("wm user-rotation lock 1")
    assert (read().get("rotation"), phone.size) == ("1", (2400, 1080))
    assert "cur=2400x1080" in sh("dumpsys window displays").stdout
    sh("input keyevent POWER")
    assert "mWakefulness=Asleep" in sh("dumpsys power").stdout
    assert "null root node" in sh("uiautomator dump").stderr


def test_only_the_second_display_is_on(device, phone):
    phone.faults.second_display = True
    warning, signature, rest = device.shell("screencap -p", encoding=None).partition(b"\x89PNG")
    assert warning.startswith(b"[Warning] Multiple displays")
    assert Image.open(io.BytesIO(signature + rest)).getbbox() is None
    assert device.screenshot(display_id=1).getbbox() is not None


def test_garbled_output(device, phone):
    phone.faults.garbled_output = True
    line = "monkey -p com.android.settings 1; uiautomator dump /dev/tty"
    output = device.shell(line, encoding=None, rstrip=False)
    assert output.endswith(b"\r\n")
    assert 'text="设置"' in output.decode(errors="replace")
    assert output.decode(errors="replace").count("\ufffd") == 1


@pytest.mark.parametrize("path", needs.samples("uiautomator"))
def test_a_real_dump_is_served_unchanged_and_takes_touches(sh, read, phone, path):
    phone.show_dump(path.read_bytes())
    nodes = [dict(node.attrib) for node in etree.parse(path).iter("node")]
    assert [dict(node.attrib) for node in read().iter("node")] == nodes
    x, y = phone.size[0] // 2, phone.size[1] // 2
    sh(f"input tap {x} {y}")
    assert phone.journal.touches[-1].bounds.contains(x, y)
