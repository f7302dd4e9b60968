"""Conditions, loops, includes, hooks, variables, scripts, suites and the way to Maestro."""

import asyncio
import codecs

import pytest

from podium_actors.automation.flow import run
from podium_actors.automation.flow.maestro import command
from podium_actors.automation.flow.maestro.control import MAX_RETRIES
from podium_actors.bridges.javascript import CPU_LIMIT_S, MEMORY_LIMIT_MB
from podium_actors.formats.json_file import MAX_NESTING
from podium_actors.sandbox import Sandbox
from tests.flows.writing import fails, flow, passes, write
from tests.harness import environment, eventually, in_process
from tests.limits.table import limit


@pytest.mark.usefixtures("impatient")
async def test_conditions(phone):
    await passes(
        phone,
        """
        - runFlow: {when: {platform: Android}, commands: [tapOn: Count]}
        - runFlow: {when: {platform: iOS}, commands: [tapOn: Toast]}
        - runFlow: {when: {visible: Nowhere}, commands: [tapOn: Crash]}
        - runFlow: {when: {notVisible: Count}, commands: [tapOn: Crash]}
        - runFlow: {when: {visible: Count, true: "${UNSET}"}, commands: [tapOn: Crash]}
        - runFlow: {when: {visible: Count, notVisible: Gone, true: "${1 < 2}"}, commands: [tapOn: Form]}
        """,  # noqa: E501
    )
    assert phone.hits == ["count" if phone.device.id.startswith("emu") else "toast", "open_form"]


@pytest.mark.usefixtures("impatient")
async def test_repeat(android):
    await passes(
        android,
        """
        - repeat: {times: "${N}", commands: [tapOn: Count]}
        - repeat: {while: {notVisible: "Taps: 4"}, commands: [tapOn: Count]}
        - repeat: {times: 1, while: {visible: Count}, commands: [tapOn: Count]}
        - repeat: {times: 0, commands: [tapOn: Crash]}
        """,
        env={"N": "2"},
    )
    assert android.hits == ["count"] * 5


async def test_what_appears_a_moment_after_a_tap_is_not_taken_for_absent(android, monkeypatch):
    monkeypatch.setattr(command, "LOOKUP_S", 0.0)
    error = await fails(android, "- tapOn: Slide\n- assertNotVisible: Decline")
    assert "still visible" in error["message"]


@limit(
    "Flows and runs",
    "Retries of a `retry`",
    MAX_RETRIES,
    usual=2,
    past="Lowered to it, as in Maestro",
)
async def test_retry_stops_at_success_or_after_three_more_tries(android):
    tries = """
        - retry:
            maxRetries: 9
            commands:
              - tapOn: Count
              - assertTrue: ${(output.n = (output.n || 0) + 1) == GOAL}
        """
    done = await passes(android, tries, env={"GOAL": "2"})
    assert [step.get("status") for step in done["steps"]] == [None, "retried", None, None]
    await fails(android, tries, env={"GOAL": "5"})
    assert android.device.app.count == 2 + 4


@pytest.mark.usefixtures("impatient")
async def test_what_is_optional_warns_and_the_flow_goes_on(android):
    done = await passes(
        android,
        """
        - tapOn: {text: Nowhere, optional: true}
        - extendedWaitUntil: {visible: {text: Nowhere, optional: true}}
        - runFlow: {optional: true, commands: [tapOn: Nowhere, tapOn: Crash]}
        - stopApp: {appId: not.installed, optional: true}
        - tapOn: Count
        """,
    )
    assert (android.hits, len(done["warnings"])) == (["count"], 4)


async def test_hooks_run_around_a_failure(android):
    hooks = "onFlowStart: [tapOn: Count]\nonFlowComplete: [tapOn: Form]\n"
    await fails(android, "- assertTrue: ${0}\n- tapOn: Crash", hooks)
    assert android.hits == ["count", "open_form"]


async def test_includes_scripts_and_the_scope_of_variables(android, serve, tmp_path):
    main = """
        - tapOn: Search
        - runFlow: {file: parts/type.yaml, env: {WORD: "${A}${B}"}}
        - runScript: {file: parts/lib.js, env: {SIGN: "!"}}
        - runScript: {file: parts/lib.js, when: {platform: iOS}}
        - evalScript: ${console.log("seen", typeof SIGN, typeof local)}
        - inputText: ${output.shout(WORD || MAESTRO_FILENAME)} \\${kept} ${MAESTRO_SITE}
        """
    write(
        tmp_path,
        {
            "main.yaml": flow(main, "env: {A: own, B: '${B || \"default\"}'}\n"),
            "parts/type.yaml": flow("- runFlow: ../leaf.yml", "onFlowComplete: [inputText: ' ']\n"),
            "leaf.yml": flow("- inputText: ${WORD}"),
            "parts/lib.js": "let local = SIGN\noutput.shout = (s) => `${s}${local}`\noutput.n = 1",
        },
    )
    phone = (await serve(MAESTRO_SITE="eu")).on(android.device)
    done = await phone.ok("run_flow", files=[str(tmp_path / "main.yaml")], env={"A": "x", "B": "y"})
    assert android.device.app.fields["search"] == "owny main! ${kept} eu"
    assert (done["output"], done["rawOutput"]) == ({"n": 1}, "seen undefined undefined")


async def test_a_value_stays_text_and_out_of_the_result(android):
    secret = "${1+1} \"'`\\ {{ x }}"
    done = await passes(android, "- tapOn: Search\n- inputText: ${S}${S + ''}", env={"S": secret})
    assert android.device.app.fields["search"] == secret * 2
    assert "1+1" not in str(done)


@limit(
    "Flows and runs",
    "Processor time of one script",
    CPU_LIMIT_S,
    "s",
    usual=0.1,
    past="The flow fails",
)
@limit(
    "Flows and runs",
    "Memory of a flow's scripts",
    MEMORY_LIMIT_MB * 2**20,
    "bytes",
    usual=4 * 2**20,
    past="The flow fails",
)
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("while (true) try { for (;;); } catch {}", "ran for over 2 s"),
        ("Array(2 ** 32 - 1).join('')", "ran for over 2 s"),
        ("const a = []; for (;;) a.push('x'.repeat(1e6) + a.length)", "over 64 MB"),
    ],
)
async def test_a_script_over_its_limits_ends_the_flow_and_stalls_nothing(
    android, server, tmp_path, script, said
):
    text = flow("- runScript: {file: s.js, optional: true}\n- tapOn: Count")
    write(tmp_path, {"s.js": script, "f.yaml": text})
    await android.ok("inspect_screen")
    processes = server.services.host.processes
    before = processes.running
    running = asyncio.create_task(android.error("run_flow", files=[str(tmp_path / "f.yaml")]))
    await eventually(lambda: processes.running > before)
    await android.ok("inspect_screen")
    assert said in (await running)["message"]
    assert android.hits == []
    await eventually(lambda: processes.running == before)


async def test_scripts_reach_nothing_outside_and_their_errors_are_told(android):
    outside = "[typeof std, typeof os, typeof require, typeof fetch].every(t => t == 'undefined')"
    await passes(android, f'- assertTrue: "${{{outside}}}"')
    error = await fails(android, "- evalScript: ${output.user.name}")
    assert "yaml:3" in error["message"]
    assert "TypeError" in error["message"]


async def test_an_endless_repeat_ends(android, monkeypatch):
    monkeypatch.setattr(run, "MAX_STEPS_RUN", 10**9)  # a fast machine would get there first
    error = await fails(android, "- repeat: {commands: [assertVisible: Count]}", timeoutMs=1500)
    assert (error["code"], error["retryable"]) == ("TIMEOUT", False)


async def test_a_cancelled_flow_sends_no_further_touch(android, server):
    text = flow("- repeat: {commands: [tapOn: Count]}", "onFlowComplete: [tapOn: Form]\n")
    task = await android.call("run_flow", yaml=text, background=True)
    await eventually(lambda: len(android.hits) >= 2)
    await server.ok("server_cleanup", action="cancel", taskId=task[0]["taskId"])
    at_cancel = len(android.hits)
    await android.ok("tap_on", text="Toast")  # it gets the turn once the flow has let go
    await android.ok("assert_visible", text="Count")
    assert android.hits[at_cancel:] in (["toast"], ["count", "toast"])  # one may be on the wire


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
    ],
)
async def test_files_as_editors_save_them(android, tmp_path, mark, encoding):
    files = {
        "f.yaml": flow("- tapOn: Search\n- runScript: s.js\n- inputText: ü${output.word}😀"),
        "s.js": "// first\noutput.word = '日本'",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(mark + text.replace("\n", "\r\n").encode(encoding))
    await android.ok("run_flow", dir=str(tmp_path))
    assert android.device.app.fields["search"] == "ü日本😀"


async def test_a_workspace_chooses_and_orders_its_flows(android, tmp_path):
    def typing(word, header=""):
        return flow(f"- tapOn: {{id: search}}\n- inputText: {word}", header)

    config = """
flows: ["*", "more/**", "!**/skip*"]
excludeTags: slow
executionOrder: {continueOnFailure: false, flowsOrder: [Zed, broken, after]}
"""
    write(
        tmp_path / "w",
        {
            "config.yaml": config,
            "a.yaml": typing("a", "tags: [smoke]\n"),
            "after.yaml": typing("X"),
            "broken.yaml": flow("- assertTrue: false"),
            "z.yaml": typing("z", "name: Zed\ntags: [smoke]\n"),
            "slow.yaml": typing("X", "tags: [smoke, slow]\n"),
            "more/deep/b.yml": typing("b"),
            "more/skip_me.yaml": typing("X"),
            "parts/c.yaml": typing("X"),
        },
    )
    result, is_error = await android.call("run_flow", dir=str(tmp_path / "w"))
    assert is_error
    assert [(s["name"], s["passed"]) for s in result["steps"]] == [
        ("Zed", True), ("broken", False), ("after", False), ("a", True), ("b", True)
    ]  # fmt: skip
    await android.ok("run_flow", dir=str(tmp_path / "w"), includeTags=["smoke"])
    assert android.device.app.fields["search"] == "zab" + "za"


async def test_without_maestro_no_flow_of_the_suite_starts(android, tmp_path):
    write(tmp_path, {"a.yaml": flow("- tapOn: Count"), "b.yaml": flow("- assertWithAI: It is")})
    error = await android.error("run_flow", dir=str(tmp_path))
    assert error["code"] == "TOOLCHAIN_MISSING"
    assert "assertWithAI (b.yaml:3)" in error["message"]
    assert android.hits == []


async def test_a_flow_that_needs_maestro_goes_to_it_whole(tmp_path):
    with Sandbox(android=1, ios_programs={"maestro"}) as sandbox:
        sandbox.android[0].show("home")
        env = environment(sandbox.env, tmp_path / "state")
        commands = "- tapOn: ${WHAT}\n- assertVisible: {text: Welcome, newerOption: 1}"
        async with in_process(env) as server:
            phone = server.on(sandbox.android[0])
            await phone.ok("tap_on", text="Count")
            done = await passes(phone, commands, env={"WHAT": "Count"})
            assert (done["native"], len(done["steps"])) == (False, 2)
            assert "COMPLETED" in done["rawOutput"]
            error = await fails(
                phone,
                f"{commands}\n- extendedWaitUntil: {{visible: No, timeout: 1}}",
                env={"WHAT": "Count"},
            )
            assert "Maestro failed" in error["message"]
            await phone.ok("tap_on", text="Count")
        async with in_process({**env, "PODIUM_URL_SCHEMES": "demo"}) as server:
            assert (await fails(server.on(phone.device), commands))["code"] == "UNSUPPORTED"
        assert len(sandbox.runs("maestro")) == 2
        routes = [touch.route for touch in phone.device.journal.touches]
        assert routes[1] == "maestro" != routes[0] == routes[-1]


async def test_a_path_root_holds_for_what_a_flow_names(serve, android, tmp_path):
    root = tmp_path / "root"
    write(tmp_path, {"outside.yaml": flow("- tapOn: Count")})
    write(root, {"f.yaml": flow("- runFlow: ../outside.yaml")})
    phone = (await serve(PODIUM_PATH_ROOT=str(root))).on(android.device)
    assert "outside" in (await phone.error("run_flow", files=[str(root / "f.yaml")]))["message"]
    assert "outside" in (await fails(phone, f"- takeScreenshot: {tmp_path}/shot"))["message"]
    assert (android.hits, list(tmp_path.glob("*.png"))) == ([], [])


async def test_braces_are_not_left_for_maestro_to_type(android):
    error = await fails(android, '- inputText: "{{ pin }}"\n- assertWithAI: x', env={"pin": "1"})
    assert "Write ${pin}" in error["remediation"]


async def test_whatever_a_script_leaves_or_throws_is_an_answer(android, tmp_path):
    scripts = {
        "deep.js": "let a = output.deep = {}; for (let i = 0; i < 900; i++) a = a.a = {}",
        "odd.js": "output.toJSON = () => 1; output.when = new Date(0); output['\\ud800'] = 1",
        "throws.js": "throw Object.create(null)",
        "endless.js": "(function f() { f() })()",
    }
    write(tmp_path, scripts)
    commands = (f"- runScript: {{file: {tmp_path / name}, optional: true}}" for name in scripts)
    done = await passes(android, "\n".join(commands))
    assert str(done["output"].pop("deep")).count("{") == MAX_NESTING - 1
    assert done["output"] == {"when": "1970-01-01T00:00:00.000Z", "\ufffd": 1}
    thrown, overflow = done["warnings"]
    assert ("[object Object]" in thrown, "stack" in overflow) == (True, True)
