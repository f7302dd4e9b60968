"""Steps, flows, their files and their runs: at each limit it works, and past it as stated."""

import json
from functools import partial

import pytest

from podium_actors.automation import basic_steps, steps
from podium_actors.automation.flow import run
from podium_actors.automation.flow.maestro import command, compiler, workspace
from podium_actors.automation.runs import plan, store, trace
from podium_actors.automation.saved import compiler as saved
from podium_actors.automation.saved.project import find_project
from podium_actors.bridges import javascript
from podium_actors.errors import PodiumError
from podium_actors.formats import json_file, user_text, user_yaml, variables
from podium_actors.settings import Settings
from podium_actors.tools import batches
from podium_actors.tools.catalogue import TOOLS
from podium_actors.tools.flows import authoring as flow_authoring
from podium_actors.tools.flows import forms as flow_forms
from podium_actors.tools.flows import validation as flow_validation
from podium_actors.tools.runs import forms as run_forms
from podium_actors.tools.validation import validate
from podium_actors.ui.select.maestro import MAX_PARTS
from tests.automation.runs.conftest import write_flows
from tests.flows.writing import fails, passes, write
from tests.limits.table import limit

AREA = "Flows and runs"
SETTINGS = Settings.load({})
SEE = {"action": "assertVisible", "text": "Count"}


def edge(attempt, most, words):
    """What `attempt` gives at the limit. One more is refused, with these words."""
    with pytest.raises(PodiumError) as caught:
        attempt(most + 1)
    assert words in caught.value.message
    return attempt(most)


def compiled(commands, folder=None):
    return compiler.compile_text(commands, SETTINGS, folder).root.body


def of_steps(folder, given, env=None):
    making = saved.Compiler(SETTINGS, find_project({}, str(folder)), env)
    return making.of_steps("steps", given).flow.root.body


def checked(tool, **arguments):
    return validate(TOOLS[tool], arguments)


@limit(AREA, "Steps given to `run_steps` or `run_intent`", batches.MAX_STEPS, usual=40)
@pytest.mark.parametrize("tool", ["run_steps", "run_intent"])
async def test_steps_of_a_batch(android, tool):
    given = [{"action": "assertVisible", "target": "Count"}] * batches.MAX_STEPS
    assert (await android.ok(tool, steps=given))["ran"] == batches.MAX_STEPS
    assert "200" in (await android.error(tool, steps=[*given, given[0]]))["message"]


@limit(AREA, "A `waitMs` step", basic_steps.MAX_PAUSE_MS, "ms", usual=5_000)
@limit(AREA, "The wait of an assertion or a `waitFor`", steps.MAX_WAIT_MS, "ms", usual=30_000)
@limit(AREA, "Swipes in search of `until`", steps.MAX_SWIPES, usual=15)
@pytest.mark.parametrize(
    ("step", "key", "most"),
    [
        ({"action": "waitMs"}, "ms", basic_steps.MAX_PAUSE_MS),
        (SEE, "timeoutMs", steps.MAX_WAIT_MS),
        ({"action": "swipe", "until": "A"}, "maxSwipes", steps.MAX_SWIPES),
    ],
)
def test_a_steps_patience(step, key, most):
    """Only checked, since running these would be waiting them out."""
    given = edge(lambda n: checked("run_steps", udid="a", steps=[{**step, key: n}]), most, key)
    assert given.steps[0].model_dump(by_alias=True)[key] == most


@limit(AREA, "A wait in a Maestro flow", command.MAX_WAIT_MS, "ms", usual=120_000)
async def test_a_maestro_wait(android):
    wait = "- extendedWaitUntil: {{visible: Count, timeout: {}}}".format
    await passes(android, wait(command.MAX_WAIT_MS))
    assert "timeout" in (await fails(android, wait(command.MAX_WAIT_MS + 1)))["message"]


@limit(
    AREA,
    "`timeoutMs` of a flow, matrix or scenario",
    batches.LONGEST_FLOW_S / 3600,
    "h",
    usual=1,
    past="Refused; `run_flow` lowers it",
)
def test_the_time_of_a_run():
    most_ms = round(batches.LONGEST_FLOW_S * 1000)
    matrix = partial(checked, "run_matrix", udids=["a"], steps=[SEE])
    assert edge(lambda n: matrix(timeoutMs=n), most_ms, "6 hours").whole_s == most_ms / 1000
    endless = checked("run_flow", udid="a", yaml="- back", timeoutMs=10**400)
    assert endless.time_limit_s(0) == most_ms / 1000


@limit(AREA, "Steps of `export_flow`", flow_authoring.MAX_EXPORTED, usual=200)
async def test_steps_exported(server, tmp_path):
    given, path = [SEE] * flow_authoring.MAX_EXPORTED, tmp_path / "out.yaml"
    await server.ok("export_flow", bundleId="a", steps=given, saveTo=str(path))
    assert path.read_text().count("assertVisible") == len(given)
    assert (
        "steps" in (await server.error("export_flow", bundleId="a", steps=[*given, SEE]))["message"]
    )


@limit(AREA, "Assertions of `validate_flow`", flow_validation.MAX_ASSERTIONS, usual=30)
async def test_assertions_validated(android):
    given = [{"kind": "visible", "text": "Count"}] * (flow_validation.MAX_ASSERTIONS - 1)
    given.insert(500, {"kind": "not_visible", "selector": "#none"})
    quiet = {"checkLogs": False, "checkNetwork": False, "checkCrashes": False}
    answer, _ = await android.call("validate_flow", assertions=given, **quiet)
    assert [row["selector"] for row in answer["assertions"] if not row["pass"]] == ["#none"]
    assert len(json.dumps(answer, separators=(",", ":"))) < 10_000
    await android.error("validate_flow", assertions=[*given, given[0]], **quiet)


@limit(AREA, "A flow, script or configuration file", user_text.MAX_BYTES, "bytes", usual=200_000)
def test_a_file(tmp_path):
    def of_size(size):
        (tmp_path / "f.yaml").write_text("- back\n#".ljust(size, "x"), newline="\n")
        return compiler.compile_file(tmp_path / "f.yaml", SETTINGS).root.body

    assert len(edge(of_size, user_text.MAX_BYTES, "larger than")) == 1


@limit(AREA, "Nesting of YAML", user_yaml.MAX_DEPTH, "levels", usual=20)
@limit(AREA, "Nesting of a JSON file or a step", json_file.MAX_NESTING, "levels", usual=12)
@pytest.mark.parametrize(
    ("parse", "most"),
    [(user_yaml.load_document, user_yaml.MAX_DEPTH), (json_file.parse_json, json_file.MAX_NESTING)],
)
def test_nesting(parse, most):
    nested = "{}1{}".format
    value = edge(lambda n: parse(nested("[" * n, "]" * n), "f"), most, f"over {most} deep")
    assert str(value) == nested("[" * most, "]" * most)


@limit(AREA, "Values of a YAML file, with aliases written out", user_yaml.MAX_VALUES, usual=5_000)
@limit(
    AREA,
    "Text of a YAML file, with aliases written out",
    user_yaml.MAX_EXPANDED,
    "characters",
    usual=100_000,
)
def test_yaml_written_out():
    def values(n):
        rows, rest = divmod(n - 1, 100)
        return user_yaml.load_document(
            f"[&a [{'1,' * 99}], {'*a,' * (rows - 1)}{'1,' * rest}]", "f"
        )

    def characters(n):
        rows, rest = divmod(n, 1000)
        return user_yaml.load_document(
            f"[&a {'x' * 1000}, {'*a,' * (rows - 1)}'{'x' * rest}']", "f"
        )

    assert len(edge(values, user_yaml.MAX_VALUES, "aliases")) == 999 + 99
    assert len("".join(edge(characters, user_yaml.MAX_EXPANDED, "aliases"))) == 4_000_000


@limit(AREA, "Commands of a Maestro flow, with its includes", compiler.MAX_COMMANDS, usual=500)
def test_commands():
    body = edge(lambda n: compiled("- back\n" * n), compiler.MAX_COMMANDS, "5,000 commands")
    assert len(body) == compiler.MAX_COMMANDS


@limit(
    AREA,
    "Text of a Maestro flow, with its includes and scripts",
    compiler.MAX_CHARACTERS,
    "characters",
    usual=500_000,
)
def test_characters(tmp_path):
    write(tmp_path, {"s.js": " " * (compiler.MAX_CHARACTERS // 10 - 100)})
    assert (
        len(edge(lambda n: compiled("- runScript: s.js\n" * n, tmp_path), 10, "characters")) == 10
    )


@limit(AREA, "Includes and blocks within a Maestro flow", compiler.MAX_NESTING, "levels", usual=6)
async def test_nested_flows(android, tmp_path):
    most = compiler.MAX_NESTING
    write(tmp_path, {f"{n}.yaml": f"- runFlow: {n - 1}.yaml" for n in range(1, most + 2)})
    write(tmp_path, {"0.yaml": "- tapOn: Count"})
    await android.ok("run_flow", files=[str(tmp_path / f"{most}.yaml")])
    error = await android.error("run_flow", files=[str(tmp_path / f"{most + 1}.yaml")])
    assert ("nest over" in error["message"], android.hits) == (True, ["count"])


@limit(AREA, "Selectors within a Maestro selector", MAX_PARTS, usual=5)
def test_selectors_within_one():
    tap = "- tapOn: {{containsDescendants: [{}]}}".format
    (node,) = edge(lambda n: compiled(tap("A," * (n - 1))), MAX_PARTS, "selectors")
    assert node.step.parts == MAX_PARTS


@limit(
    AREA,
    "Steps and rounds that one flow runs",
    run.MAX_STEPS_RUN,
    usual=1_000,
    past="The flow fails",
)
async def test_steps_run(android):
    loop = "- repeat: {{times: {}, commands: []}}".format
    await passes(android, loop(run.MAX_STEPS_RUN - 1))  # the flow is a round too
    assert "limit" in (await fails(android, loop(run.MAX_STEPS_RUN)))["message"]


@limit(
    AREA,
    "A script's value with `output`; a text that `${}` fills in",
    javascript.MAX_REPLY,
    "characters",
    usual=50_000,
    past="The step fails",
)
async def test_what_a_script_gives(android):
    keep = "- evalScript: ${{void (output.a = 'x'.repeat({}))}}".format
    await passes(android, keep(javascript.MAX_REPLY - 100) + "\n- assertTrue: ${output.a > 'a'}")
    assert "1,000,000" in (await fails(android, keep(javascript.MAX_REPLY)))["message"]
    env = {"A": "xyz" * 1000 + "!" * 7000}
    await passes(android, "- assertTrue: " + "${A}" * 100, env=env)
    assert "grows" in (await fails(android, "- assertTrue: " + "${A}" * 101, env=env))["message"]


@limit(
    AREA, "Lines that a flow's scripts log", javascript.KEPT_LINES, usual=30, past="The oldest go"
)
async def test_lines_logged(android):
    done = await passes(android, "- evalScript: ${for (let i = 0; i < 101; i++) console.log(i)}")
    assert done["rawOutput"].split() == [str(i) for i in range(1, 1 + javascript.KEPT_LINES)]


@limit(AREA, "Flows of a folder", workspace.MAX_FLOWS, usual=300)
@limit(AREA, "`files` or `flows` of a call", flow_forms.MAX_FILES, usual=300)
def test_flows_of_a_folder(tmp_path):
    write(tmp_path, {f"{n}.yaml": "- back" for n in range(workspace.MAX_FLOWS)})
    assert len(workspace.load_folder(tmp_path, SETTINGS).flows) == workspace.MAX_FLOWS
    write(tmp_path, {"more.yaml": "- back"})
    with pytest.raises(PodiumError, match="over 2,000 flows"):
        workspace.load_folder(tmp_path, SETTINGS)
    for call in (
        partial(checked, "run_flow", udid="a"),
        partial(checked, "run_matrix", udids=["a"]),
    ):
        edge(lambda n, call=call: call(files=["a"] * n), flow_forms.MAX_FILES, "2000")


@limit(AREA, "Files searched for a folder's flows", workspace.MAX_WALKED, usual=5_000)
def test_files_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_WALKED", 20)  # making 50,000 files takes too long

    def among(n):
        write(
            folder := tmp_path / str(n),
            {"a.yaml": "- back"} | {f"{i}.png": "" for i in range(1, n)},
        )
        return workspace.load_folder(folder, SETTINGS).flows

    assert len(edge(among, 20, "over 20 files")) == 1


@limit(AREA, "Steps of a saved flow or a scenario, with includes", saved.MAX_STEPS, usual=200)
def test_saved_steps(tmp_path):
    body = edge(lambda n: of_steps(tmp_path, [SEE] * n), saved.MAX_STEPS, "over 2000 steps")
    assert len(body) == saved.MAX_STEPS


@limit(AREA, "Includes of saved flows", saved.MAX_DEPTH, "levels", usual=4)
def test_saved_includes(tmp_path):
    chain = {f"f{n}": [{"flow": f"f{n - 1}"}] for n in range(2, saved.MAX_DEPTH + 2)}
    write_flows(tmp_path / "flows", f1=[SEE], **chain)
    (block,) = edge(lambda n: of_steps(tmp_path, [{"flow": f"f{n}"}]), saved.MAX_DEPTH, "10 deep")
    assert block.title == "f10"


@limit(AREA, "Variables in `env`", saved.MAX_VARIABLES, usual=40)
@limit(
    AREA,
    "Values of all variables; a text that `{{ }}` fills in",
    variables.MAX_FILLED,
    "characters",
    usual=5_000,
)
async def test_variables(android):
    env = {f"v{n}": f"{n:03}-secret".ljust(200, "x") for n in range(saved.MAX_VARIABLES)}
    given = [{"type": "{{ v499 }}", "into": "id:search"}]
    (row,) = (await android.ok("run_steps", steps=given, env=env))["results"]
    assert (android.device.app.fields["search"], row["text"]) == (env["v499"], "{{ v499 }}")
    for more in ({"another": ""}, {"v0": env["v0"] + "x"}):
        error = await android.error("run_steps", steps=given, env=env | more)
        assert "env has over" in error["message"]


@limit(AREA, "Devices of a matrix or a scenario", run_forms.MAX_DEVICES, usual=64)
@limit(AREA, "Runs of a matrix", plan.MAX_RUNS, usual=500)
def test_the_size_of_a_matrix():
    """Only planned: the benchmark runs large ones."""

    def names(n):
        return list(map(str, range(n)))

    def jobs(n):
        return plan.Plan(programs=[None] * n, udids=["a"], axes={}, shard=True, audit=False).jobs()

    most, scenario = run_forms.MAX_DEVICES, partial(checked, "run_scenario", steps=[SEE])
    edge(lambda n: checked("run_matrix", udids=names(n), steps=[SEE]), most, "256")
    edge(lambda n: scenario(devices={name: name for name in names(n)}), most, "256")
    assert len(edge(jobs, plan.MAX_RUNS, "2001 runs")) == plan.MAX_RUNS


@limit(
    AREA,
    "Steps in one trace",
    trace.MAX_EVENTS,
    usual=5_000,
    past="Those that passed are left out, and counted",
)
@limit(
    AREA,
    "Elements of one trace's screens",
    trace.MAX_ELEMENTS,
    usual=20_000,
    past="Further screens are left out, and counted",
)
async def test_one_trace(server):
    async with trace.tracing(server.services.host, "run_flow") as whole:
        with whole.track("long", None) as track:
            for i in range(trace.MAX_EVENTS + 1):
                track.note("step", {"i": i, "status": "passed"})
            track.note("step", {"status": "failed"})
        rows = (("text", "", "A", "", (0, 0, 1, 1)),) * (trace.MAX_ELEMENTS // 2)
        assert [whole.number_of_rows(name, (), rows) for name in "abc"] == [0, 1, None]
    kept = json.loads((whole.folder / store.TRACE_FILE).read_bytes())
    *passed, failed = kept["tracks"][0]["events"]
    assert (len(passed), failed["status"], kept["leftOut"]) == (trace.MAX_EVENTS, "failed", 2)


@limit(
    AREA,
    "Traces kept, within `PODIUM_MAX_TRACE_MB`",
    store.MAX_TRACES,
    usual=500,
    past="The oldest go",
)
def test_traces_kept(tmp_path):
    def kept_after(name):
        store.TraceStore(tmp_path, 2**30).write(tmp_path / name / store.TRACE_FILE, b"{}")
        return {path.name for path in tmp_path.iterdir()}

    write(tmp_path, {f"{n}/{store.TRACE_FILE}": "{}" for n in range(1, store.MAX_TRACES)})
    assert len(kept_after("last")) == store.MAX_TRACES
    kept = kept_after("more")
    assert (len(kept), {"1", "last", "more"} & kept) == (1800, {"last", "more"})
