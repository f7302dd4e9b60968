"""`podium-actors demo`: a real MCP client logs in on eight phones at once, and one hangs.

Then one scenario spans two of them.
"""

import asyncio
import os
import secrets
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
            env={**_without_settings(environ), "PODIUM_TIMEOUT_MS": str(DEADLINE_MS)},
        )
        async with Client(server) as client:
            backends = await asyncio.gather(*(_warm_up(client, udid) for udid in sandbox.ids))
            hung = sandbox.ids[HUNG_POSITION]
            sandbox.hang(hung)
            _say(f"{hung} now hangs. Logging in on all {PHONES} at once...\n")
            outcomes = await asyncio.gather(*(_log_in(client, udid) for udid in sandbox.ids))
            logged_in = {udid: app["logged_in"] for udid, app in sandbox.app().items()}
            _print_table(outcomes, backends, logged_in, hung)
            code = str(100_000 + secrets.randbelow(900_000))
            answered = await _pass_a_code(client, code, sandbox.ids[0], sandbox.simulators[0])
        (receiver,) = sandbox.app(sandbox.simulators[0]).values()
    typed = receiver["fields"].get("name") or "nothing"
    _say(f"Android sent {code}, and the field on iOS holds {typed}.")
    _say("\nThe phones' delays are modelled, not measured on hardware.")
    truthful = all((o.answer == "ok") == logged_in[o.udid] == (o.udid != hung) for o in outcomes)
    return 0 if truthful and answered and typed == code else 1


def _without_settings(environ: dict[str, str]) -> dict[str, str]:
    """The user's own, such as a profile or another sandbox, would change what the demo meets."""
    own = {item for item in os.environ.items() if item[0].startswith(("PODIUM_", "DEVICETOOLS_"))}
    return {k: v for k, v in environ.items() if (k, v) not in own or k == "PODIUM_STATE_DIR"}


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


async def _pass_a_code(client: Client, code: str, android: str, ios: str) -> bool:
    _say("\nOne scenario on two phones: a code sent in the chat on Android is typed on iOS...\n")
    steps = [
        {"on": ["android", "ios"], "open": "demo://chat"},
        {"on": "android", "type": f"Your code is {code}", "into": "id:message", "submit": True},
        {
            "parallel": [
                {"on": "android", "read": "id:chat_line", "pattern": r"\d{6}$", "as": "code"},
                {"on": "ios", "open": "demo://form"},
            ]
        },
        {"on": "ios", "type": "{{ code }}", "into": "id:name"},
    ]
    devices = {"android": android, "ios": ios}
    result = await _call(client, "run_scenario", devices=devices, steps=steps)
    for step in result.get("results", ()):
        said = step.get("error") or step.get("text") or step.get("value") or ""
        verdict = "ok" if step["ok"] else "failed"
        _say(f"{step['on']:<9} {step['action']:<9} {verdict:<7}{said}".rstrip())
    _say(result["error"]["message"] if "error" in result else "")
    return bool(result.get("ok"))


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


def _say(line: str) -> None:
    print(line, flush=True)  # noqa: T201 - this command's output
