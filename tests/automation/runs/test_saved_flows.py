import json
import re
from pathlib import Path

import pytest

from tests.automation.runs.conftest import COUNT, write_flows
from tests.harness import APP

LOG_IN = [
    {"expect": "id:email"},
    {"tap": "kind:EditText", "index": 0},
    {"type": "{{ email }}"},
    {"action": "type", "id": "password", "text": "{{password}}"},
    {"key": "hide"},
    {"tap": "id:sign_in", "snapshot": True},
    {"wait": "Welcome"},
]
YAML = f"appId: {APP}\n---\n- tapOn:\n    id: search\n- inputText: ${{WORD}}-${{END}}\n"


def everything_kept(tmp_path):
    return "".join(path.read_text("utf-8") for path in tmp_path.glob("state/runs/*/*.json"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_device_devtools_project_runs_as_it_is(serve, sandbox, project, tmp_path, encoding):
    phone = sandbox.android[0]
    config = {
        "platform": "android",
        "device": {"udid": "", "serial": phone.id, "kind": "auto"},
        "app": {"bundle_id": None, "package": APP},
        "ua2": {"port": 6790},
        "paths": {"flows_dir": "e2e"},
        "vars": {"email": "Zoë@example.com", "password": "wrong"},
    }
    files = {
        "config.json": config,
        "e2e/login.json": {"name": "login", "vars": ["email", "password"], "steps": LOG_IN},
        "e2e/profile.json": [{"app": "launch"}, {"flow": "login"}, {"tap": "Profile"}],
    }
    (project / "e2e").mkdir()
    for name, content in files.items():
        text = json.dumps(content, indent=1, ensure_ascii=False).replace("\n", "\r\n")
        (project / name).write_bytes(text.encode(encoding))
    server = await serve(DEVICETOOLS_PROJECT=str(project), DEVICETOOLS_VAR_PASSWORD="secret")
    steps = [{"flow": "profile"}, {"expect": "Signed in as nobody", "timeout": 0.3}]
    result, _ = await server.on(phone).call("run_steps", steps=steps)
    assert (phone.app.logged_in, phone.app.screen) == (True, "profile")
    assert (result["failedAtIndex"], result["total"]) == (9, 10)
    assert "Signed in as {{ email }}" in result["snapshot"]
    kept = json.dumps(result, ensure_ascii=False) + everything_kept(tmp_path)
    assert "Signed in as {{ email }}" in everything_kept(tmp_path)
    assert not any(secret in kept.lower() for secret in ("zoë", "secret"))


async def test_a_mobile_automator_folder_runs_as_it_is(android, project):
    folder = project / "flows"
    params = {"WORD": {"required": True}, "END": {"default": "z"}, "OTHER": {"required": True}}
    about = {"description": "Searches", "tags": ["smoke"], "params": params}
    (folder / "_manifest.json").write_text(json.dumps({"flows": {"search v1.2": about}}))
    for name in ("search v1.2", "_helper"):
        (folder / f"{name}.yaml").write_text(YAML)
    listed = await android.server.ok("flow_store", dir=str(folder))
    path = str(folder / "search v1.2.yaml")
    assert listed["flows"] == [{"name": "search v1.2", "path": path, **about}]

    call = {"udids": [android.device.id], "flows": ["search v1.2"], "dir": str(folder)}
    assert "WORD, OTHER" in (await android.server.error("run_matrix", **call))["message"]
    await android.server.ok("run_matrix", **call, env={"WORD": "${1+1}", "OTHER": ""})
    assert android.device.app.fields["search"] == "${1+1}-z"


async def test_an_include_takes_parameters_whichever_kind_it_is(android, project):
    (project / "flows" / "search.yaml").write_text(YAML)
    inner = {
        "params": {"end": {"default": "!"}},
        "steps": [{"flow": "search", "params": {"WORD": "<{{ word }}>", "END": "{{ end }}"}}],
    }
    write_flows(project / "flows", inner=inner)
    steps = [{"flow": "inner", "vars": {"word": "{{ a }}{{ a }}"}}]
    await android.ok("run_steps", steps=steps, project=str(project), env={"a": "{{ end }}${x}"})
    assert android.device.app.fields["search"] == "<{{ end }}${x}{{ end }}${x}>-!"


async def test_a_value_in_a_selector_stays_text(android):
    value = 'a @below "b"'
    steps = [{"type": "{{ v }}", "into": "id:search"}, {"expect": "text:{{ v }} @above Count"}]
    await android.ok("run_steps", steps=steps, env={"v": value})
    assert android.device.app.fields["search"] == value


async def test_braces_in_a_plain_batch_are_typed_as_they_are(android):
    await android.ok("run_steps", steps=[{"action": "type", "id": "search", "text": "{{ a }}"}])
    assert android.device.app.fields["search"] == "{{ a }}"


async def test_scrolling_and_going_back(android):
    steps = [{"tap": "Long list"}, {"scroll": "down", "until": "Item 25"}]
    await android.ok("run_steps", steps=steps)
    assert android.device.app.scrolled > 0
    await android.ok("run_steps", steps=[{"back": True}, {"expect": "Welcome"}])


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"flow": "a"}, "a > b > a"),
        ({"flow": "deep0"}, "over 10 deep"),
        ({"flow": "wide0"}, "over 2000 steps"),
        ({"flow": "long0", "env": {"x": "y"}}, "grows past"),
        ({"flow": "../outside"}, "leaves its folder"),
        ({"flow": "..\\outside"}, "leaves its folder"),
        ({"flow": "link"}, "leaves its folder"),
        ({"flow": "brokn"}, 'no flow "brokn"'),
        ({"flow": "broken"}, "broken.json, line 2"),
        ({"flow": "future"}, "format version 2"),
        ({"flow": "by_ref"}, "by_ref.json[0]: a ref lasts"),
        ({"tap": 19}, "a uid lasts"),
        ({"tap": "a", "type": "b"}, "tap and type"),
        ({"type": "{{ one }} {{ two }}"}, "one, two"),
        ({"key": "{{ pin }}"}, "key should be"),
    ],
)
async def test_the_whole_batch_is_checked_before_its_first_step(android, project, step, words):
    flows = {"a": [{"flow": "b"}], "b": [{"flow": "a"}], "future": {"version": 2}}
    flows |= {f"deep{n}": [{"flow": f"deep{n + 1}"}] for n in range(12)}
    flows |= {f"wide{n}": [{"flow": f"wide{n + 1}"}] * 50 for n in range(8)} | {"wide8": [COUNT]}
    flows |= {
        f"long{n}": [{"flow": f"long{n + 1}", "env": {"x": "{{ x }}" * 99}}] for n in range(9)
    }
    write_flows(project / "flows", **flows, by_ref=[{"action": "tap", "ref": 3}])
    write_flows(project, outside=[COUNT])
    (project / "flows" / "link.json").symlink_to(project / "outside.json")
    (project / "flows" / "broken.json").write_text('[\n{"tap": "a",}]')
    call = {"steps": [COUNT, step], "project": str(project), "env": {"pin": "hunter2"}}
    error = await android.error("run_steps", **call)
    assert words in error["message"]
    assert "hunter2" not in json.dumps(error)
    assert android.hits == []


async def test_saving_collects_variables_and_writes_no_value(server, project):
    async def store(**arguments):
        return await server.ok("flow_store", project=str(project), **arguments)

    await store(action="save", name="login", steps=LOG_IN, env={"password": "hunter2"})
    steps = [{"flow": "login", "env": {"email": "{{ user }}@example.com"}}, {"tap": "{{ tab }}"}]
    saved = await store(action="save", name="वेब-2", steps=steps, description="Both")
    assert json.loads(Path(saved["path"]).read_bytes()) == {
        "version": 1,
        "name": "वेब-2",
        "description": "Both",
        "vars": ["user", "password", "tab"],
        "steps": steps,
    }
    assert (await store(action="get", name="login"))["steps"] == LOG_IN
    await store(action="delete", name="login")
    (entry,) = (await store())["flows"]
    assert 'no flow "login"' in entry["error"]


async def test_saving_yaml_keeps_the_rest_of_the_manifest(server, project):
    manifest = project / "flows" / "_manifest.json"
    manifest.write_text('{"owner": "qa", "flows": {"old": {"x": 1}}}')
    call = {"project": str(project), "name": "s"}
    await server.ok("flow_store", action="save", yaml=YAML, tags=["a"], **call)
    assert json.loads(manifest.read_bytes())["flows"] == {"old": {"x": 1}, "s": {"tags": ["a"]}}
    assert (await server.ok("flow_store", action="get", **call))["yaml"] == YAML
    error = await server.error("flow_store", action="save", steps=[COUNT], **call)
    assert "taken by s.yaml" in error["message"]
    manifest.write_text("{")
    error = await server.error("flow_store", project=str(project))
    assert "_manifest.json, line 1" in error["message"]


@pytest.mark.parametrize(
    "bad",
    [
        {"name": "../x"},
        {"name": "/tmp/x"},
        {"name": "a.b"},
        {"name": "_manifest"},
        {"steps": [{"flow": "kept"}]},
        {"steps": [{"tpa": "x"}]},
        {"name": "new", "steps": None, "yaml": "- tapOn: [x"},
    ],
)
async def test_a_refused_save_changes_nothing(server, project, bad):
    write_flows(project / "flows", kept=[COUNT])
    before = {path: path.read_bytes() for path in project.parent.rglob("*.*")}
    call = {"action": "save", "name": "kept", "steps": [{"back": True}], "project": str(project)}
    await server.error("flow_store", **call | bad)
    assert {path: path.read_bytes() for path in project.parent.rglob("*.*")} == before


async def test_nothing_is_saved_in_a_working_directory_that_is_no_project(
    server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    call = {"action": "save", "name": "a", "steps": [COUNT]}
    assert "No project" in (await server.error("flow_store", **call))["message"]
    await server.ok("project", action="init", project=str(tmp_path))
    monkeypatch.chdir(tmp_path / "flows")
    assert (await server.ok("flow_store", **call))["path"] == str(tmp_path / "flows" / "a.json")


async def test_init_fills_in_a_config_and_set_keeps_types(server, project):
    async def call(**arguments):
        return await server.ok("project", project=str(project), **arguments)

    path = project / "config.json"
    path.write_text('{"ua2": {"port": 1}, "scroll": {"max_swipes": 3}, "vars": {"pin": "9182"}}')
    assert (await call(action="init"))["files"] == ["config.json", ".devicetools"]
    assert (await call(action="init"))["files"] == []
    for key, value in {
        "ua2.port": "7",
        "device.udid": "123",
        "logs.exclude_subsystems": "a, b",
    }.items():
        await call(action="set", key=key, value=value)
    held = json.loads(path.read_bytes())
    assert (held["ua2"], held["scroll"], held["version"]) == ({"port": 7}, {"max_swipes": 3}, 1)
    assert (held["device"]["udid"], held["logs"]["exclude_subsystems"]) == ("123", ["a", "b"])
    assert (await call())["config"]["vars"] == {"pin": "{{ pin }}"}
    assert (await call(key="vars.pin"))["value"] == "{{ pin }}"

    refused = {"scroll.max_swipe": "Did you mean scroll.max_swipes", "ua2.port": "holds a number"}
    for key, words in {**refused, "platform": "should be"}.items():
        error = await server.error(
            "project", project=str(project), action="set", key=key, value="x"
        )
        assert words in error["message"]
    assert json.loads(path.read_bytes()) == held
    assert (await call(action="set", key="team.name", value="qa", new=True))["value"] == "qa"


async def test_a_waypoint_is_reached_again_only_if_it_is_not_showing(android, project):
    phone, call = android.device, {"name": "form", "project": str(project)}
    route = [{"open": "demo://home"}, {"tap": "{{ button }}"}]
    phone.show("form")
    marked = await android.ok("flow_store", action="mark", steps=route, **call)
    assert (await android.ok("flow_store", action="goto", **call))["already"]
    assert android.hits == []

    phone.show("chat")
    await android.ok("flow_store", action="goto", env={"button": "Form"}, **call)
    assert (phone.app.screen, android.hits) == ("form", ["open_form"])
    assert json.loads(Path(marked["path"]).read_bytes())["route"] == route

    phone.show("chat")
    (project / "config.json").write_text('{"timeouts": {"wait_seconds": 0.3}}')
    result, _ = await android.call("flow_store", action="goto", env={"button": "Checkout"}, **call)
    assert not result["ok"]
    assert "Total: $12.00" in result["failure"]["snapshot"]

    assert (await android.ok("flow_store", project=str(project)))["waypoints"] == ["form"]
    await android.ok("flow_store", action="unmark", **call)
    assert (await android.error("flow_store", action="goto", **call))["code"] == "NOT_FOUND"


async def test_a_waypoint_keeps_the_steps_since_launch_without_their_secrets(android, project):
    phone, call = android.device, {"name": "home", "project": str(project)}
    phone.show("login")
    assert "not known" in (await android.error("flow_store", action="mark", **call))["message"]
    await android.ok("app_launch", bundleId=APP)
    email = {"user": "qa@example.com"}
    await android.ok("run_steps", steps=[{"type": "{{ user }}", "into": "id:email"}], env=email)
    await android.ok("input_text", id="password", text="secret")
    text = (await android.server.answer("inspect_screen", udid=phone.id, format="text")).text
    await android.ok("tap_on", ref=int(re.search(r"\[(\d+)\] button: Sign in", text)[1]))
    await android.ok("assert_visible", text="Welcome")
    marked = await android.ok("flow_store", action="mark", **call)
    assert json.loads(Path(marked["path"]).read_bytes())["route"] == [
        {"action": "type", "target": "id:email", "text": "{{ user }}"},
        {"action": "type", "id": "password", "text": "{{ password }}"},
        {"action": "tapText", "target": "sign_in"},
    ]

    await android.ok("run_steps", steps=[{"open": "demo://profile"}, {"tap": "Sign out"}])
    await android.ok("flow_store", action="goto", env={**email, "password": "secret"}, **call)
    assert (phone.app.screen, phone.app.logged_in) == ("home", True)

    await android.ok("orientation_set", value="LANDSCAPE_LEFT")
    assert "not known" in (await android.error("flow_store", action="mark", **call))["message"]
