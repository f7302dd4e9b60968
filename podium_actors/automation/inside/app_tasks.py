"""Runs a linked app's task, with the checks that its SDK leaves out."""

import math
from dataclasses import dataclass
from typing import Any

from podium_actors.bridges.relay import RunTask
from podium_actors.errors import (
    Code,
    PodiumError,
    UndeliveredError,
    excerpt,
    invalid,
    outcome_unknown,
)
from podium_actors.formats.abridge import abridged
from podium_actors.formats.redaction import redact_json, redact_text
from podium_actors.formats.relay_frames import Announced, Hello, Outcome
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle
from podium_actors.settings import Settings
from podium_actors.ui.text import quoted
from podium_actors.web.guard import require_eval

_READS = frozenset({
    "ping", "echo", "get_stats", "get_state", "get_perf", "read_logs", "screenshot",
    "ui_traverse", "find_objects", "view_component", "wait_for",
    "scene_traverse", "list_component", "get_prop", "list_dir", "read_file",
})  # fmt: skip
_WRITES = frozenset({
    "ui_click", "tap_screen", "swipe", "long_press", "input_text", "send_key", "set_component",
    "set_active", "reload", "hot_reload", "prefs", "launch_intent", "set_time_scale", "set_prop",
    "send_action", "change_scene", "reload_scene", "call_method",
})  # fmt: skip
_SCRIPTLESS = (_READS | _WRITES) - {"call_method"}
_EXACT = frozenset({"path", "fieldId"})
_SUBSTRINGS = frozenset({"key", "text", "view_type", "type"})
_MOST_LOGS, _USUAL_LOGS = 500, 50
_ALLOW = "Set actionsEnabled to true in the app."
_SCHEMA = "See the task's schema with action tasks."
_CHOOSE = "Give a path, or an index to choose among the matches."
_REMEDIES = {
    "UNKNOWN_TASK": (Code.UNSUPPORTED, "List what it offers with action tasks."),
    "TASK_INVALID": (Code.INVALID_ARGUMENT, _SCHEMA),
    "BAD_REQUEST": (Code.INVALID_ARGUMENT, _SCHEMA),
    "BAD_PATH": (Code.INVALID_ARGUMENT, "Take a path from the task find_objects."),
    "NOT_SUPPORTED": (Code.UNSUPPORTED, "Choose another task, or another element."),
    "NOT_FOUND": (Code.NOT_FOUND, "See what is there with ui_traverse or scene_traverse."),
    "NOT_INTERACTABLE": (Code.NOT_ACTIONABLE, "Choose another element, or wait for this one."),
    "ACTIONS_DISABLED": (Code.NOT_ACTIONABLE, _ALLOW),
    "ACTION_DISABLED": (Code.NOT_ACTIONABLE, _ALLOW),
    "NO_FRAME": (Code.BUSY, "Bring the app to the front, then try again."),
    "NO_WINDOW": (Code.BUSY, "Bring the app to the front, then try again."),
    "PAYLOAD_TOO_LARGE": (Code.COMMAND_FAILED, "The task has run. Ask for less."),
    "SCREENSHOT_TOO_LARGE": (Code.COMMAND_FAILED, "Give a smaller max_size."),
}
_OTHERWISE = Code.COMMAND_FAILED, "See the app's own log with the task read_logs."

Payload = dict[str, Any]


@dataclass(frozen=True)
class LinkedApp:
    relay: Handle
    name: str
    hello: Hello
    deadline: Deadline

    async def check(self, task: str, payload: Payload, settings: Settings) -> tuple[Payload, Any]:
        """Changes nothing. Returns what to send, and a click's target if that was looked up."""
        if (announced := self.hello.task(task)) is None:
            raise PodiumError(
                Code.NOT_FOUND,
                f"{self.name} announces no task {quoted(task)}.",
                "Choose a candidate, or see them all with action tasks.",
                candidates=[{"task": excerpt(t.type, 60)} for t in self.hello.tasks[:40]],
            )
        if task not in _SCRIPTLESS:
            require_eval(settings, f"A task of the app's own, such as {quoted(task)}, possibly")
        if self.hello.read_only and task in _WRITES and not _only_reads(task, payload):
            raise PodiumError(
                Code.NOT_ACTIONABLE, f"{self.name} is read-only, so {task} was not sent.", _ALLOW
            )
        if task == "ui_click":
            return await self._aimed(announced, payload)
        # Given no point, Android's SDK taps the corner of the screen, and reports success.
        if task in _WRITES and (missing := [k for k in announced.required if k not in payload]):
            raise invalid(f"{task} needs {excerpt(', '.join(missing))}.", _SCHEMA)
        return payload, None

    async def run(self, task: str, payload: Payload) -> Any:  # noqa: ANN401 - any JSON
        if self.deadline.passed:
            raise UndeliveredError(Code.TIMEOUT, f"No time was left for {task}.", "Try again.")
        try:
            outcome = await self.relay.ask(RunTask(self.name, task, payload), self.deadline)
        except UndeliveredError:
            raise
        except PodiumError as error:
            if error.code not in (Code.TIMEOUT, Code.LINK_LOST):
                raise
            late = f"{self.name} did not answer {quoted(task)} in time."
            cause = late if error.code is Code.TIMEOUT else error.message
            if _only_reads(task, payload):
                remedy = "Bring the app to the front, then try again."
                raise PodiumError(error.code, cause, remedy) from None
            raise outcome_unknown(cause) from error
        return _result(task, outcome)

    async def _aimed(self, click: Announced, payload: Payload) -> tuple[Payload, Any]:
        """An SDK clicks the first of its matches, or the root view if given nothing to match."""
        given = {key: value for key, value in payload.items() if value not in (None, "")}
        finder = self.hello.task("find_objects")
        by_path = click.parameters == {"path"}  # as Android's early releases
        known = _EXACT | _SUBSTRINGS | (finder if by_path and finder else click).parameters
        if not (locator := {key: given[key] for key in given.keys() & known - {"index", "limit"}}):
            raise invalid("ui_click names no element.", _SCHEMA)
        if self.hello.client.get("platform") == "web":
            _require_first_of_selector(given)
        if locator.keys() & _EXACT or ("index" in given and not by_path):
            return payload, None
        if finder is None or not locator.keys() <= (finder.parameters or _SUBSTRINGS):
            raise PodiumError(
                Code.AMBIGUOUS, "This app cannot tell how many elements match that.", _CHOOSE
            )
        found = await self.run("find_objects", locator)
        target = _chosen(found[key] if (key := longest_list(found)) else [], given.get("index"))
        if not by_path:
            return payload, target
        if not isinstance(target, dict) or target.get("clickable") is False:
            raise PodiumError(
                Code.NOT_ACTIONABLE,
                "That element takes no clicks, and this SDK does not pass one on to its parent.",
                "Give the path of the control around it.",
            )
        return {"path": target.get("path")}, target

    def warnings(self, task: str, payload: Payload, result: Any) -> list[str] | None:  # noqa: ANN401
        warning = None
        if task == "read_logs":
            warning = log_limit_warning(payload, result, self.hello.task(task))
        elif task == "ui_click" and isinstance(result, dict) and result.get("handled") is False:
            warning = "No listener took the click. A switch may have changed even so."
        return [warning] if warning else None


def _require_first_of_selector(given: Payload) -> None:
    """By text, the web SDK clicks the outermost holder of it. With a selector it ignores index."""
    if "selector" not in given or given.get("index") != 0:
        raise PodiumError(
            Code.UNSUPPORTED,
            "The web SDK can be trusted only to click the first match of a selector.",
            "Give a selector with index 0, or use tap_on, which reaches the page.",
        )


def _chosen(matches: list[Any], index: object) -> Any:  # noqa: ANN401 - any JSON
    if index is None and len(matches) > 1:
        raise PodiumError(
            Code.AMBIGUOUS,
            f"{len(matches)} elements match, so none was clicked.",
            _CHOOSE,
            candidates=[
                {"index": place, "element": abridged(redact_json(match), 600)}
                for place, match in enumerate(matches[:10])
            ],
        )
    place = index or 0
    if not isinstance(place, int) or not 0 <= place < len(matches):
        raise PodiumError(Code.NOT_FOUND, "Nothing matches.", _REMEDIES["NOT_FOUND"][1])
    return matches[place]


def longest_list(result: object) -> str | None:
    """The key of a result's items. Each SDK has its own word for them."""
    fields = result if isinstance(result, dict) else {}
    lists = {key: len(value) for key, value in fields.items() if isinstance(value, list) and value}
    return max(lists, key=lists.__getitem__, default=None)


def log_limit_warning(payload: Payload, result: object, task: Announced | None) -> str | None:
    declared = task.parameter("limit") if task else {}
    asked = payload.get("limit", payload.get("count", declared.get("default")))
    most = declared.get("maximum", math.inf if "default" in declared else _MOST_LOGS)
    most = most if isinstance(most, int | float) else _MOST_LOGS
    limit = min(max(asked, 1), most) if isinstance(asked, int) else _USUAL_LOGS
    key = longest_list(result)
    if key is None or not isinstance(result, dict) or len(result[key]) < limit:
        return None
    more = "raise the payload's limit" if limit < most else "filter by level or contains"
    return f"The limit of {limit} lines was reached, so there may be older ones: {more}."


def _only_reads(task: str, payload: Payload) -> bool:
    return task in _READS or (task == "prefs" and payload.get("action") in ("get", "list", None))


def _result(task: str, outcome: Outcome) -> Any:  # noqa: ANN401 - any JSON
    def said(words: object) -> str:
        return excerpt(redact_text(str(words or "no reason")[:2000]))

    if outcome.ok is not True:
        error = outcome.error if isinstance(outcome.error, dict) else {"message": outcome.error}
        name = excerpt(str(error.get("code", "TASK_FAILED")), 60)
        code, remedy = _REMEDIES.get(name, _OTHERWISE)
        raise PodiumError(code, f"The app answered {name}: {said(error.get('message'))}", remedy)
    fields = outcome.result if isinstance(outcome.result, dict) and task != "echo" else {}
    reason = said(fields.get("reason") or fields.get("error"))
    signs = ("executed", "clicked", "handled") if task == "send_key" else ("executed", "clicked")
    if any(fields.get(key) is False for key in signs):
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"The app did nothing, giving {reason}.",
            "Choose another element, or use the device's own input: tap_on, swipe.",
        )
    if task == "wait_for" and fields.get("found") is False:
        raise PodiumError(Code.TIMEOUT, "It did not appear in time.", _REMEDIES["NOT_FOUND"][1])
    if task in _READS | _WRITES and fields.keys() == {"error"}:
        raise PodiumError(_OTHERWISE[0], f"The app answered: {reason}", _OTHERWISE[1])
    return outcome.result
