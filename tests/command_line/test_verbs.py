"""One daemon and one phone serve all of these."""

import json
import re
import signal
import subprocess

import pytest

from podium_actors.sandbox import Delays, Sandbox
from tests.command_line.shell import hits, posix, shell_of, until
from tests.harness import APP

pytestmark = posix


@pytest.fixture(scope="module")
def rack():
    with Sandbox(android=1) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def daemon(rack, tmp_path_factory):
    with shell_of(rack.env, tmp_path_factory.mktemp("verbs")) as shell:
        shell.run("snapshot", "--brief")  # a short --timeout must not be spent on a cold link
        yield shell


@pytest.fixture
def sh(daemon, tmp_path):
    daemon.folder = tmp_path
    return daemon


@pytest.fixture
def phone(rack):
    rack.set_delays(Delays())
    rack.android[0].show("home")
    rack.android[0].journal.touches.clear()
    return rack.android[0]


def test_a_ref_from_one_command_is_tapped_by_the_next(sh, phone):
    line = re.search(r"\[(\d+)\] button id=count \d+,\d+ \d+x\d+: Count", sh.run("snapshot").out)
    assert "Taps: " in sh.run("tap", line[1], "--snapshot").out
    frame = sh.json("find", "id:count")["elements"][0]["frame"]
    sh.run("tap", frame["x"] + 5, "--json", frame["y"] + 5)
    sh.run("call", "tap_on", "target=Count", "timeoutMs=9000")
    assert hits(phone) == ["count"] * 3


def test_typed_text_arrives_whole_from_a_word_or_from_stdin(sh, phone):
    phone.show("login")
    sh.run("type", "--into", "id:email", "--clear", "--", "-007 $(设置)")
    typed_secret = sh.run("type", "--stdin", "--into", "id:password", "--json", stdin="hunter2\r\n")
    assert (phone.app.fields["email"], phone.app.fields["password"]) == ("-007 $(设置)", "hunter2")
    assert "hunter2" not in typed_secret.out + sh.run("tree").out + sh.run("controls").out
    sh.run("key", "hide")
    assert not phone.keyboard_shown


def test_moving_about(sh, phone):
    sh.run("tap", "Long list")
    sh.run("scroll", "--until", "Item 30")
    assert "Item 30" in sh.run("snapshot", "--grep", "Item 30").out
    sh.run("swipe", "50%", "20%", "50%", "90%")
    sh.run("back", "--expect", "Welcome")
    sh.run("wait", "Item 1", "--gone")
    assert phone.app.screen == "home"
    assert "center: " in sh.run("measure", "Count").out
    assert sh.json("audit", "--strict")["findings"] == []


def test_apps_conditions_and_permissions(sh, phone):
    assert APP in sh.run("app", "list").out
    sh.run("settings", "appearance=dark", "fontScale=1.5")
    assert sh.json("settings", "appearance")["current"] == {"appearance": "dark"}
    sh.run("permission", "grant", "camera")
    assert "grant" in sh.run("settings", "permissions.camera").out
    sh.run("settings", "--restore")
    sh.run("init")
    sh.run("config", "set", "app.package", APP)
    sh.run("app", "terminate")
    assert phone.foreground != APP
    sh.run("app", "launch")
    assert phone.foreground == APP
    assert "needs the app's id" in sh.run("app", "uninstall", code=1).err
    assert APP in phone.packages


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["wait", "x", "--timeout", "999"], 1, ": --timeout should be less than or equal to 120."),
        (["app", "launch"], 1, ": the app's id is required.\nSee `podium-actors app -h`."),
        (["call", "app_launch"], 1, "bundleId is required"),
        (["flow", "run", "absent"], 2, "See `podium-actors flow list`, or pass --project."),
        (["tap", "Count", "--device", ""], 1, "--device is empty"),
        (["tap", "Count", "-d", "a", "-d", "b"], 1, "takes one device"),
        (["call", "tap_onn"], 1, "Did you mean tap_on?"),
        (["call", "tap_on", "index=x", "target=Count"], 1, "index should be a valid integer"),
        (["run", "--steps", "[{"], 1, "is not JSON"),
        (["run", "--steps", "[" * 50_000], 1, "nested too deeply"),
        (["run", "--steps", "@absent.json"], 2, "Cannot read absent.json"),
        (["--project", "absent", "flow", "list"], 2, "There is no project"),
        (["-d", "nope", "tap", "Count"], 3, "`podium-actors devices`"),
        (["tap", "Countt", "--timeout", "0.2"], 4, "label=Count"),
        (["tap", "99999"], 4, "99999"),
        (["wait", "Absent", "--timeout", "0.2"], 4, "Absent"),
        (["find", "Absent"], 4, "Absent"),
        (["run", "--steps", '[{"wait": "Absent", "timeout": 0.2}, {"tap": "Count"}]'], 4, "Absent"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else "",
)
def test_a_failure_has_its_exit_code_and_touches_nothing(sh, phone, words, code, said):
    assert said in sh.run(*words, code=code).err
    assert hits(phone) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"target": "Email", "target": "Count"}', '"target" comes twice'),
        ('```json\n{"target": "Count"}\n```', "Markdown fence"),
        ('{"target": "Count",}', "no trailing comma"),
        ("", "is empty"),
    ],
)
def test_a_mistake_in_a_file_of_arguments_is_named(sh, phone, tmp_path, text, said):
    (given := tmp_path / "tap.json").write_text(text)
    assert said in sh.run("call", "tap_on", f"@{given}", code=1).err
    assert hits(phone) == []


def test_json_is_one_line_on_stdout_for_an_error_too(sh, phone):
    ran = sh.run("tap", "Absent", "--timeout", "0.2", "--json", code=4)
    assert (json.loads(ran.out)["error"]["code"], ran.err, hits(phone)) == ("NOT_FOUND", "", [])


def test_paths_projects_and_variables_are_each_callers_own(sh, phone, tmp_path):
    phone.show("login")
    daemon = sh.pid()
    for name in ("één", "two"):
        inside = tmp_path / name / "deep"
        inside.mkdir(parents=True)
        sh.run("init", name)
        steps = [{"type": name + "{{ who }}", "into": "id:email", "clear": True}]
        (inside / "steps.json").write_text(json.dumps(steps), "utf-16")
        sh.run("flow", "save", "fill", "--steps", "@steps.json", cwd=inside)
        ran = sh.run("flow", "run", "fill", cwd=inside, env={"PODIUM_VAR_WHO": f"secret-{name}"})
        assert phone.app.fields["email"] == f"{name}secret-{name}"
        assert "secret" not in ran.out
        assert sh.run("screenshot", "../shot.png", cwd=inside).out == f"{inside.parent}/shot.png\n"
        assert (inside.parent / "shot.png").read_bytes().startswith(b"\x89PNG")
    assert "who" in sh.run("flow", "run", "fill", "--project", "two", code=1).err
    sh.run("flow", "run", "two/flows/fill.json", "--var", "who=a=b")
    assert phone.app.fields["email"] == "twoa=b"
    assert sh.run("flow", "list", "--project", "two").out.startswith("fill")
    assert sh.pid(env={"PODIUM_VAR_WHO": "x"}) == daemon


def test_a_waypoint_is_marked_and_reached(sh, phone):
    sh.run("init")
    sh.run("app", "launch", APP, "--restart")
    sh.run("waypoint", "mark", "start")
    phone.show("home")
    sh.run("waypoint", "goto", "start")
    assert (phone.app.screen, sh.run("waypoint", "list").out) == ("login", "start\n")


def test_ctrl_c_cancels_the_call_and_meanwhile_it_holds_up_no_read(sh, phone):
    steps = [{"tap": "Count"}, {"wait": "Absent", "timeout": 100}, {"tap": "Form"}]
    with sh.start("run", "--steps", json.dumps(steps)) as running:
        until(lambda: hits(phone))
        assert sh.json("call", "server_status")["callCount"] == 1
        running.send_signal(signal.SIGINT)
        assert (running.wait(30), running.stderr.read()) == (130, "")
    until(lambda: sh.json("call", "server_status")["callCount"] == 0)
    sh.run("tap", "Count")
    assert hits(phone) == ["count", "count"]


def test_text_from_a_device_stays_text(sh, phone):
    hostile = "x\x1b]0;pwned\x07\x9b2J\u202ey"
    with sh.start("logs", "--follow", "--raw") as following:
        until(lambda: '"collecting": true' in sh.start("logs", "--json").communicate()[0])
        phone.log(hostile)
        followed = next(line for line in following.stdout if "pwned" in line)
        following.send_signal(signal.SIGINT)
    as_json = sh.run("logs", "--json", "--grep", "pwned").out
    assert json.loads(as_json)["lines"][-1].endswith(hostile)
    phone.show("login")
    phone.set_field("email", "x\x9b2J\u202ey")
    shown = [followed, as_json, sh.on_a_terminal("logs"), sh.on_a_terminal("tree")]
    shown += [sh.run(verb).out for verb in ("snapshot", "controls")]
    assert r"x\x1b]0;pwned\x07\x9b2J\u202ey" in followed
    assert all("2J" in text and not re.search("[\x1b\x07\x9b\u202e]", text) for text in shown)


def test_a_terminal_gets_tables_and_bars_and_a_pipe_gets_neither(sh, phone):
    head, row = sh.on_a_terminal("devices").replace("\x1b[1m", "").splitlines()[:2]
    assert head.index("PLATFORM") == row.index("android")
    assert sh.run("devices").out.split("\t")[:2] == [phone.id, "android"]
    batch = ("run", "--steps", json.dumps([{"tap": "Count"}] * 2))
    assert f"\r[{'#' * 12}{'-' * 12}] step 1" in sh.on_a_terminal(*batch)
    assert sh.run(*batch).err == ""


def test_doctor_reads_each_device_and_recovers_it(sh, phone):
    assert f"{phone.id}\tok\tuiautomator2" in sh.run("doctor").out
    steps = [{"tap": "Count"}, {"wait": "Absent", "timeout": 100}]
    with sh.start("run", "--steps", json.dumps(steps)) as stuck:
        until(lambda: hits(phone))
        assert "cancelled 1, restarted 1" in sh.run("doctor", "--recover").out
        assert stuck.wait(30) == 130
    sh.run("tap", "Count")
    assert "No device has the id" in sh.run("doctor", "-d", "nope", code=3).out
    sh.run("init")
    (sh.folder / "config.json").write_text("{")
    assert "project\tFAILED" in sh.run("doctor", code=2).out


def test_every_tool_is_there_whatever_the_profile(sh):
    listed = sh.json("tools", env={"PODIUM_PROFILE": "lite"})["tools"]
    assert {"tap_on", "run_matrix", "rive_set"} <= {tool["name"] for tool in listed}
    assert "direction\tup|down|left|right\trequired" in sh.run("tools", "swipe").out


@pytest.mark.usefixtures("phone")
def test_a_warm_tap_imports_nothing_heavy(sh):
    sh.run("devices")
    said = sh.run("tap", "Count", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "argparse" in imported
    assert not imported & {"asyncio", "pydantic", "msgspec", "subprocess", "socket", "shutil"}


def test_a_reader_that_leaves_early_causes_no_traceback(sh):
    with sh.start("tools", "--json", stdin=subprocess.DEVNULL) as process:
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, "")
