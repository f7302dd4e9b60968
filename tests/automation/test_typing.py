"""The field holds exactly the text, or the call fails."""

import pytest

SCRIPTS = ["Grüße", "東京 2026", "مرحبا", "ok 👍🏽"]
SHELL_TEXTS = ['it\'s $5 (a&b); "x"', "50%sale", "%%s %s%", "`reboot` $(reboot) | a > b \\", "-n"]


@pytest.mark.parametrize("text", SCRIPTS)
async def test_f9_any_script_arrives_and_the_clipboard_is_only_borrowed_to_add_more(android, text):
    android.device.clipboard = "the user's own"
    for times, route in ((1, "set_text"), (2, "paste")):
        typed = await android.ok("input_text", id="search", text=text)
        assert (typed["text"], typed["verified"]) == (text, True)
        assert android.device.app.fields["search"] == text * times
        assert android.device.journal.typed[-1].route == route
    assert (android.device.clipboard, android.hits) == ("the user's own", ["search"])
    await android.ok("assert_text", text=text * 2)
    await android.error("assert_not_visible", text=text * 2, timeoutMs=0)


async def test_a_hint_is_not_taken_for_a_value_where_the_dump_does_not_tell(serve, sandbox):
    phone = (await serve(PODIUM_DISABLE_UI_SERVER="1")).on(sandbox.add_android(api=34))
    phone.device.faults.drop_every = 1
    await phone.error(
        "input_text", id="password", text="hunter22", clear=True
    )  # as long as its hint
    phone.device.faults.drop_every = 0
    await phone.ok("input_text", id="password", text="hunter22")
    await phone.ok("input_text", id="email", text="a@b.c")
    assert not (await phone.ok("input_text", text="", clear=True))["verified"]
    assert phone.device.app.fields == {"email": "", "password": "hunter22"}


async def test_a_button_is_not_pressed_in_place_of_a_field(android):
    error = await android.error("input_text", target="Count", text="abc")
    assert (error["code"], android.hits) == ("NOT_ACTIONABLE", [])


@pytest.mark.parametrize("text", SCRIPTS)
async def test_f9_the_stock_path_refuses_before_typing_or_clearing(stock, text):
    stock.device.set_field("search", "kept", focus=True)
    error = await stock.error("input_text", text=text, clear=True)
    assert error["code"] == "UNSUPPORTED"
    assert "uiautomator2" in error["remediation"]
    assert "Exception" not in error["message"]
    assert stock.device.app.fields["search"] == "kept"


async def test_without_a_clipboard_ascii_still_arrives_and_the_rest_is_refused(android):
    android.device.faults.broken_clipboard = android.device.faults.refuse_set_text = True
    assert (await android.ok("input_text", id="search", text="abc"))["backend"] == "adb"
    assert (await android.error("input_text", text="é"))["code"] == "UNSUPPORTED"
    assert android.device.app.fields["search"] == "abc"


@pytest.mark.parametrize("route", ["android", "stock"])
async def test_f10_a_long_value_is_replaced_whole(android, stock, route):
    phone = {"android": android, "stock": stock}[route]
    phone.device.set_field("search", "x" * 70)
    await phone.ok("tap_on", id="search")
    await phone.ok("input_text", text="qa@example.com", clear=True)
    assert phone.device.app.fields["search"] == "qa@example.com"
    await phone.ok("input_text", text="", clear=True)
    assert phone.device.app.fields["search"] == ""


async def test_typing_at_a_caret_in_the_middle_reports_the_whole_value(android):
    android.device.set_field("search", "x" * 70)
    typed = await android.ok("input_text", id="search", text="AB")
    assert typed["value"] == android.device.app.fields["search"] == "x" * 30 + "AB" + "x" * 40


@pytest.mark.parametrize("text", [*SHELL_TEXTS, "long " * 300])
async def test_f11_the_devices_shell_runs_only_what_was_meant(stock, text):
    await stock.ok("input_text", id="search", text=text)
    assert stock.device.app.fields["search"] == text
    ran = {command.argv[0] for command in stock.device.journal.commands}
    assert ran == {"uiautomator", "dumpsys", "input"}


async def test_f11_a_url_and_a_package_name_stay_data(android):
    url = "shop://item?id=7&ref=a%20b#top';reboot;'$(reboot)"
    await android.ok("open_url", url=url)
    assert [intent.url for intent in android.device.journal.intents] == [url]
    for name in ("a.b; reboot", "--user", "a.b\nreboot", "a.b\n"):
        for tool in ("app_launch", "app_terminate", "app_uninstall", "app_state"):
            assert (await android.error(tool, bundleId=name))["code"] == "INVALID_ARGUMENT"
    assert [command.argv[0] for command in android.device.journal.commands] == ["am"]


@pytest.mark.parametrize(("fault", "value"), [("drop_every", 3), ("ignore_paste", True)])
async def test_lost_characters_are_never_a_success_and_nothing_is_submitted(android, fault, value):
    setattr(android.device.faults, fault, value)
    android.device.faults.refuse_set_text = fault == "ignore_paste"
    error = await android.error("input_text", id="search", text="abcdéf", submit=True)
    assert error["code"] == "ASSERTION_FAILED"
    assert "ENTER" not in [key.name.upper() for key in android.device.journal.keys]


async def test_with_no_focused_field_nothing_is_typed(android):
    await android.ok("inspect_screen")
    error = await android.error("input_text", text="abc", timeoutMs=200)
    assert (error["code"], android.device.journal.typed) == ("NOT_ACTIONABLE", [])


async def test_a_password_stays_out_of_results_errors_logs_and_the_clipboard(android, caplog):
    caplog.set_level("DEBUG", "podium_actors")
    android.device.show("login")
    step = {"action": "type", "id": "password", "text": "hunter2é"}
    answers = [await android.ok("run_steps", steps=[step]), await android.ok("inspect_screen")]
    assert android.device.app.fields["password"] == "hunter2é"
    android.device.faults.drop_every = 8
    answers.append(await android.error("input_text", text="hunter2é", clear=True))
    answers.append(await android.error("input_text", text=["hunter2é"]))
    assert "hunter" not in f"{answers}{caplog.text}{android.device.clipboard}"
