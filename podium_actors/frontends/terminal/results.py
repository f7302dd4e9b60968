"""Results as people read them."""

import json

from podium_actors.frontends.outcomes import CallFailedError, Payload, checked, exit_code
from podium_actors.frontends.terminal.advice import complain
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import one_line, say, say_table, warn

_FOR_AGENTS = ("status", "ok", "next", "cursor", "nextCursor")


def done(result: Payload) -> None:
    say("ok", "green")
    if "snapshot" in result or "change" in result:
        say(result.get("snapshot") or f"(the screen: {result['change']})")
    warnings_of(result)


def facts(result: Payload) -> None:
    shown = {key: value for key, value in result.items() if key not in _FOR_AGENTS}
    for key, value in shown.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        say(f"{key}: {one_line(text)}")
    if not shown:
        done(result)


def warnings_of(result: Payload) -> None:
    for warning in filter(None, [result.get("warning"), *result.get("warnings", ())]):
        warn(f"warning: {warning}", "yellow")


def steps(result: Payload) -> None:
    """Of a batch or a flow."""
    listed = result.get("results") or result.get("steps") or ()
    say_table(
        ("RESULT", "STEP"),
        (
            (
                "ok" if step.get("ok", step.get("passed")) else "FAILED",
                step.get("name") or f"{step.get('action')} {step.get('selector', '')}".strip(),
            )
            for step in listed
        ),
    )
    if "snapshot" in result:
        say(result["snapshot"])
    if result["status"] != "ok":
        for key in ("screenshot", "trace"):
            if key in result:
                warn(f"{key}: {result[key]}")
    warnings_of(result)


def verdict(result: Payload, session: Session) -> int:
    """The exit code of a run whose result has been shown."""
    try:
        checked(result)
    except CallFailedError as error:
        if not session.as_json:
            complain(error, session.args)
        return exit_code(error)
    return 0
