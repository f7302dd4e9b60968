"""The tools' advice names tools and arguments. Here it names commands and options."""

import re
from argparse import Namespace

from podium_actors.errors import PodiumError
from podium_actors.frontends.terminal.listing import schemas
from podium_actors.frontends.terminal.text import one_line, warn

_CANDIDATES_SHOWN = 10
_WRONG_ARGUMENTS = re.compile(r"Wrong arguments for \w+: ")

COMMANDS_FOR = {
    'inspect_screen with format "text"': "snapshot",
    "inspect_screen": "snapshot",
    "device_list": "devices",
    "podium_health": "doctor",
    "server_cleanup with action restart": "doctor --recover",
    "device_boot": "boot",
    "driver_setup with force true": "setup --force",
    "driver_setup with team": "setup --team ID",
    "driver_setup": "setup",
    "The project tool": "init",
    "project with action init": "init",
    "tools/list": "tools",
    "device_logs with action start": "logs start",
    "app_launch with restart:true": "app launch --restart",
    "app_launch": "app launch",
    "app_install": "app install",
    "app_uninstall": "app uninstall",
    "app_list": "app list",
    "device_set with restore": "settings --restore",
    'press_key with key "hide"': "key hide",
    'press_key "back"': "back",
    'press_key "power"': "key power",
    'press_key "enter"': "key enter",
    "flow_store's list": "flow list",
    "run_flow": "flow run",
    "handle_alert": "alert",
    "open_url": "open",
    "input_text": "type",
    "tap_on": "tap",
}
# Each holds only for a verb that has the option.
OPTIONS_FOR = {
    "sinceMinutes": "--since",
    "maxLines": "--lines",
    "timeoutMs": "--timeout",
    "durationMs": "--duration",
    "includeTags": "--include-tags",
    "excludeTags": "--exclude-tags",
    "raw true": "--raw",
    "clear true": "--clear",
    "scroll true": "--scroll",
    "new: true": "--new",
    "shard: true": "--shard",
    "with pattern": "with --grep",
    "in env": "with --var",
    "as button": "as --button",
    "Pass index": "Pass --index",
    "Pass the index": "Pass the --index",
    "Pass steps": "Pass --steps",
    "Pass project": "Pass --project",
    "pass project": "pass --project",
    "Pass udid": "Pass --device",
    "this bundleId": "this --app",
    "leave bundleId out": "leave --app out",
}
_PLAIN_WORDS_FOR = {"a bundleId": "an app's id", "bundleId": "the app's id", "a udid": "an id"}


def complain(error: PodiumError, args: Namespace) -> None:
    message, remedy = error.message, error.remediation
    if not (wrong := _WRONG_ARGUMENTS.match(message)):
        remedy = in_our_words(remedy, args)  # the message may quote the screen, so it stays whole
    elif args.command not in ("call", "settings"):  # these take the tool's own names
        problems = re.sub(r"(timeoutMs should [^;\d]*)(\d+)", _in_seconds, message[wrong.end() :])
        message = in_our_words(problems, args)
        remedy = f"See `podium-actors {args.command} -h`."
    warn(f"podium-actors: {message}", "red")
    for candidate in error.candidates[:_CANDIDATES_SHOWN]:
        warn("  " + "  ".join(f"{key}={one_line(_brief(v))}" for key, v in candidate.items()))
    warn(remedy)


def in_our_words(advice: str, args: Namespace) -> str:
    if advice.startswith("Did you mean"):  # a name, to be typed as it is
        return advice
    commands = {tool: f"call {tool}" for tool in schemas() if "_" in tool} | COMMANDS_FOR
    if args.command == "waypoint":
        commands["flow_store's list"] = "waypoint list"
    words = {phrase: f"`podium-actors {command}`" for phrase, command in commands.items()}
    if args.command != "call":
        words |= _PLAIN_WORDS_FOR
        words |= {theirs: ours for theirs, ours in OPTIONS_FOR.items() if _has(args, ours)}
    phrases = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    # Not inside a path, a file's name, or quotes.
    pattern = rf"""(?<![\w/\\.`"'=-])(?:{phrases})(?![\w/\\-]|\.\w)"""
    advice = re.sub(pattern, lambda found: words[found[0]], advice)
    return advice.replace("Call `", "Run `").replace(" call `", " run `")


def _has(args: Namespace, phrase: str) -> bool:
    return phrase.partition("--")[2].split()[0].replace("-", "_") in args


def _in_seconds(limit: re.Match[str]) -> str:
    return f"{limit[1]}{int(limit[2]) / 1000:g}"


def _brief(value: object) -> object:
    return ",".join(map(str, value.values())) if isinstance(value, dict) else value
