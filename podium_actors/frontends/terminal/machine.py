"""The verbs for this machine's devices, programs and daemons."""

from argparse import Namespace

from podium_actors.frontends.daemon.client import STOPPING_S, every_daemon
from podium_actors.frontends.outcomes import (
    EXIT_ENVIRONMENT,
    EXIT_UNREACHABLE,
    CallFailedError,
    Payload,
    exit_code,
)
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.advice import in_our_words
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import say, say_table, warn
from podium_actors.frontends.terminal.verb import TIMEOUT, arg, flag, verb


@verb()
def devices(args: Namespace, session: Session) -> None:
    session.show(session.call("view:devices"), lambda result: _devices(result, args))


def _devices(result: Payload, args: Namespace) -> None:
    keys = ("udid", "platform", "name", "state", "remediation")
    rows = [[one.get(key) for key in keys] for one in result["devices"]]
    say_table(("DEVICE", "PLATFORM", "NAME", "STATE", "TO DO"), rows)
    for source, error in result["errors"].items():
        warn(f"{source}: {in_our_words(error, args)}", "yellow")
    if not any(one["ready"] for one in result["devices"]):
        warn("No device is ready. `export PODIUM_SANDBOX=1` gives a stand-in to try things on.")


@verb(
    arg("udid", metavar="UDID", help="a simulator, an emulator's AVD, or browser"),
    flag("--window", "also open Simulator.app"),
    TIMEOUT,
)
def boot(args: Namespace, session: Session) -> None:
    booted = session.call(
        "device_boot", udid=args.udid, window=args.window or None, timeoutMs=args.timeout
    )
    session.show(booted, results.facts)


@verb(
    arg("--udid", help="the same as --device"),
    arg("--team", metavar="ID", help="the team that signs it; needed if there are several"),
    flag("--force", "build it again"),
    flag("--fetch", "download its source from GitHub first"),
    TIMEOUT,
)
def setup(args: Namespace, session: Session) -> None:
    wish = {"udid": args.udid, "team": args.team, "force": args.force, "timeoutMs": args.timeout}
    result = session.call("driver_setup", fetch=args.fetch, **wish)
    session.show(result, results.facts)
    for step in () if session.as_json else result.get("next", ()):
        say(in_our_words(step, args))


@verb(flag("--recover", "first restart our own links and drivers, and end what dead servers left"))
def doctor(args: Namespace, session: Session) -> int:
    """Exits with 2 for a fault in the project, and with 3 unless every device can be read."""
    checks: list[Payload] = []
    if args.recover:
        checks.append(_recovery(session))
    health = session.call("podium_health")
    fixes = health.get("fixes", {})
    checks += [
        _check(name, "ok" if found else "missing", fixes.get(name, ""))
        for name, found in health["toolchain"].items()
    ]
    checks.append(_tried(session, "project", "path", "view:project"))
    listing = session.call("view:devices")
    checks += [_check(name, "missing", error) for name, error in listing["errors"].items()]
    attached = [d["udid"] for d in listing["devices"] if d["ready"] or "remediation" in d]
    for udid in session.devices or attached:
        checks.append(_tried(session, udid, "backend", "inspect_screen", udid=udid, format="json"))
    if not (session.devices or attached):
        usable = health["gestureBackend"] != "none"
        code = EXIT_UNREACHABLE if usable else EXIT_ENVIRONMENT
        checks.append(_check("devices", "FAILED", "None is attached or booted.", code))
    code = min((check["exit"] for check in checks if check["exit"]), default=0)
    rows = [(check["name"], check["state"], in_our_words(check["note"], args)) for check in checks]
    report = {"status": "failed" if code else "ok", "version": health["version"], "checks": checks}
    session.show(report, lambda _: say_table(("CHECK", "STATE", "NOTE"), rows))
    return int(code)


def _check(name: str, state: str, note: str, code: int = 0) -> Payload:
    return {"name": name, "state": state, "note": note, "exit": code}


def _recovery(session: Session) -> Payload:
    try:
        cleaned = session.call("server_cleanup", action="all")
    except CallFailedError as error:
        return _check("recover", "FAILED", f"{error.message} {error.remediation}", exit_code(error))
    counts = (f"{key} {len(cleaned[key])}" for key in ("cancelled", "restarted", "reaped"))
    return _check("recover", "ok", ", ".join(counts))


def _tried(session: Session, name: str, key: str, tool: str, /, **arguments: object) -> Payload:
    try:
        return _check(name, "ok", str(session.call(tool, **arguments).get(key, "")))
    except CallFailedError as error:
        code = max(exit_code(error), EXIT_ENVIRONMENT)
        return _check(name, "FAILED", f"{error.message} {error.remediation}", code)


@verb(arg("action", nargs="?", choices=("status", "stop"), default="status"))
def daemon(args: Namespace, session: Session) -> int:
    """Both cover all of your daemons. One starts by itself, and ends when it is idle."""
    found = []
    for connection in every_daemon():
        state = "running"
        if args.action == "stop":
            state = "stopped" if connection.dismiss("now", STOPPING_S) else "stopping"
        pid = connection.greeting.get("pid")
        found.append({"pid": pid, "state": state, "socket": connection.path})
    rows = [tuple(one.values()) for one in found]
    session.show(
        {"status": "ok", "daemons": found},
        lambda _: say_table(("PID", "STATE", "SOCKET"), rows) if rows else warn("None is running."),
    )
    return EXIT_ENVIRONMENT if any(one["state"] == "stopping" for one in found) else 0
