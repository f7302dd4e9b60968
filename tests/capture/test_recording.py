"""What our tools do to a phone becomes a flow that does the same again."""

import json
from pathlib import Path

import pytest

from podium_actors.sandbox import Sandbox
from tests.capture.conftest import commands, everything_in, start, stop, timeline
from tests.harness import APP, environment, eventually, in_process, over_stdio

SECRET = "s3cret pass-9"


async def replayed(phone, compiled, **env):
    """What the replay touched."""
    before = len(phone.hits)
    await phone.ok("run_flow", files=[compiled["yamlPath"]], env=env)
    return phone.hits[before:]


@pytest.mark.parametrize("platform", ["android", "simulators"])
async def test_a_login_replays_without_its_password_on_any_disk(platform, tmp_path, output):
    with Sandbox(**{"android": 0, platform: 1}) as sandbox:
        device = getattr(sandbox, platform)[0]
        async with in_process(environment(sandbox.env, tmp_path / "state")) as server:
            phone = server.on(device)
            session = await start(phone)
            await phone.ok("app_launch", bundleId=APP)
            await phone.ok("input_text", id="email", text="ann@example.com")
            await phone.ok("input_text", id="password", text=SECRET)
            await phone.ok("tap_on", text="Sign in")
            await phone.ok("assert_visible", id="sign_in")
            compiled, touched = await stop(server, session, outputPath=str(output)), phone.hits
            assert commands(compiled) == [
                "launchApp",
                {"tapOn": {"id": "email"}},
                {"inputText": "ann@example.com"},
                {"tapOn": {"id": "password"}},
                {"inputText": "${SECURE_INPUT}"},
                {"tapOn": {"id": "sign_in"}},
                {"assertVisible": {"id": "sign_in"}},
            ]
            assert compiled["needsEnv"] == ["SECURE_INPUT"]
            assert b"s3cret" not in everything_in(tmp_path) + json.dumps(compiled).encode()
            assert await replayed(phone, compiled, SECURE_INPUT="other") == touched
            assert device.app.fields["password"] == "other"


async def test_text_points_and_directions_survive(android, server):
    """Upstream loses each of these."""
    text, (x, y) = 'a: "b" #c\n${1+1} ü', android.device.bounds("count").centre
    session = await start(android)
    await android.ok("tap_on", x=x, y=y)
    await android.ok("tap_on", id="search")
    await android.ok("input_text", text=text, readBack=False)
    await android.ok("press_key", key="hide")
    await android.ok("swipe", direction="left")
    typed, compiled = android.device.app.fields["search"], await stop(server, session)
    assert commands(compiled)[1] == {"tapOn": {"point": f"{round(x)},{round(y)}"}}
    start_x, end_x = (
        int(commands(compiled)[-1]["swipe"][k].split(",")[0]) for k in ("start", "end")
    )
    assert start_x > end_x
    assert "# WARNING: a point" in compiled["yaml"]
    assert "label:" not in compiled["yaml"]
    android.device.set_field("search", "")
    await android.ok("run_flow", yaml=compiled["yaml"].replace("- launchApp\n", ""))
    assert (android.device.app.count, android.device.app.fields["search"]) == (2, typed)


async def test_batches_intents_and_searches_are_recorded_by_element(android, server):
    session = await start(android)
    await android.ok("run_intent", steps=[{"action": "tap", "target": "Long list"}])
    steps = [
        {"action": "tap", "target": "Delete @beside Item 2"},
        {"action": "tap", "text": "Item 30", "scroll": True},
    ]
    await android.ok("run_steps", steps=steps)
    await android.error("tap_on", text="Nothing", timeoutMs=50)
    await android.ok("press_key", key="back")
    compiled = await stop(server, session)
    assert commands(compiled)[1:] == [
        {"tapOn": {"id": "open_list"}},
        {"tapOn": {"id": "delete", "index": 1}},
        {"scrollUntilVisible": {"element": "Item 30", "direction": "DOWN"}},
        {"tapOn": "Item 30"},
        {"pressKey": "Back"},
    ]


async def test_a_flow_file_is_included_and_any_other_is_written_out(
    android, server, tmp_path, output
):
    flow = tmp_path / "count.yaml"
    flow.write_text(f"appId: {APP}\n---\n- tapOn: Count\n- tapOn: Count\n")
    session = await start(android)
    await android.ok("run_flow", files=[str(flow)])
    inline = f"appId: {APP}\n---\n- tapOn: Search\n- inputText: ${{WHAT}}\n"
    await android.ok("run_flow", yaml=inline, env={"WHAT": "given-aside"})
    compiled = await stop(server, session, outputPath=str(output), conditions=["it is\n- counted"])
    assert commands(compiled)[1:] == [
        {"runFlow": "../count.yaml"},
        {"tapOn": {"id": "search"}},
        {"inputText": "${WHAT}"},
    ]
    assert compiled["yaml"].endswith("# TODO: it is - counted\n")
    assert [run["succeeded"] for run in compiled["flowExecutions"]] == [True, True]
    entries = json.loads(Path(compiled["timelinePath"]).read_text())["entries"]
    assert {entry["type"] for entry in entries} == {"lifecycle", "flow", "interaction"}


async def test_a_token_in_a_link_or_a_plain_field_is_a_variable(android, server, tmp_path):
    session = await start(android)
    await android.ok("input_text", id="search", text="ghp_" + "a1" * 18)
    await android.ok("open_url", url="https://example.com/in?access_token=abc123456")
    assert commands(await stop(server, session))[-2:] == [
        {"inputText": "${SECURE_INPUT}"},
        {"openLink": "${SECURE_INPUT_2}"},
    ]
    kept = everything_in(tmp_path)
    assert b"ghp_" not in kept
    assert b"abc123456" not in kept


async def test_a_killed_server_leaves_a_journal_that_compiles(env, sandbox, serve, tmp_path):
    sandbox.android[0].show("home")
    async with over_stdio(env) as doomed:
        phone = doomed.on(sandbox.android[0])
        session = await start(phone)
        await phone.ok("tap_on", text="Count")
        journal = tmp_path / "state" / "captures" / f"{session}.jsonl"
        await eventually(lambda: b'"tap"' in journal.read_bytes())
        server = await serve()
        refusal = await server.error("capture_session", action="stop", sessionId=session)
        assert "Another server" in refusal["message"]
        doomed.process.kill()
    with journal.open("ab") as file:
        file.write(b'{"type":"interac')
    listed = (await server.ok("capture_session", action="list"))["sessions"]
    assert [(row["sessionId"], row["state"]) for row in listed] == [(session, "interrupted")]
    for _ in range(2):
        compiled = await stop(server, session)
        assert commands(compiled) == ["launchApp", {"tapOn": {"id": "count"}}]
        assert any("server ended" in warning for warning in compiled["warnings"])
    assert (await timeline(server, session))["state"] == "done"
    journal.write_text('{"version": 2}\n')
    assert (
        "version 2"
        in (await server.error("capture_session", action="stop", sessionId=session))["message"]
    )


async def test_sessions_are_shown_aborted_and_deleted(android, server, tmp_path):
    session = await start(android)
    twice = await android.error("capture_session", action="start", bundleId=APP, traffic="none")
    assert session in twice["message"]
    assert [row["sessionId"] for row in (await server.ok("server_status"))["sessions"]] == [session]
    kept = await server.ok("server_cleanup", action="journals", olderThanHours=0)
    assert kept["journals"]["artifactsRemoved"] == 0
    await android.ok("tap_on", text="Count")
    assert (await server.ok("server_cleanup", action="sessions"))["aborted"] == [session]
    await android.ok("tap_on", text="Count")
    assert "sessions" not in await server.ok("server_status")
    assert (await timeline(server, session))["state"] == "aborted"
    compiled = await stop(server, session)
    assert len(commands(compiled)) == 2
    for dry in (True, False):
        done = await server.ok("server_cleanup", action="journals", olderThanHours=0, dryRun=dry)
        assert done["journals"]["bytesFreed"] > 0
        assert Path(compiled["yamlPath"]).exists() is dry
    assert not list((tmp_path / "state" / "captures").iterdir())


async def test_a_segment_moves_with_its_project(android, server, tmp_path):
    first, moved = tmp_path / "first", tmp_path / "moved"
    await server.ok("project", action="init", project=str(first))
    session, naming = await start(android), {"action": "segment", "project": str(first)}
    await stop(server, session)
    outside = await server.ok("flow_store", name="a", sessionId=session, **naming)
    assert "outside the project" in outside["next"][0]
    await stop(server, session, outputPath=str(first / "recorded" / "A.YAML"))
    assert "next" not in await server.ok("flow_store", name="a", sessionId=session, **naming)
    first.rename(moved)
    assert str(tmp_path) not in (moved / "segments" / "registry.json").read_text()
    [segment] = (await server.ok("flow_store", project=str(moved)))["segments"]
    assert segment["yamlPath"] == str(moved / "recorded" / "A.YAML")


async def test_a_segment_is_known_again(android, server, tmp_path):
    project = str(tmp_path / "project")
    await server.ok("project", action="init", project=project)

    async def record(label):
        session = await start(android)
        await android.ok("tap_on", text=label)
        return session, await stop(server, session, project=project)

    session, first = await record("Count")
    for replaced in (None, True):
        saved = await server.ok(
            "flow_store", action="segment", name="count", sessionId=session, project=project
        )
        assert saved.get("replaced") is replaced
    (entry,) = json.loads(Path(saved["path"]).read_text())
    assert (entry["fingerprint"], entry["sequencePreview"]) == (
        first["segmentFingerprint"],
        "tap|count|",
    )
    assert [each["name"] for each in (await record("Count"))[1]["matchedSegments"]] == ["count"]
    assert (await record("Toast"))[1]["matchedSegments"] == []
    assert (await server.ok("flow_store", project=project))["segments"][0]["name"] == "count"


async def test_bad_arguments_lose_nothing(android, server, output):
    session = await start(android)
    output.parent.mkdir()
    output.write_text("appId: mine\n")
    for wrong, cause in [
        ({"outputPath": str(output)}, "left alone"),
        ({"outputPath": "flow.txt"}, ".yaml"),
        ({"mockingConfig": {"mode": "include"}}, "needs routes"),
        ({"traffic": "page"}, "does not go with"),
        ({"sessionId": "../../etc"}, "no session"),
    ]:
        arguments = {"action": "stop", "sessionId": session, **wrong}
        assert cause in (await server.error("capture_session", **arguments))["message"]
    assert output.read_text() == "appId: mine\n"
    assert (await timeline(server, session))["state"] == "recording"


async def test_a_source_that_cannot_start_leaves_no_session(android, server):
    error = await android.error("capture_session", action="start", bundleId=APP)
    assert "mitmproxy" in error["remediation"]
    assert (await server.ok("capture_session", action="list"))["sessions"] == []
