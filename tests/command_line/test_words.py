"""What needs no server: reading a command, and wording advice."""

import ast
from pathlib import Path

import pytest

import podium_actors
from podium_actors.frontends import cli
from podium_actors.frontends.commands import COMMANDS
from podium_actors.frontends.daemon import address
from podium_actors.frontends.terminal import advice, flows
from podium_actors.frontends.terminal.calling import typed
from podium_actors.settings import Settings


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("tpa", 1, "did you mean tap?"),
        ("tap", 1, "required: TARGET"),
        ("--sandbox 0 tap Count", 1, "from 1 to"),
        ("tap Count --timeout nan", 1, "number of seconds"),
        ("--nonsense", 2, "unrecognized"),
        ("--sandbox 0", 2, "from 1 to"),
        ("--sandbox", 2, "expected one"),
        ("--sandbox 0 demo", 2, "from 1 to"),
        ("demo more", 2, "unrecognized"),
        ("--project . demo", 2, "do not apply to demo"),
        ("--json demo", 2, "do not apply to demo"),
        ("--json install cursor --dry-run", 1, "do not apply to install"),
        ("--json", 2, "do not apply to the MCP server"),
        ("selftest", 2, "required: UDID"),
    ],
)
def test_wrong_usage_is_1_for_a_verb_and_2_for_the_server_and_its_trials(line, code, said, capsys):
    with pytest.raises(SystemExit) as ended:
        cli.main(line.split())
    assert ended.value.code == code
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "theirs", "ours"),
    [
        ("logs", "Read the past with sinceMinutes.", "Read the past with --since."),
        ("call device_logs", "Use sinceMinutes.", "Use sinceMinutes."),
        ("tap x", "Pass scroll true, or timeoutMs.", "Pass --scroll, or --timeout."),
        ("measure x", "Pass scroll true.", "Pass scroll true."),
        ("tap x", "Call driver_setup with force true.", "Run `podium-actors setup --force`."),
        ("tap x", "Then call crash_list.", "Then run `podium-actors call crash_list`."),
        (
            "tap x",
            "See /a/tap_on, tap_on.yaml, my_tap_on.",
            "See /a/tap_on, tap_on.yaml, my_tap_on.",
        ),
        ("waypoint list", "See flow_store's list.", "See `podium-actors waypoint list`."),
    ],
)
def test_advice_names_what_can_be_typed(line, theirs, ours):
    assert advice.in_our_words(theirs, cli._parse(line.split())) == ours  # noqa: SLF001


def test_each_reworded_phrase_is_one_that_a_tool_says():
    files = set(Path(podium_actors.__file__).parent.rglob("*.py")) - {Path(advice.__file__)}
    wanted = {phrase for phrase in advice.COMMANDS_FOR | advice.OPTIONS_FOR if " " in phrase}
    texts = [file.read_text("utf-8") for file in files]
    unseen = {phrase for phrase in wanted if not any(phrase in text for text in texts)}
    # A long sentence is split over lines, which parsing joins.
    assert not {
        phrase
        for phrase in unseen
        if not any(
            phrase in ast.unparse(ast.parse(text)) for text in texts if phrase.split()[0] in text
        )
    }


def test_call_reads_each_value_as_its_arguments_type():
    words = ["text=007", "ref=7", "clear=true", '{"udid": "a"}', "target=a=b"]
    wanted = {"text": "007", "ref": 7, "clear": True, "udid": "a", "target": "a=b"}
    assert typed("input_text", words) == wanted
    assert typed("run_matrix", ["udids=1,b", 'axes={"a": [1]}']) == {
        "udids": ["1", "b"],
        "axes": {"a": [1]},
    }


def test_a_flows_file_is_known_whatever_the_case_of_its_suffix():
    assert flows._source("a/Log.in.JSON") == {"dir": "a", "name": "Log.in"}  # noqa: SLF001
    assert flows._source("A.YML") == {"files": ["A.YML"]}  # noqa: SLF001


def test_a_daemon_gets_every_relative_path_of_a_setting_from_the_commands_folder():
    names = [
        field.alias
        for field in Settings.model_fields.values()
        if "Path" in str(field.annotation) or "The path of" in (field.description or "")
    ]
    given = dict.fromkeys(names, str(Path("a", "b")))
    assert address.of_a_daemon(given) == dict.fromkeys(names, str(Path.cwd() / "a" / "b"))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([*command.split(), "--help"])
    assert f"usage: podium-actors {command}" in capsys.readouterr().out
