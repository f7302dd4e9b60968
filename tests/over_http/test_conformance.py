"""The official conformance suite, with the tools and prompts that it calls added to ours."""

import asyncio
import io
import json
import re
from collections import ChainMap
from dataclasses import replace
from types import SimpleNamespace

from PIL import Image

from podium_actors.errors import invalid
from podium_actors.formats.media.images import Picture
from podium_actors.frontends import prompts
from podium_actors.frontends.playbooks import Argument, Playbook, playbooks
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Done, Effect, Toolset
from tests.over_http.client import node, served

APPLICABLE = {
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-error",
    "tools-call-with-progress",
    "prompts-list",
    "prompts-get-simple",
    "prompts-get-with-args",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
}
# Capabilities that the server does not declare, and content that it never sends.
NOT_OFFERED = re.compile(
    "logging|completion|resource|sampling|elicitation|sse-polling"
    "|audio|mixed-content|prompts-get-with-image|json-schema-2020-12"
)
theirs = Toolset("conformance")


class Pictured(Done):
    def picture(self):
        Image.new("RGB", (1, 1)).save(data := io.BytesIO(), "PNG")
        return Picture(data.getvalue(), "image/png", 1, 1)


@theirs.tool(Effect.READS)
async def simple_text(_: Arguments, __: Context) -> Done:
    return Done()


@theirs.tool(Effect.READS)
async def image_content(_: Arguments, __: Context) -> Pictured:
    return Pictured()


@theirs.tool(Effect.READS)
async def error_handling(_: Arguments, __: Context) -> Done:
    raise invalid("It fails, as it should.", "None is needed.")


@theirs.tool(Effect.READS)
async def tool_with_progress(_: Arguments, ctx: Context) -> Done:
    for step in range(20):  # reports are paced, and the suite wants three
        ctx.progress(f"step {step}")
        await asyncio.sleep(0.1)
    return Done()


async def test_every_scenario_passes_or_is_of_something_not_offered(server, tmp_path, monkeypatch):
    pair = tuple(Argument(name, "a word", required=True) for name in ("arg1", "arg2"))
    books = {
        name: Playbook(name, "For the suite.", arguments, "Do nothing.")
        for name, arguments in (("test_simple_prompt", ()), ("test_prompt_with_arguments", pair))
    }
    monkeypatch.setattr(prompts, "playbooks", lambda: playbooks() | books)
    tools = ChainMap({f"test_{tool.name}": tool for tool in theirs.tools}, server.services.tools)
    async with served(SimpleNamespace(services=replace(server.services, tools=tools))) as web:
        run = ("server", "--url", f"{web.url}/mcp", "--suite", "all", "--output-dir", "results")
        done = await asyncio.to_thread(node, "conformance", "dist/index.js", *run, home=tmp_path)

    checks = {
        re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]: json.loads(
            path.read_text()
        )
        for path in tmp_path.glob("results/*/checks.json")
    }
    assert {name for name in checks if not NOT_OFFERED.search(name)} == APPLICABLE, done.stderr
    for name in APPLICABLE:
        assert {check["status"] for check in checks[name]} - {"INFO"} == {"SUCCESS"}, checks[name]
        assert "UNKNOWN_TOOL" not in str(checks[name])  # the suite would take that as an answer
