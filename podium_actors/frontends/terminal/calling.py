"""`call` and `tools`: every tool, from its declaration."""

import json
from argparse import Namespace
from collections.abc import Sequence

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.frontends.outcomes import Payload
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.listing import schemas
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import say, say_json, say_table
from podium_actors.frontends.terminal.verb import arg, json_in, verb


def typed(tool: str, words: Sequence[str]) -> Payload:
    """A value is read as its argument's type, so that `text=007` stays text."""
    known = schemas().get(tool, {}).get("properties", {})
    arguments: Payload = {}
    for word in words:
        name, equals, text = word.partition("=")
        if word == "-" or word.lstrip().startswith(("{", "@")):
            if not isinstance(given := json_in(word), dict):
                raise invalid("The arguments must be a JSON object.", 'Write {"name": value}.')
            arguments |= given
        elif name and equals:
            arguments[name] = _value(text, known.get(name, {}))
        else:
            raise invalid(
                f"Argument {words.index(word) + 1} has no name.",
                "Write NAME=VALUE, a JSON object, @FILE, or - for stdin.",
            )
    return arguments


def _value(text: str, schema: Payload) -> object:
    kinds = schema.get("type", "string")
    if kinds == "string":
        return text
    if kinds == "array" and not text.lstrip().startswith("["):
        return [_value(part, schema.get("items", {})) for part in text.split(",")]
    if kinds in ("array", "object"):
        return json_in(text)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text  # where that will not do, the tool says what would
    return text if value is None else value


@verb(
    arg("tool", metavar="TOOL", help="`podium-actors tools` lists them"),
    arg("words", nargs="*", metavar="NAME=VALUE", help="or a JSON object, @FILE, or - for stdin"),
)
def call(args: Namespace, session: Session) -> int:
    """As in `call tap_on target=Count snapshot=true`. A list is a,b,c or JSON."""
    arguments = typed(args.tool, args.words)
    if session.devices and "udids" in schemas().get(args.tool, {}).get("properties", ()):
        arguments.setdefault("udids", session.devices)
    result = session.outcome(args.tool, **arguments)
    session.show(result, lambda _: say_json(result, indent=2))
    return results.verdict(result, session)


@verb(arg("tool", nargs="?", metavar="TOOL", help="show its arguments"))
def tools(args: Namespace, session: Session) -> None:
    listing = session.call("view:tools")
    if args.tool is None:
        rows = [(t["name"], t["description"].partition(". ")[0][:90]) for t in listing["tools"]]
        session.show(listing, lambda _: say_table(("TOOL", "DOES"), rows))
    elif tool := next((tool for tool in listing["tools"] if tool["name"] == args.tool), None):
        session.show({"status": "ok", **tool}, _tool)
    else:
        raise PodiumError(Code.UNKNOWN_TOOL, f"There is no tool {args.tool}.", "See tools/list.")


def _tool(tool: Payload) -> None:
    schema = tool["inputSchema"]
    say(tool["description"])
    say_table(
        ("ARGUMENT", "TAKES", "", "ABOUT"),
        (
            (
                name,
                _takes(one),
                "required" * (name in schema.get("required", ())),
                one.get("description"),
            )
            for name, one in schema["properties"].items()
        ),
    )


def _takes(schema: Payload) -> str:
    kinds = schema.get("enum") or schema.get("type", "JSON")
    return kinds if isinstance(kinds, str) else "|".join(map(str, kinds))
