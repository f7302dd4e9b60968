"""Runs a linked app's task, with the checks that its SDK leaves out."""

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
from podium_actors.formats.relay_frames import Hello, Outcome
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle
from podium_actors.settings import Settings
from podium_actors.ui.text import quoted
from podium_actors.web.guard import require_eval

_READS = frozenset({
    "ping", "echo", "get_stats", "get_state", "get_perf", "read_logs", "screenshot",
    "ui_traverse", "find_objects", "view_component", "wait_for",
})  # fmt: skip
_WRITES = frozenset({
    "ui_click", "tap_screen", "swipe", "long_press", "input_text", "send_key", "set_component",
    "set_active", "reload", "hot_reload", "prefs",
})  # fmt: skip
_EXACT = frozenset({"path", "fieldId"})
_SUBSTRINGS = frozenset({"key", "text", "view_type", "type"})
_MOST_LOGS, _USUAL_LOGS = 500, 50
_ALLOW = "Set actionsEnabled to true in the app."
_REMEDIES = {
    "UNKNOWN_TASK": (Code.UNSUPPORTED, "List what it offers with action tasks."),
    "TASK_INVALID": (Code.INVALID_ARGUMENT, "See the task's schema with action tasks."),
    "BAD_REQUEST": (Code.INVALID_ARGUMENT, "See the task's schema with action tasks."),
    "NOT_FOUND": (Code.NOT_FOUND, "See what is there with the task ui_traverse."),
    "NOT_INTERACTABLE": (Code.NOT_ACTIONABLE, "Choose another element, or wait for this one."),
    "ACTIONS_DISABLED": (Code.NOT_ACTIONABLE, _ALLOW),
    "ACTION_DISABLED": (Code.NOT_ACTIONABLE, _ALLOW),
    "NO_FRAME": (Code.BUSY, "Bring the app to the front, then try again."),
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

    async def check(self, task: str, payload: Payload, settings: Settings) -> Any:  # noqa: ANN401
        """Changes nothing. Returns what a click would land on, if that had to be looked up."""
        if self.hello.task(task) is None:
            raise PodiumError(
                Code.NOT_FOUND,
                f"{self.name} announces no task {quoted(task)}.",
                "Choose a candidate, or see them all with action tasks.",
                candidates=[{"task": excerpt(t.type, 60)} for t in self.hello.tasks[:40]],
            )
        if task not in _READS | _WRITES:
            require_eval(settings, f"A task of the app's own, such as {quoted(task)}, possibly")
        if self.hello.read_only and task in _WRITES and not _only_reads(task, payload):
            raise PodiumError(
                Code.NOT_ACTIONABLE, f"{self.name} is read-only, so {task} was not sent.", _ALLOW
            )
        return await self._click_target(payload) if task == "ui_click" else None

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

    async def _click_target(self, payload: Payload) -> Any:  # noqa: ANN401 - any JSON
        """An SDK clicks the first of its matches, or the root view if given nothing to match."""
        given = {key: value for key, value in payload.items() if value not in (None, "")}
        click, finder = self.hello.task("ui_click"), self.hello.task("find_objects")
        known = _EXACT | _SUBSTRINGS | (click.parameters if click else set())
        if not (locator := {key: given[key] for key in given.keys() & (known - {"index"})}):
            raise invalid("ui_click names no element.", "See its schema with action tasks.")
        if "index" in given or locator.keys() & _EXACT:
            return None
        remedy = "Give a path, or an index to choose among the matches."
        if finder is None or not locator.keys() <= (finder.parameters or _SUBSTRINGS):
            raise PodiumError(
                Code.AMBIGUOUS, "This app cannot tell how many elements match that.", remedy
            )
        matches = longest_list(found := await self.run("find_objects", locator))
        if not matches:
            raise PodiumError(Code.NOT_FOUND, "Nothing matches.", _REMEDIES["NOT_FOUND"][1])
        if len(found[matches]) > 1:
            raise PodiumError(
                Code.AMBIGUOUS,
                f"{len(found[matches])} elements match, so none was clicked.",
                remedy,
                candidates=[
                    {"index": index, "element": abridged(redact_json(match), 600)}
                    for index, match in enumerate(found[matches][:10])
                ],
            )
        return found[matches][0]


def longest_list(result: object) -> str | None:
    """The key of a result's items. Each SDK has its own word for them."""
    fields = result if isinstance(result, dict) else {}
    lists = {key: len(value) for key, value in fields.items() if isinstance(value, list) and value}
    return max(lists, key=lists.__getitem__, default=None)


def log_limit_warning(payload: Payload, result: Any) -> str | None:  # noqa: ANN401 - any JSON
    asked = payload.get("limit", payload.get("count"))
    limit = min(max(asked, 1), _MOST_LOGS) if isinstance(asked, int) else _USUAL_LOGS
    if (key := longest_list(result)) is None or len(result[key]) < limit:
        return None
    more = "raise the payload's limit" if limit < _MOST_LOGS else "filter by level or contains"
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
    if any(fields.get(key) is False for key in ("executed", "clicked")):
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
