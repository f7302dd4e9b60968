"""The public surface as a list of facts. `python -m tests.contract.surface` records additions.

A fact stays true when something is added, so a fact that is gone is a break. What a caller may
leave out is a fact, and so is what a caller must give: there the break is a new one.
A break is recorded only with `--accept-breaks`.
"""

# ruff: noqa: SLF001 - argparse has no public way to list a parser
import argparse
import asyncio
import inspect
import json
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import podium_actors
from podium_actors.errors import Code
from podium_actors.frontends import cli, pytest_plugin
from podium_actors.frontends.commands import COMMANDS
from podium_actors.frontends.dashboard.routes import dashboard_routes
from podium_actors.frontends.over_http.bridge import bridge_routes
from podium_actors.frontends.over_http.mcp_endpoint import mcp_routes
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import declared, listing
from tests.harness import environment, in_process

SNAPSHOT = Path(__file__).with_name("surface.json")
NEEDED = "needed"
FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def _json(value):
    return json.dumps(value, ensure_ascii=False)


def _walk(schema, definitions, path, within=()):
    """Every schema inside one, with its path. A variant is named by its constant, as `{tap}`."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in within:
            merged = {**definitions[name], **{k: v for k, v in schema.items() if k != "$ref"}}
            yield from _walk(merged, definitions, path, (*within, name))
        return
    properties = schema.get("properties", {})
    if path.endswith("[]") and "const" in properties.get("action", {}):
        path += "{" + properties["action"]["const"] + "}"
    yield path, schema
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _walk(choice, definitions, path, within)
    for key, inner in properties.items():
        inner = {**inner, NEEDED: key in schema.get("required", ())}  # noqa: PLW2901
        yield from _walk(inner, definitions, f"{path}.{key}", within)
    for keyword, mark in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(schema.get(keyword), dict):
            yield from _walk(schema[keyword], definitions, path + mark, within)


def schema_facts(root, schema, *, given):
    """Of what is `given` by a caller, or else of what a caller gets."""
    for path, each in _walk(schema, schema.get("$defs", {}), root):
        kinds = each.get("type", [])
        facts = [kind for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]
        if given:
            facts += [f"is {_json(value)}" for value in each.get("enum", ())]
            if "const" in each and not path.endswith("}.action"):  # that one is in its path
                facts.append(f"is {_json(each['const'])}")
            facts += [f"pattern {each['pattern']}"] if "pattern" in each else []
            facts += [f"{key} {each[key]}" for key in (*FLOORS, *CEILINGS) if key in each]
            facts += (
                [f"default {_json(each['default'])}"] if each.get("default") is not None else []
            )
            facts += [NEEDED] * bool(each.get(NEEDED))
        yield path, facts


def _tools():
    for name, tool in declared().items():
        yield from schema_facts(f"tool {name}", tool.arguments.model_json_schema(), given=True)
        result = tool.result.model_json_schema(mode="serialization")
        yield from schema_facts(f"result {name}", result, given=False)
    for profile in ("lite", "core"):
        listed = listing(Settings.load({"PODIUM_PROFILE": profile}))
        yield f"profile {profile}", [entry["name"] for entry in listed]
    yield "error codes", [code.value for code in Code]


def _command(path, parser):
    yield path, []
    places = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from _command(f"{path} {name}".replace("command .", "command"), inner)
        elif not isinstance(action, argparse._HelpAction):
            places += not action.option_strings
            needed = action.required and action.nargs not in ("*", "?", "...")
            facts = ["switch" if action.nargs == 0 else "value", *[NEEDED] * needed]
            facts += [f"is {choice}" for choice in action.choices or ()]
            for flag in action.option_strings or [f"word {places}"]:
                yield f"{path}.{flag}", facts


def _settings():
    schema = Settings.model_json_schema()
    del schema["properties"]["environ"]
    yield from schema_facts("setting", schema, given=True)


def signature_facts(path, function):
    yield path, ["async"] if inspect.iscoroutinefunction(function) else ["plain"]
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        facts = [f"place {place}"] if each.kind <= each.POSITIONAL_OR_KEYWORD else []
        facts += ["by name"] * (each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)
        if each.default is each.empty:
            facts += [] if stars else [NEEDED]
        elif isinstance(each.default, str | int | float):
            facts.append(f"default {_json(each.default)}")
        if each.name != "self":
            yield f"{path}.{stars or each.name}", facts


def _python():
    for name in podium_actors.__all__:
        member, path = getattr(podium_actors, name), f"python {name}"
        if inspect.isfunction(member):
            yield from signature_facts(path, member)
            continue
        yield path, []
        if hasattr(member, "model_fields"):
            yield from schema_facts(path, member.model_json_schema(), given=True)
        for kind in getattr(member, "__mro__", ()):
            ours = kind.__module__.startswith("podium_actors")
            for key in vars(kind) if ours else ():
                if key.startswith(("_", "model_")) and key != "__init__":
                    continue
                if inspect.isfunction(value := getattr(member, key)):
                    yield from signature_facts(f"{path} {key}", value)
                else:
                    yield f"{path} {key}", []


def _pytest():
    yield "pytest fixtures", [name for name in vars(pytest_plugin) if name.startswith("podium")]
    options = argparse.ArgumentParser()
    group = SimpleNamespace(addoption=options.add_argument)
    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda _: group))
    yield from _command("pytest", options)


async def _routes():
    with tempfile.TemporaryDirectory() as state:
        # A port that nothing listens on, so that the developer's adb server is left alone.
        async with (
            in_process(environment({"ANDROID_ADB_SERVER_PORT": "1"}, state)) as server,
            mcp_routes(server.services) as mcp,
            dashboard_routes(server.services) as dashboard,
        ):
            routes = {**bridge_routes(server.services), **mcp, **dashboard}
    return [(f"route {path}", [route.method]) for path, route in routes.items()]


def collected(*sources):
    surface = {}
    for source in sources:
        for path, facts in source:
            surface.setdefault(path, set()).update(facts)
    return {path: sorted(surface[path]) for path in sorted(surface)}


async def current():
    commands = _command("command .", cli._parser(COMMANDS, COMMANDS))
    return collected(_tools(), commands, _settings(), _python(), _pytest(), await _routes())


def _limits(facts, keywords):
    words = (fact.split() for fact in facts)
    return {word[0]: float(word[1]) for word in words if word[0] in keywords}


def _changes(old, new):
    """How one item no longer serves its callers."""
    is_open = not any(fact.startswith("is ") for fact in new)
    for fact in old:
        word = fact.split()[0]
        loosened = word in (NEEDED, "pattern", *FLOORS, *CEILINGS) or (word == "is" and is_open)
        if fact not in new and not loosened and not (fact == "integer" and "number" in new):
            yield f"lost: {fact}"
    if not is_open and not any(fact.startswith("is ") for fact in old):
        yield "now takes only some values"
    if any(fact.startswith("pattern ") and fact not in old for fact in new):
        yield "has a new pattern"
    for keywords, sign in ((FLOORS, 1), (CEILINGS, -1)):
        before = _limits(old, keywords)
        for keyword, limit in _limits(new, keywords).items():
            if keyword not in before or sign * (limit - before[keyword]) > 0:
                yield f"has a tighter {keyword}"


def breaks(released, now):
    found = [f"{path} is gone" for path in released if path not in now]
    for path, facts in now.items():
        if path in released:
            found += [f"{path} {change}" for change in _changes(released[path], facts)]
        is_new_demand = NEEDED in facts and NEEDED not in released.get(path, ())
        if is_new_demand and path.rpartition(".")[0] in released:
            found.append(f"{path} is now needed")
    return found


def released():
    return json.loads(SNAPSHOT.read_text("utf-8"))["surface"]


def record(now, *, accept_breaks=False):
    found = breaks(released(), now) if SNAPSHOT.exists() else []
    sys.stderr.writelines(f"break: {line}\n" for line in found)
    if found and not accept_breaks:
        sys.exit("Nothing was recorded. Undo each break, or pass --accept-breaks.")
    lines = ",\n".join(f"{_json(path)}: {_json(facts)}" for path, facts in now.items())
    SNAPSHOT.write_text('{"version": 1, "surface": {\n' + lines + "\n}}\n", "utf-8")


if __name__ == "__main__":
    record(asyncio.run(current()), accept_breaks="--accept-breaks" in sys.argv)
