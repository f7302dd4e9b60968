"""The letter case of a suffix or a keyword, and what pasting leaves in a file."""

import json

import pytest

from podium_actors.errors import PodiumError
from podium_actors.formats.json_file import parse_json
from podium_actors.formats.user_text import decode_text
from podium_actors.formats.user_yaml import load_documents
from tests.flows.writing import flow, write


async def test_a_workspace_whose_suffixes_are_capitals(android, tmp_path):
    config = "flows: ['*.yaml']\nexcludeTags: [slow]\nexecutionOrder: {flowsOrder: [b, a]}"
    files = {
        "config.YAML": config,
        "a.YAML": flow("- tapOn: Toast"),
        "b.Yaml": flow("- tapOn: Count"),
        "c.yaml": flow("- tapOn: Crash", "tags: [slow]\n"),
    }
    write(tmp_path / "w", files)
    await android.ok("run_flow", dir=str(tmp_path / "w"))
    assert android.hits == ["count", "toast"]


async def test_a_project_whose_suffixes_are_capitals(android, server, tmp_path):
    about = {"flows": {"search": {"params": {"END": {"default": "!"}}}}}
    files = {
        "config.JSON": '{"vars": {"word": "hi"}}',
        "flows/_manifest.JSON": json.dumps(about),
        "flows/search.YML": flow("- inputText: ${END}"),
        "flows/both.JSON": '[{"type": "{{ word }}", "into": "id:search"}, {"flow": "search"}]',
    }
    write(folder := tmp_path / "p", files)
    call = {"project": str(folder)}
    await android.ok("run_flow", name="both", **call)
    await android.ok("run_flow", files=[str(folder / "flows/both.JSON")], **call)
    assert android.device.app.fields["search"] == "hi!hi!"
    assert [row["name"] for row in (await server.ok("flow_store", **call))["flows"]] == [
        "both",
        "search",
    ]
    await server.ok("flow_store", action="save", name="x", yaml=flow("- back"), tags=["t"], **call)
    assert json.loads((folder / "flows/_manifest.JSON").read_bytes())["flows"]["x"] == {
        "tags": ["t"]
    }


@pytest.mark.parametrize(
    ("command", "native"),
    [
        ("openLink: {link: 'a://b', autoVerify: FALSE, browser: No}", True),
        ("openLink: {link: 'a://b', autoVerify: Yes}", False),
        ("setDarkMode: Enabled", True),
        ("launchApp: {permissions: {location: InUse}}", False),
        ("scrollUntilVisible: {element: A, timeout: -1, speed: 110}", True),
        (f"launchApp: {{url: 'https://example.com/?q={'a' * 500}'}}", True),
    ],
)
async def test_what_maestro_takes_is_no_mistake(server, command, native):
    (row,) = (await server.ok("run_flow", yaml=flow(f"- {command}"), dryRun=True))["flows"]
    assert row["native"] is native


@pytest.mark.parametrize(
    ("parse", "text", "said"),
    [
        (load_documents, "```yaml\na: 1\n```", "f:1: this is a Markdown fence."),
        (parse_json, '```json\n{"a": 1}\n```', "f:1: this is a Markdown fence."),
        (load_documents, "a:\xa01\nb: 2", "f:1: U+00A0 looks like a space, but is none."),
        (parse_json, '{\n\xa0"a": 1}', "f:2: U+00A0 looks like a space, but is none."),
        (parse_json, '{"a": "b\xa0c" 1}', "f, line 1, column 13: Expecting ',' delimiter."),
        (parse_json, " \n", "f is empty."),
        (
            decode_text,
            "\u010a\u010a\n".encode("utf-16") + b"\0\xd8a\0",
            "f:2: this is not UTF-16 text.",
        ),
    ],
)
def test_a_refusal_names_its_cause(parse, text, said):
    with pytest.raises(PodiumError) as caught:
        parse(text, "f")
    assert caught.value.message == said
