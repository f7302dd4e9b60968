"""Narrowing the devices: by `device_list`'s filter, and by a project's platform and kind."""

import json

import pytest

from podium_actors import PodiumError
from podium_actors.frontends.desk import Desk
from podium_actors.sandbox import Identity, Sandbox


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1, iphones=1) as running:
        running.add_android(emulator=True)
        running.add_simulator(booted=False)
        yield running


@pytest.fixture
def configured(serve, tmp_path):
    def start(config, **settings):
        (tmp_path / "config.json").write_text(json.dumps(config))
        return serve(DEVICETOOLS_PROJECT=str(tmp_path), **settings)

    return start


async def test_a_filter_keeps_the_devices_that_have_all_its_words(server, sandbox):
    async def listed(words):
        found = await server.ok("device_list", filter=words)
        return {one["udid"] for one in (*found["ios"], *found["android"]["devices"])}

    on, off = sandbox.simulators
    assert await listed("android") == {phone.id for phone in sandbox.android}
    assert await listed("IOS booted") == {on.id}
    assert await listed(f"shutdown {off.device.model.os_version}") == {off.id}
    assert await listed("ios 9.9") == set()


async def test_a_projects_platform_and_kind_pick_among_several(configured, sandbox):
    async def picked(platform, kind):
        server = await configured({"platform": platform, "device": {"kind": kind}})
        return await Desk(server.services).usual_device()

    assert await picked("android", "device") == sandbox.android[0].id
    assert await picked("", "emulator") == sandbox.android[1].id
    assert await picked("ios", "simulator") == sandbox.simulators[0].id
    assert await picked("ios", "device") == sandbox.iphones[0].id
    with pytest.raises(PodiumError, match="2 devices are ready"):
        await picked("ios", "auto")
    with pytest.raises(PodiumError, match="No device fits"):
        await picked("ios", "emulator")


async def test_a_projects_team_signs_the_driver(configured, sandbox):
    sandbox.toolchain.identities.append(Identity(team="TEAM000002"))
    checkout = {"PODIUM_WDA_PROJECT": str(sandbox.wda_project)}
    phone = (await configured({"wda": {"team_id": "Ada"}}, **checkout)).on(sandbox.iphones[0])
    assert "wda.team_id" in (await phone.error("driver_setup"))["message"]
    server = await configured({"wda": {"team_id": "TEAM000002"}}, **checkout)
    await server.on(sandbox.iphones[0]).ok("driver_setup")
    (build,) = sandbox.runs("xcodebuild", "build-for-testing")
    assert "DEVELOPMENT_TEAM=TEAM000002" in build.argv


async def test_an_iphone_with_only_idb_gives_a_screenshot(server, sandbox):
    phone = server.on(sandbox.iphones[0])
    shot = await phone.ok("screenshot")
    assert tuple(shot["tapSpace"].values()) == phone.device.size
