"""The verbs for batches, saved flows, waypoints and the project."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from podium_actors.errors import Code
from podium_actors.frontends.outcomes import CallFailedError, Payload, SetupError
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import say, say_json, say_table
from podium_actors.frontends.terminal.verb import VARIABLES, arg, flag, json_in, need, text_in, verb

_STEPS = {"metavar": "JSON", "help": "a list of steps; or @FILE, or - for stdin"}


def variables(args: Namespace) -> dict[str, str] | None:
    return dict(args.var) if args.var else None


def is_maestro(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


@contextmanager
def missing_flows() -> Iterator[None]:
    """A flow that is not there never ran, so its exit code is a missing file's."""
    try:
        yield
    except CallFailedError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        raise SetupError.like(error) from None


def _steps(given: str | None) -> object:
    """A saved flow's file will do too."""
    steps = None if given is None else json_in(given)
    return steps.get("steps", steps) if isinstance(steps, dict) else steps


@verb(
    arg("--steps", required=True, **_STEPS),
    VARIABLES,
    arg("-s", "--snapshot", action="store_true", help="print the screen at the end"),
)
def run(args: Namespace, session: Session) -> int:
    """As in `run --steps '[{"tap": "Sign in"}, {"wait": "Welcome"}]'`."""
    steps = _steps(args.steps)
    session.progress.steps = len(steps) if isinstance(steps, list) else 0
    result = session.outcome("run_steps", steps=steps, env=variables(args), snapshot=args.snapshot)
    session.show(result, results.steps)
    return results.verdict(result, session)


@verb(
    arg("action", choices=("run", "list", "save", "show", "delete")),
    arg("name", nargs="?", metavar="NAME", help="with run, also the path of a flow's file"),
    VARIABLES,
    arg("--steps", **_STEPS),
    arg("--yaml", metavar="FILE", help="with save: a Maestro flow, or - for stdin"),
    arg("--description", metavar="TEXT", help="with save"),
)
@missing_flows()
def flow(args: Namespace, session: Session) -> int:
    if args.action == "list":
        session.show(session.whole("flow_store", "flows"), _flows)
        return 0
    name = need(args.name, "a name", f"flow {args.action}")
    if args.action == "run":
        result = session.whole("run_flow", "steps", **_source(name), env=variables(args))
        session.show(result, results.steps)
        return results.verdict(result, session)
    if args.action == "save":
        held = {"steps": _steps(args.steps), "yaml": args.yaml and text_in(args.yaml)}
        saved = session.call(
            "flow_store", action="save", name=name, description=args.description, **held
        )
        session.show(saved, lambda result: say(result["path"]))
    elif args.action == "show":
        session.show(session.whole("flow_store", "steps", action="get", name=name), _flow)
    else:
        session.show(session.call("flow_store", action="delete", name=name), results.done)
    return 0


def _source(name: str) -> Payload:
    if is_maestro(name):
        return {"files": [name]}
    if name.lower().endswith(".json"):
        folder, file = os.path.split(name)
        return {"dir": folder or ".", "name": file[: -len(".json")]}
    return {"name": name}


def _flows(result: Payload) -> None:
    rows = (
        (one["name"], ",".join(one.get("tags", ())), one.get("description") or one.get("error"))
        for one in result["flows"]
    )
    say_table(("NAME", "TAGS", "ABOUT"), rows)


def _flow(result: Payload) -> None:
    if "yaml" in result:
        say(result["yaml"].removesuffix("\n"))
    elif "steps" in result:
        say_json(result["steps"], indent=2)
    else:
        results.facts(result)


@verb(
    arg("action", choices=("mark", "goto", "list", "delete")),
    arg("name", nargs="?", metavar="NAME"),
    arg("--steps", **_STEPS),
    VARIABLES,
)
def waypoint(args: Namespace, session: Session) -> int:
    """With no --steps, mark keeps the route taken since `app launch`."""
    if args.action == "list":
        names = session.call("flow_store").get("waypoints", [])
        listing = {"status": "ok", "waypoints": names}
        session.show(listing, lambda _: say_table(("NAME",), zip(names)))
        return 0
    wish = {"name": need(args.name, "a name", f"waypoint {args.action}"), "env": variables(args)}
    action = "unmark" if args.action == "delete" else args.action
    result = session.outcome("flow_store", action=action, steps=_steps(args.steps), **wish)
    session.show(result, results.facts)
    return results.verdict(result, session)


@verb(
    arg("action", nargs="?", choices=("get", "set"), default="get"),
    arg("key", nargs="?", metavar="KEY", help="dotted, as in timeouts.wait_seconds"),
    arg("value", nargs="?", metavar="VALUE"),
    flag("--new", "with set: allow a key that is not known"),
)
def config(args: Namespace, session: Session) -> None:
    wish = {"action": args.action, "key": args.key, "value": args.value, "new": args.new}
    session.show(session.call("project", **wish), results.done if args.action == "set" else _config)


def _config(result: Payload) -> None:
    if isinstance(value := result.get("config", result.get("value")), str):
        say(value)
    else:
        say_json(value, indent=2)


@verb(
    arg("folder", nargs="?", default=".", metavar="DIR", help="or rive-e2e, for a Rive test kit"),
)
def init(args: Namespace, session: Session) -> None:
    """Adds what is missing, and changes no value. See also `init rive-e2e -h`."""
    session.show(session.call("project", action="init", project=args.folder), results.facts)
