"""Completion for bash, zsh and fish. The scripts ask the program, so they never go stale."""

import argparse
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

from podium_actors.errors import PodiumError
from podium_actors.frontends.daemon.client import every_daemon
from podium_actors.frontends.terminal.listing import schemas

# A device chooses its own serial, and a shell inserts a candidate as it is.
_HARMLESS = re.compile(r"[\w.:=@+/-]+", re.ASCII)
_SCRIPTS = {
    "bash": """\
_podium_actors() {
    local words line=${COMP_LINE:0:COMP_POINT} candidate
    read -ra words <<< "$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    # bash replaces only what follows the last = or : of a word.
    local last=${words[${#words[@]}-1]}
    local kept=${last%"${last##*[=:]}"}
    COMPREPLY=()
    while IFS= read -r candidate; do
        COMPREPLY+=("${candidate#"$kept"}")
    done < <("$1" __complete "${words[@]:1}" 2>/dev/null)
    [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
    return 0
}
complete -o default -F _podium_actors podium-actors
""",
    "zsh": """\
#compdef podium-actors
_podium_actors() {
    local -a found
    found=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    (( $#found )) || { _files; return }
    compadd -S '' -- ${(M)found:#*=}
    compadd -- ${found:#*=}
}
if [[ $funcstack[1] == _podium-actors ]]; then _podium_actors "$@"
else compdef _podium_actors podium-actors; fi
""",
    "fish": """\
function __podium_actors
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l found ($words[1] __complete $words[2..] "$last" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$last"
    end
end
complete -c podium-actors -f -a '(__podium_actors)'
""",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(_SCRIPTS))
    parser.epilog = 'As in: eval "$(podium-actors completion bash)"'


def run(args: argparse.Namespace) -> int:
    sys.stdout.write(_SCRIPTS[args.shell])
    return 0


def complete(parser: argparse.ArgumentParser, words: Sequence[str]) -> int:
    """The last of `words` is the one being typed. No candidate at all means: try files."""
    *before, typed = words or [""]
    for candidate in dict.fromkeys(_candidates(parser, before, typed)):
        if candidate.startswith(typed) and _HARMLESS.fullmatch(candidate):
            sys.stdout.write(candidate + "\n")
    return 0


def _candidates(parser: argparse.ArgumentParser, before: list[str], typed: str) -> Iterable[str]:
    given: list[str] = []
    awaited: argparse.Action | None = None
    for word in before:
        actions = parser._actions  # noqa: SLF001 - argparse has no public way to list them
        if awaited:
            awaited = None
        elif word.startswith("-"):
            awaited = next((a for a in actions if word in a.option_strings and a.nargs != 0), None)
        elif (place := _positional(parser, len(given))) and isinstance(place.choices, dict):
            if word not in place.choices:
                return ()
            parser, given = place.choices[word], []
        else:
            given.append(word)
    if not awaited and typed.startswith("-"):
        shown = (a for a in parser._actions if a.help != argparse.SUPPRESS)  # noqa: SLF001
        return (name for action in shown for name in action.option_strings)
    action = awaited or _positional(parser, len(given))
    return _values(action, given, typed) if action else ()


def _positional(parser: argparse.ArgumentParser, position: int) -> argparse.Action | None:
    places = [action for action in parser._actions if not action.option_strings]  # noqa: SLF001
    if position < len(places):
        return places[position]
    return places[-1] if places and places[-1].nargs in ("*", "+") else None


def _values(action: argparse.Action, given: list[str], typed: str) -> Iterable[str]:
    if action.choices:
        return map(str, action.choices)
    if action.metavar == "TOOL":
        return schemas()
    if action.metavar == "UDID":
        return _devices()
    tool = {"words": given[0] if given else "", "conditions": "device_set"}.get(action.dest, "")
    known = schemas().get(tool, {}).get("properties", {})
    name, equals, _ = typed.partition("=")
    if not equals:
        return (f"{name}=" for name in known)
    schema = known.get(name, {})
    values = ("true", "false") if schema.get("type") == "boolean" else schema.get("enum", ())
    return (f"{name}={value}" for value in values)


def _devices() -> list[str]:
    """From the daemons that run already: a key press starts none."""
    found: list[str] = []
    with suppress(PodiumError):
        for connection in every_daemon():
            listing = connection.ask({"tool": "view:devices"}, lambda _: None)
            found += [device["udid"] for device in listing.get("devices", ())]
    return found
