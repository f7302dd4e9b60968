import asyncio
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nats
import pytest

from podium_actors.bridges.resident import free_ports
from podium_actors.formats.stubs.writing import stubs_of
from podium_actors.sandbox import make_apk, make_app
from tests.automation.runs.conftest import COUNT, hits, trace_of, write_flows
from tests.har import to_har
from tests.harness import APP, eventually
from tests.lab.rig import hurried, listed
from tests.network.rig import SHOP, write_stubs
from tests.network.test_stubs import exchange
from tests.over_http.client import served
from tests.over_http.test_watching import frame_of, labels

HEADER = f"appId: {APP}\n---\n"
SLOW = [COUNT, {"action": "waitMs", "ms": 20_000}, COUNT]


async def test_the_labs_devices_are_listed_beside_our_own_and_tapped(agent, lab, sandbox):
    udid, phone = lab.phone("lab1", 1)
    devices = await listed(agent)
    assert {sandbox.android[0].id, udid, lab.phone("lab2", 1)[0]} <= devices.keys()
    assert (devices[udid]["host"], devices[udid]["labels"]) == ("lab1", ["east"])
    await agent.ok("tap_on", udid=udid, text="Count")
    assert (hits(phone), hits(lab.phone("lab1")[1]), hits(sandbox.android[0])) == (
        ["count"],
        [],
        [],
    )
    assert (await agent.ok("app_state", udid=udid, bundleId=APP))["udid"] == udid
    error = await agent.error("tap_on", udid=udid, text="Cuont", timeoutMs=300)
    assert (error["code"], error["candidates"][0]["label"]) == ("NOT_FOUND", "Count")
    for unknown in ("lab1/none", "lab9/none"):
        assert (await agent.error("screen_size", udid=unknown))["code"] == "DEVICE_NOT_FOUND"


async def test_the_dashboard_shows_a_labs_screen(agent, lab):
    async with served(agent) as web:
        frame = await frame_of(web, lab.phone("lab2")[0])

        async def shows_both_hosts():
            _, wall = await web.send("/api/wall", {"have": {}})
            return all(lab.phone(host, 1)[0] in str(wall["devices"]) for host in lab.sandboxes)

        await eventually(shows_both_hosts, 30)
    assert frame["picture"].startswith("data:image/")
    assert "Count" in labels(frame)


async def test_a_session_is_found_by_its_id_and_compiled_here(agent, lab, tmp_path):
    udid, _ = lab.phone("lab1")
    start = {"action": "start", "udid": udid, "bundleId": APP, "traffic": "none"}
    session = (await agent.ok("capture_session", **start))["sessionId"]
    assert session.startswith("lab1/")
    await agent.ok("tap_on", udid=udid, text="Count")
    done = await agent.ok("capture_session", action="stop", sessionId=session, outputPath="a.yaml")
    assert "tapOn" in (tmp_path / "a.yaml").read_text()
    assert Path(done["timelinePath"]).parent.parent == tmp_path
    assert Path(done["timelinePath"]).exists()
    await agent.ok("project", action="init", project="p")
    (tmp_path / "p/segments").mkdir(exist_ok=True)
    known = {"name": "count", "fingerprint": done["segmentFingerprint"], "yamlPath": "c.yaml"}
    (tmp_path / "p/segments/registry.json").write_text(json.dumps([known]))
    again = await agent.ok("capture_session", action="stop", sessionId=session, project="p")
    assert again["matchedSegments"] == [known | {"yamlPath": str(tmp_path / "p/c.yaml")}]


async def test_stubs_go_along_as_a_har_file_or_by_their_mappings(agent, lab, tmp_path):
    udid, phone = lab.phone("lab1")
    [port] = free_ports(1)
    phone.install_shop(f"http://127.0.0.1:{port}")
    recorded = [
        exchange("/api/login", {"token": "t"}, {"user": "ann"}),
        exchange("/api/items", {"items": [{"name": "Limes"}]}),
    ]
    (tmp_path / "a.har").write_text(json.dumps(to_har(recorded)))
    write_stubs(stubs_of(recorded), tmp_path / "root")
    flow = f"appId: {SHOP}\n---\n- launchApp\n- tapOn: Sign in\n- assertVisible: Limes\n"
    for stubs in ("a.har", "root/mappings"):
        run = await agent.ok("run_flow", udid=udid, yaml=flow, stubsDir=stubs, stubServerPort=port)
        assert run["replay"]["served"] == 2


async def test_what_a_lab_cannot_do_is_refused_as_such(agent, lab, tmp_path):
    udid, phone = lab.phone("lab1")
    (tmp_path / "gradlew").touch()
    har = {"action": "start", "bundleId": APP, "traffic": "har", "harPath": "later.har"}
    await agent.ok("project", action="init", project="p")
    for tool, arguments in (
        ("run_flow", {"udid": udid, "yaml": HEADER + "- tapOn: Count\n- assertWithAI: fine\n"}),
        ("app_build", {"action": "test", "udids": [udid], "projectPath": str(tmp_path)}),
        ("capture_session", {"udid": udid, **har}),
        ("flow_store", {"action": "segment", "name": "a", "sessionId": "lab1/0", "project": "p"}),
    ):
        error = await agent.error(tool, **arguments)
        assert (error["code"], "lab's host" in error["message"]) == ("UNSUPPORTED", True), error
    assert hits(phone) == []
    dry = await agent.ok("run_flow", udid=udid, yaml=HEADER + "- assertWithAI: a\n", dryRun=True)
    assert dry["flows"][0]["native"] is False


async def test_steps_take_and_bring_files(agent, lab, tmp_path):
    udid, phone = lab.phone("lab1")
    (apk := tmp_path / "step.apk").write_bytes(make_apk("com.example.step"))
    steps = [{"action": "install", "path": str(apk)}, {"action": "screenshot", "saveTo": "s.png"}]
    await agent.ok("run_steps", udid=udid, steps=steps)
    assert ("com.example.step" in phone.packages, (tmp_path / "s.png").exists()) == (True, True)


async def test_two_agents_take_turns(agent, serve, lab):
    (udid, phone), other = lab.phone("lab1"), await serve(PODIUM_NATS_URL=lab.url)
    batch = [COUNT, {"action": "waitMs", "ms": 300}, COUNT, COUNT]
    first = asyncio.create_task(agent.ok("run_steps", udid=udid, steps=batch))
    await eventually(lambda: hits(phone))
    await asyncio.gather(first, other.ok("tap_on", udid=udid, x=5, y=300))
    assert [hit == "count" for hit in hits(phone)] == [True, True, True, False]


async def test_a_deadline_progress_and_cancelling_cross_the_hop(agent, lab):
    udid, phone = lab.phone("lab1")
    task = (await agent.ok("run_steps", udid=udid, steps=SLOW, background=True))["taskId"]
    assert task.startswith("lab1/task-")

    async def is_waiting():
        return (await agent.ok("task_status", taskId=task))["lineCount"] >= 2

    await eventually(is_waiting, 30)
    error = await (await hurried(agent, 1.5, "tap_on", udid=udid, text="Count"))()
    assert (error["code"], "run_steps" in error["message"]) == ("BUSY", True)
    assert (await agent.ok("server_status", udid=udid))["calls"][0]["tool"] == "run_steps"
    await agent.ok("server_cleanup", action="cancel", taskId=task)
    await agent.ok("press_key", udid=udid, key="enter")
    assert hits(phone) == ["count"]


async def test_a_cursor_leads_back_to_its_host(agent, lab):
    udid, _ = lab.phone("lab1")
    flow = HEADER + "- evalScript: ${1}\n" * 300
    first = await agent.ok("run_flow", udid=udid, yaml=flow)
    assert first["nextCursor"].startswith("lab1/")
    rest = await agent.ok("run_flow", cursor=first["nextCursor"])
    last = await agent.ok("run_flow", cursor=rest["nextCursor"])
    assert len(rest["steps"]) + len(last["steps"]) == first["total"] == 300


async def test_pictures_and_recordings_arrive_where_they_were_asked_for(agent, lab, tmp_path):
    udid, _ = lab.phone("lab1")
    usual = await agent.answer("screenshot", udid=udid, inline=True)
    assert Path(usual.payload["path"]).parent == tmp_path / "state" / "artifacts"
    assert Path(usual.payload["path"]).stat().st_size == usual.payload["byteSize"]
    assert usual.picture.width
    named = await agent.ok("screenshot", udid=udid, saveTo="画面/a b.png")
    assert named["path"] == str(tmp_path / "画面" / "a b.png")
    assert (await agent.ok("screen_audit", udid=udid, baseline=named["path"]))["matches"]
    await agent.ok("record_start", udid=udid, saveTo="clip.mp4")
    await agent.ok("tap_on", udid=udid, text="Count")
    clip = await agent.ok("record_stop", udid=udid)
    assert clip["path"] == str(tmp_path / "clip.mp4")
    assert (tmp_path / "clip.mp4").stat().st_size == clip["sizeBytes"]


async def test_an_app_is_uploaded_once(agent, lab, tmp_path):
    (apk := tmp_path / "shop.apk").write_bytes(make_apk("com.example.shop"))
    with zipfile.ZipFile(apk, "a") as archive:
        archive.writestr("padding", os.urandom(2 * 2**20))  # more than a message holds
    client, sizes = await nats.connect(lab.url), []

    async def count(message):
        sizes.append(len(message.data))

    await client.subscribe("$O.podium-files.C.>", cb=count)
    await client.flush()
    phones = [lab.phone("lab1"), lab.phone("lab1", 1), lab.phone("lab2")]
    await asyncio.gather(*(agent.ok("app_install", udid=u, path="shop.apk") for u, _ in phones))
    again = await agent.ok("app_install", udid=phones[0][0], path=str(apk))
    await client.drain()
    assert (sum(sizes), again["path"]) == (apk.stat().st_size, str(apk))
    assert all("com.example.shop" in phone.packages for _, phone in phones)


async def test_a_simulator_gets_a_bundle_and_a_phone_a_build(serve, env, lab, tmp_path):
    agent = await serve(PODIUM_NATS_URL=lab.url, PATH=os.pathsep.join((env["PATH"], os.defpath)))
    udid, simulator = lab.phone("lab2", 1)
    make_app(tmp_path / "Shop.app", "com.example.bundle")
    await agent.ok("app_install", udid=udid, path=str(tmp_path / "Shop.app"))
    assert "com.example.bundle" in simulator.packages
    (apks := tmp_path / "p/app/build/outputs/apk/debug").mkdir(parents=True)
    (apks / "app-debug.apk").write_bytes(make_apk("com.example.built"))
    (tmp_path / "p/gradlew").write_text("echo '> Task :app:assembleDebug'\n")
    udid, phone = lab.phone("lab2")
    build = {"projectPath": str(tmp_path / "p"), "bundleId": "com.example.built"}
    await agent.ok("app_build", udids=[udid], launch=True, **build)
    assert phone.foreground == "com.example.built"


async def test_a_flow_takes_its_includes_along_and_brings_its_evidence(agent, lab, tmp_path):
    udid, phone = lab.phone("lab1")
    (tmp_path / "suite").mkdir()
    (tmp_path / "tap.yaml").write_text(HEADER + "- tapOn: Count\n", encoding="utf-16")
    (flow := tmp_path / "suite" / "main.yaml").write_text(
        HEADER + "- runFlow: ../tap.yaml\n- takeScreenshot: shots/one\n- assertTrue: ${false}\n"
    )
    result, failed = await agent.call("run_flow", udid=udid, dir="suite", junit="out.xml")
    assert (failed, hits(phone)) == (True, ["count"])
    assert f"at {flow.name}:5" in result["error"]["message"]
    assert Path(result["screenshot"]).is_relative_to(tmp_path)
    assert Path(result["screenshot"]).exists()
    assert (tmp_path / "shots" / "one.png").exists()
    assert trace_of(result)["tracks"][0]["udid"] == udid
    assert str(lab.folder) not in (tmp_path / "out.xml").read_text() + str(result)


async def test_saved_flows_and_variables_are_the_callers(agent, serve, lab, tmp_path):
    udid, phone = lab.phone("lab1")
    steps = [{"open": "demo://form"}, {"action": "type", "id": "name", "text": "{{ pin }}"}]
    write_flows(tmp_path / "p" / "flows", fill={"steps": steps})
    error = await agent.error("run_flow", udid=udid, name="fill", project="p")
    assert "No value was given for pin" in error["message"]
    knowing = await serve(PODIUM_NATS_URL=lab.url, PODIUM_VAR_PIN="481516")
    await knowing.ok(
        "flow_store", action="mark", name="here", udid=udid, project="p", steps=[COUNT]
    )
    assert (await knowing.ok("flow_store", project="p"))["waypoints"] == ["here"]
    assert "481516" not in str(await knowing.ok("run_flow", udid=udid, name="fill", project="p"))
    assert phone.app.fields["name"] == "481516"


@pytest.mark.parametrize("command", ["takeScreenshot: {}/x", "runFlow: {}/own.yaml"])
@pytest.mark.parametrize("start", ["", "../" * 40])
async def test_a_flow_cannot_name_a_path_on_the_worker(agent, lab, command, start):
    udid, phone = lab.phone("lab1")
    (theirs := lab.folder / "lab1" / "artifacts").mkdir(exist_ok=True)
    (theirs / "own.yaml").write_text(HEADER + "- tapOn: Count\n")
    flow = f"{HEADER}- {command.format(start + str(theirs))}\n"
    error = await agent.error("run_flow", udid=udid, yaml=flow)
    assert ("relative paths" in error["remediation"], hits(phone)) == (True, [])
    assert not (theirs / "x.png").exists()


def test_without_the_setting_nothing_of_the_lab_is_imported(env):
    script = """import asyncio, sys
from podium_actors.app import running
from podium_actors.settings import Settings
from podium_actors.tools.dispatch import Call, dispatch
async def main():
    async with running(Settings.load()) as services:
        assert not (await dispatch(Call("device_list", {}), services)).is_error
asyncio.run(main())
print([name for name in sys.modules if "nats" in name or ".lab" in name])"""
    ran = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True)
    assert ran.stdout.strip() == b"[]"
