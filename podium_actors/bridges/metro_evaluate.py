"""Runs an expression in a React Native app, once, and waits for its promise."""

import json
import secrets
from functools import cache
from pathlib import Path
from typing import Any

from podium_actors.bridges.cdp import decode_message
from podium_actors.bridges.metro_link import Command
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.formats.redaction import redact_text
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload

MAX_VALUE = 8 * 2**20  # characters of JSON
_LONGEST_PAUSE_S = 0.1


@cache
def _script() -> str:
    return Path(__file__).with_name("metro_evaluate.js").read_text("utf-8")


async def evaluate(link: Handle, expression: str, deadline: Deadline) -> Any:  # noqa: ANN401
    """Time-outs and lost links are left as they are: only the caller knows if it may write."""
    ticket, script = f"t{secrets.token_hex(8)}", await offload(_script, owner="metro")

    async def run(source: str | None) -> dict[str, Any]:
        call = f"{script}({json.dumps(ticket)}, {json.dumps(source)}, {MAX_VALUE})"
        params = {"expression": call, "returnByValue": True}
        answer = await link.ask(Command("Runtime.evaluate", params), deadline)
        text = (answer.get("result") or {}).get("value")
        if isinstance(text, str) and (outcome := decode_message(text.encode())):
            return outcome
        if text == "{}":  # undefined
            return {}
        return {"thrown": str(answer.get("exceptionDetails") or answer)}

    outcome, pause = await run(expression), 0.005
    while "pending" in outcome:
        await deadline.nap(pause)
        pause = min(pause * 2, _LONGEST_PAUSE_S)
        try:
            outcome = await run(None)
        except PodiumError as error:
            why = "had not settled in time" if deadline.passed else f"was lost. {error.message}"
            code = Code.TIMEOUT if deadline.passed else Code.LINK_LOST
            raise PodiumError(code, f"The promise {why}.", "Raise timeoutMs.") from None
    return _value(outcome)


def _value(outcome: dict[str, Any]) -> Any:  # noqa: ANN401 - any JSON
    if "gone" in outcome:
        raise PodiumError(
            Code.LINK_LOST, "The app reloaded before the promise settled.", "Try again."
        )
    if "unfit" in outcome:
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The expression ran, but its value cannot be returned: {excerpt(outcome['unfit'])}.",
            "Ask for a part of it.",
        )
    if "thrown" in outcome:
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The expression threw: {excerpt(redact_text(outcome['thrown'][:2000]))}",
            "It sees only globals, and is not transpiled: write ES5, without require or import.",
        )
    return outcome.get("value")
