"""`podium-actors demo`: a real MCP client logs in on eight phones at once, and one hangs."""

import asyncio
import sys
import time
from dataclasses import dataclass
from typing import Any

from mcp import Client, StdioServerParameters

from podium_actors.frontends.sandboxed import sandbox_environment

ANDROID_PHONES, SIMULATORS = 4, 4
PHONES = ANDROID_PHONES + SIMULATORS
HUNG_POSITION = 3
DEADLINE_MS = 8000
START_TRIES = 5
APP = "dev.podium.demo"
LOG_IN = [
    {"action": "type", "id": "email", "text": "qa@example.com"},
    {"action": "type", "id": "password", "text": "secret"},
    {"action": "tapText", "text": "Sign in"},
    {"action": "assertVisible", "text": "Welcome"},
]


@dataclass(frozen=True)
class Outcome:
    udid: str
    seconds: float
    answer: str


async def run_demo() -> int:
    """Succeeds only if the phones themselves bear out what the server answered."""
    _say(f"Starting {PHONES} stand-in phones, Android and iOS, and the server as a client would...")
    with sandbox_environment(ANDROID_PHONES, SIMULATORS, modelled=True) as (sandbox, environ):
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "podium_actors"],
            env={**environ, "PODIUM_TIMEOUT_MS": str(DEADLINE_MS)},
        )
        async with Client(server) as client:
            backends = await asyncio.gather(*(_warm_up(client, udid) for udid in sandbox.ids))
            hung = sandbox.ids[HUNG_POSITION]
            sandbox.hang(hung)
            _say(f"{hung} now hangs. Logging in on all {PHONES} at once...\n")
            outcomes = await asyncio.gather(*(_log_in(client, udid) for udid in sandbox.ids))
        logged_in = {udid: app["logged_in"] for udid, app in sandbox.app().items()}
    _print_table(outcomes, backends, logged_in, hung)
    truthful = all((o.answer == "ok") == logged_in[o.udid] == (o.udid != hung) for o in outcomes)
    return 0 if truthful else 1


async def _call(client: Client, tool: str, **arguments: object) -> dict[str, Any]:
    return dict((await client.call_tool(tool, arguments)).structured_content or {})


async def _warm_up(client: Client, udid: str) -> str:
    """Names the backend that serves the device. Without fb-idb, that builds WebDriverAgent."""
    await _call(client, "app_launch", udid=udid, bundleId=APP)
    for _ in range(START_TRIES):
        if backend := (await _call(client, "inspect_screen", udid=udid)).get("backend"):
            return str(backend)
    return "none"


async def _log_in(client: Client, udid: str) -> Outcome:
    began = time.monotonic()
    result = await _call(client, "run_steps", udid=udid, steps=LOG_IN)
    if result.get("ok"):
        answer = "ok"
    else:
        answer = (result["results"][-1] if "results" in result else result["error"])["code"]
    return Outcome(udid, time.monotonic() - began, answer)


def _print_table(
    outcomes: list[Outcome], backends: list[str], logged_in: dict[str, bool], hung: str
) -> None:
    rows = [("Phone", "Backend", "Server's answer", "Time", "On the phone")]
    for outcome, backend in zip(outcomes, backends, strict=True):
        state = "logged in" if logged_in[outcome.udid] else "not logged in"
        note = " (hung)" if outcome.udid == hung else ""
        seconds = f"{outcome.seconds:.1f} s"
        rows.append((outcome.udid, backend, outcome.answer, seconds, state + note))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], tuple("-" * width for width in widths), *rows[1:]):
        _say("   ".join(map(str.ljust, row, widths)).rstrip())
    done = [outcome.seconds for outcome in outcomes if outcome.answer == "ok"]
    _say(
        f"\n{len(done)} of {PHONES} logged in within {max(done, default=0):.1f} s. The hung phone "
        f"held up no other, and its call ended at the {DEADLINE_MS // 1000} s deadline."
        if len(done) == PHONES - 1
        else f"\nOnly {len(done)} of the {PHONES - 1} healthy phones logged in."
    )
    _say("The phones' delays are modelled, not measured on hardware.")


def _say(line: str) -> None:
    print(line, flush=True)  # noqa: T201 - this command's output
