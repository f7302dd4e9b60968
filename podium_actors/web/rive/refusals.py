"""Why the page's script did nothing, as errors."""

from collections.abc import Mapping
from typing import Any

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.rive.inventory import NOUNS
from podium_actors.ui.text import quoted

_TOOL_FOR = {
    "trigger": "rive_fire",
    **dict.fromkeys(("boolean", "number", "enum", "color"), "rive_set"),
    **dict.fromkeys(("string", "textRun"), "rive_set_text"),
}
_VALUE_FOR = {
    "boolean": "true or false",
    "number": "a number",
    "color": "#rrggbb or #rrggbbaa",
    "enum": "one of the candidates",
}


def refusal(answer: Mapping[str, Any], name: str = "") -> PodiumError:
    why, listed = answer["refused"], answer.get("listed", [])[:10]
    if why == "noInstance":
        return PodiumError(
            Code.NOT_FOUND,
            "The page has published no Rive instance, and Rive keeps no list of its own.",
            "After `const r = new Rive(...)`, add `(window.__RIVE_INSTANCES__ ??= []).push(r)`.",
        )
    if why == "notLoaded":
        return PodiumError(
            Code.NOT_ACTIONABLE,
            "The Rive instance has not loaded its file, or has been cleaned up.",
            "Check that the page can fetch the .riv file and rive.wasm, and try again.",
        )
    if why in ("whichInstance", "unknownInstance"):
        several = why == "whichInstance"
        return PodiumError(
            Code.AMBIGUOUS if several else Code.NOT_FOUND,
            f"The page has {'several Rive instances' if several else 'no such Rive instance'}.",
            "Give instance, from the candidates.",
            candidates=listed,
        )
    if why == "whichMachine":
        return PodiumError(
            Code.AMBIGUOUS,
            f"Several state machines have an input {quoted(name)}.",
            "Give stateMachine, from the candidates.",
            candidates=[{"stateMachine": machine} for machine in answer["machines"][:10]],
        )
    type_ = answer["type"]
    its_type = f"{quoted(name)} is of type {NOUNS.get(type_, type_)}, so nothing was changed."
    if why == "wrongAction":
        tool = _TOOL_FOR.get(type_)
        return invalid(its_type, f"Use {tool}." if tool else "Take a name from rive_inspect.")
    return PodiumError(
        Code.INVALID_ARGUMENT,
        its_type,
        f"Give {_VALUE_FOR.get(type_, 'text')} as value.",
        candidates=[{"value": value} for value in answer.get("values", [])[:20]],
    )
