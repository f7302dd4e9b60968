"""Listing, booting and setting up iOS devices, and what a missing piece is answered with."""

import asyncio
import subprocess

import pytest

from podium_actors.bridges.wda_checkout import RELEASE, REPOSITORY
from podium_actors.errors import PodiumError
from podium_actors.sandbox import Identity, make_app
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import TOOLS, listing
from tests import needs
from tests.harness import APP, eventually


def ids(listed):
    return [device["udid"] for device in listed["ios"]]


async def test_all_platforms_are_listed_from_one_run_of_each_tool(
    server, sandbox, simulator, monkeypatch
):
    monkeypatch.setattr("podium_actors.devices.ios.source.CACHE_S", 600)
    phone, off = sandbox.add_iphone(), sandbox.add_simulator(booted=False)
    sandbox.add_simulator(available=False)
    android = sandbox.add_android()
    listed, *_ = await asyncio.gather(*(server.ok("device_list") for _ in range(4)))
    await server.ok("device_list")
    assert [(d["udid"], d["platform"], d["state"]) for d in listed["ios"]] == [
        (simulator.id, "ios-sim", "Booted"),
        (phone.id, "ios-real", "connected"),
        (off.id, "ios-sim", "Shutdown"),
    ]
    assert all({"runtime", "isAvailable", "deviceTypeIdentifier"} <= set(d) for d in listed["ios"])
    assert [device["udid"] for device in listed["android"]["devices"]] == [android.id]
    assert "errors" not in listed
    assert len(sandbox.runs("xcrun")) == 2


@pytest.mark.parametrize("tool", ["simctl", "devicectl"])
async def test_one_failing_tool_hides_nothing_else(server, sandbox, simulator, tool):
    phone = sandbox.add_iphone()
    sandbox.toolchain.failing.add(tool)
    listed = await server.ok("device_list")
    assert ids(listed) == [phone.id if tool == "simctl" else simulator.id]
    assert list(listed["errors"]) == [tool]


async def test_an_old_xcode_names_the_remedy_and_keeps_its_simulators(server, sandbox, simulator):
    phone = sandbox.add_iphone()
    sandbox.toolchain.xcode = (14, 3)
    listed = await server.ok("device_list")
    assert (ids(listed), "Xcode 15" in listed["errors"]["devicectl"]) == ([simulator.id], True)
    assert "Xcode 15" in (await server.on(phone).error("app_list"))["remediation"]


async def test_without_xcode_android_works_and_the_list_says_why(serve, sandbox, simulator):
    android = sandbox.add_android()
    sandbox.toolchain.xcode = None
    server = await serve()
    await server.on(android).ok("app_launch", bundleId=APP)
    assert sandbox.runs() == []
    assert list((await server.ok("device_list"))["errors"]) == ["ios"]
    assert (await server.on(simulator).error("screenshot"))["code"] == "TOOLCHAIN_MISSING"


async def test_a_shut_down_simulator_says_to_boot_it_and_then_works(server, sandbox):
    off = server.on(sandbox.add_simulator(booted=False))
    assert "device_boot" in (await off.error("tap_on", x=1, y=1))["remediation"]
    assert not (await off.ok("device_boot"))["alreadyBooted"]
    await off.ok("app_launch", bundleId=APP)
    assert (await off.ok("device_boot"))["alreadyBooted"]
    assert off.device.foreground == APP


@pytest.mark.parametrize("call", [("inspect_screen", {}), ("app_launch", {"bundleId": APP})])
async def test_a_simulator_shut_down_in_use_is_dropped_and_not_booted_again(either, call):
    await either.ok("inspect_screen")
    either.device.shut_down()
    error = await either.error(call[0], **call[1])
    assert (error["code"], "device_boot" in error["remediation"]) == ("DEVICE_UNAVAILABLE", True)
    await eventually(lambda: not either.server.services.directory.in_use)
    assert either.device.state == "Shutdown"


async def test_an_unsigned_app_for_a_phone_names_the_remedy(server, sandbox, tmp_path):
    phone = server.on(sandbox.add_iphone())
    app = make_app(tmp_path / "Raw.app", "dev.podium.raw", device=True, signed=False)
    assert "Signing" in (await phone.error("app_install", path=str(app)))["remediation"]
    assert "dev.podium.raw" not in phone.device.packages


async def test_bad_apps_and_ids_reach_no_program(idb, sandbox, tmp_path):
    for bundle_id in ("--help", "a b.c", "a.b;rm"):
        assert (await idb.error("app_launch", bundleId=bundle_id))["code"] == "INVALID_ARGUMENT"
    assert (await idb.error("app_install", path=str(tmp_path)))["code"] == "INVALID_ARGUMENT"
    assert {run.argv[2] for run in sandbox.runs("xcrun")} == {"list"}


@pytest.mark.parametrize("programs", [{"xcrun"}])
async def test_xcode_alone_takes_screenshots_and_says_what_gestures_need(server, simulator):
    bare = server.on(simulator)
    assert (await bare.ok("screenshot"))["tapSpace"] == {"width": 402, "height": 874}
    error = await bare.error("tap_on", text="Count")
    assert (error["code"], "idb-companion" in error["remediation"]) == ("TOOLCHAIN_MISSING", True)
    health = await server.ok("podium_health")
    missing = {name for name, found in health["toolchain"].items() if not found}
    assert {"idb", "wda", "iproxy", "mobilecli", "maestro"} <= missing == set(health["fixes"])
    assert "libimobiledevice" in health["fixes"]["idevicesyslog"]


async def test_the_doctor_names_the_best_backend(serve):
    assert (await (await serve()).ok("podium_health"))["gestureBackend"] == "idb (native)"
    forced = await serve(PODIUM_DISABLE_NATIVE="0")
    assert (await forced.ok("podium_health"))["gestureBackend"] == "none"


@pytest.mark.parametrize("suffix", ["", "/", "/session/LONG-GONE"])
async def test_the_one_url_serves_the_one_phone(serve, sandbox, suffix):
    phone = sandbox.add_iphone()
    phone.show("home")
    server = await serve(PODIUM_WDA_URL=phone.start_wda() + suffix)
    await server.on(phone).ok("tap_on", text="Count")
    typo = "00008140-0000000000000000"
    assert (await server.error("tap_on", udid=typo, x=1, y=1))["code"] == "DEVICE_NOT_FOUND"
    assert (phone.app.count, len(phone.journal.touches), sandbox.runs("xcodebuild")) == (1, 1, [])


async def test_the_one_url_is_not_guessed_between_two_phones(serve, sandbox):
    first, second = sandbox.add_iphone(), sandbox.add_iphone()
    server = await serve(PODIUM_WDA_URL=first.start_wda())
    assert "PODIUM_WDA_URLS" in (await server.on(second).error("tap_on", x=1, y=1))["remediation"]
    assert first.journal.touches == []


@pytest.mark.parametrize("programs", [set()])
async def test_named_agents_need_no_xcode(serve, sandbox, simulator):
    phone, other = sandbox.add_iphone(), sandbox.add_iphone()
    server = await serve(
        PODIUM_WDA_URLS=f"{simulator.id}={simulator.start_wda()}", PODIUM_WDA_URL=phone.start_wda()
    )
    assert ids(await server.ok("device_list")) == [simulator.id, "wda-url"]
    for device in (simulator, phone):
        await server.on(device).ok("app_launch", bundleId=APP)
        device.show("home")
        await server.on(device).ok("tap_on", text="Count")
    assert phone.id in (await server.on(other).error("tap_on", x=1, y=1))["message"]
    assert (simulator.app.count, len(phone.journal.touches)) == (1, 1)


@pytest.mark.parametrize(
    "urls",
    ["http://127.0.0.1:1", "A=ftp://x", "A=http://localhost:1,B=http://127.0.0.1:1/session/x"],
)
def test_a_wrong_list_of_agents_is_refused(urls):
    with pytest.raises(PodiumError, match="PODIUM_WDA_URLS"):
        Settings.load({"PODIUM_WDA_URLS": urls})


async def test_setup_signs_with_the_only_team_and_builds_once(with_wda, sandbox):
    phone = (await with_wda()).on(sandbox.add_iphone())
    for _ in range(2):
        done = await phone.ok("driver_setup")
    assert (done["ready"], done["team"], done["manualSteps"]) == (True, "TEAM000001", [])
    assert len(sandbox.runs("xcodebuild", "build-for-testing")) == 1
    await phone.ok("driver_setup", force=True)
    assert len(sandbox.runs("xcodebuild", "build-for-testing")) == 2


async def test_setup_asks_which_of_several_teams_and_remembers(with_wda, sandbox):
    sandbox.toolchain.identities.append(Identity(team="TEAM000002"))
    device = sandbox.add_iphone()
    phone = (await with_wda()).on(device)
    assert "TEAM000001, TEAM000002" in (await phone.error("driver_setup"))["message"]
    await phone.ok("driver_setup", team="TEAM000002")
    await (await with_wda()).on(device).ok("screen_size")
    (build,) = sandbox.runs("xcodebuild", "build-for-testing")
    assert "DEVELOPMENT_TEAM=TEAM000002" in build.argv


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("automation_disabled", "Enable UI Automation"),
        ("unregistered", "Register the phone"),
        ("untrusted_certificate", "trust the certificate"),
    ],
)
async def test_setup_names_the_manual_step_that_is_missing(with_wda, sandbox, fault, advice):
    phone = (await with_wda()).on(sandbox.add_iphone())
    setattr(phone.device.faults, fault, True)
    assert advice in (await phone.error("driver_setup"))["remediation"]
    setattr(phone.device.faults, fault, False)
    assert (await phone.ok("driver_setup"))["ready"]


async def test_setup_that_outlasts_its_call_lists_the_steps_meanwhile(with_wda, sandbox):
    phone = (await with_wda()).on(sandbox.add_iphone())
    sandbox.toolchain.hanging.add("xcodebuild build-for-testing")
    await phone.ok("app_list")  # finding the device is no part of the wait below
    waiting, _ = await phone.call("driver_setup", team="TEAM000001", timeoutMs=1000)
    assert (waiting["status"], len(waiting["manualSteps"])) == ("needs_retry", 4)
    sandbox.toolchain.hanging.clear()
    await phone.ok("driver_setup")
    assert len(sandbox.runs("xcodebuild", "build-for-testing")) == 1


def test_setup_costs_few_tokens():
    (entry,) = (e for e in listing(Settings.load({})) if e["name"] == "driver_setup")
    assert len(TOOLS["driver_setup"].description + str(entry["inputSchema"])) < 680


@pytest.mark.parametrize("tool", ["simctl", "devicectl"])
async def test_a_failed_listing_gives_the_one_url_to_nobody(serve, sandbox, simulator, tool):
    phone = sandbox.add_iphone()
    server = await serve(PODIUM_WDA_URL=phone.start_wda())
    sandbox.toolchain.failing |= {tool, "devicectl"}
    udid = simulator.id if tool == "simctl" else "00008140-0000000000000000"
    await server.error("tap_on", udid=udid, x=5, y=400)
    sandbox.toolchain.failing.clear()
    await server.on(simulator).ok("tap_on", text="Count")
    assert (simulator.app.count, phone.journal.touches) == (1, [])


@pytest.mark.parametrize("programs", [set()])
async def test_without_xcode_the_one_url_has_an_id_until_its_phone_is_named(serve, sandbox):
    phone = sandbox.add_iphone()
    phone.show("home")
    server = await serve(PODIUM_WDA_URL=phone.start_wda())
    await server.error("tap_on", udid="DEADBEEF-0000-0000-0000-000000000000", x=5, y=400)
    (listed,) = ids(await server.ok("device_list"))
    for udid in (listed, phone.id, listed):
        await server.ok("tap_on", udid=udid, text="Count")
    assert (phone.app.count, len(phone.journal.touches)) == (3, 3)
    assert ids(await server.ok("device_list")) == [phone.id]
    assert [device.id for device in server.services.directory.in_use] == [phone.id]


async def test_a_team_that_does_not_build_is_not_remembered(with_wda, sandbox):
    device = sandbox.add_iphone()
    phone = (await with_wda()).on(device)
    await phone.error("driver_setup", team="ZZZZZZZZZZ")
    assert (await phone.ok("driver_setup"))["team"] == "TEAM000001"


async def test_a_simulators_build_on_a_phone_names_the_remedy(server, sandbox, tmp_path):
    app = make_app(tmp_path / "Sim.app", "dev.podium.sim")
    error = await server.on(sandbox.add_iphone()).error("app_install", path=str(app))
    assert "iphoneos" in error["remediation"]


async def test_setup_fetches_only_when_asked_and_then_once(serve, sandbox, simulator, tmp_path):
    mirror = sandbox.wda_project.parent
    only_the_mirror = {
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{mirror.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": REPOSITORY,
    }
    device = (await serve(**only_the_mirror)).on(simulator)
    assert "could not be fetched" in (await device.error("driver_setup", fetch=True))["message"]
    git = [needs.program("git"), "-C", mirror, "-c", "user.name=t", "-c", "user.email=t@t.invalid"]
    for command in ("init -q", "add .", "commit -qm start", f"tag {RELEASE}"):
        subprocess.run([*git, *command.split()], check=True, env=sandbox.env)  # noqa: ASYNC221
    assert "fetch true" in (await device.error("driver_setup"))["remediation"]
    assert list((tmp_path / "state/wda-source").iterdir()) == []

    await asyncio.gather(*(device.ok("driver_setup", fetch=True) for _ in range(2)))
    mirror.rename(mirror.with_name("gone"))
    await device.ok("driver_setup", fetch=True)
    (fetched,) = (tmp_path / "state/wda-source").iterdir()
    assert str(fetched / "WebDriverAgent.xcodeproj") in sandbox.runs("xcodebuild")[-1].argv
    assert len(sandbox.runs("xcodebuild", "build-for-testing")) == 1


async def test_setup_fetches_nothing_over_the_users_own_checkout(wda):
    assert "PODIUM_WDA_PROJECT" in (await wda.error("driver_setup", fetch=True))["message"]


async def test_xcodes_output_is_logged_for_debugging(wda, caplog):
    with caplog.at_level("DEBUG", "podium_actors.bridges.wda_build"):
        await wda.ok("driver_setup")
    assert "TEST BUILD SUCCEEDED" in caplog.text
