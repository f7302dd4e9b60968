"""The events that an app posts about itself, as interactions."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from podium_actors.formats.capture.records import Interaction, Target
from podium_actors.formats.traffic.exchange import Exchange

USUAL_PATHS = ("/__track",)
MAX_EVENT = 100_000
_MAX_WORD = 300
_SEARCHES = ("scroll", "swipe", "scrollUntilVisible", "swipeUntilVisible")
_ACTIONS = {
    **dict.fromkeys(("trackLink", "ctaClicked", "tap"), "tap"),
    **dict.fromkeys(("pageDisplayed", "screenChange"), "assertVisible"),
    "textInput": "type",
    **{name: name for name in (*_SEARCHES, "back")},
}


def is_tracking(exchange: Exchange, paths: Sequence[str]) -> bool:
    return exchange.method.upper() == "POST" and any(path in exchange.url for path in paths)


def tracked_in(exchange: Exchange, since: float) -> Interaction | None:
    body = exchange.request_body
    try:
        event = msgspec.json.decode(body.text[:MAX_EVENT]) if body else None
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    if not isinstance(event, dict) or not (action := _ACTIONS.get(_word(event, "event"))):
        return None
    identifier = _word(event, "elementId")
    label = _word(event, "elementLabel") or _word(event, "elementText")
    target = Target(id=identifier, text="" if identifier else label, label=label)
    text = ""
    if action == "type":
        text = event["text"] if isinstance(event.get("text"), str) else ""
    elif action in _SEARCHES:
        text = "up"  # an event tells no direction, and a list is mostly read downwards
    elif action == "assertVisible":
        text = _word(event, "screen")
    return Interaction(
        at=_moment(event.get("timestamp"), since, exchange.started_ms),
        action=action,
        source="tracked",
        target=target if target.name else None,
        text=text,
        options=("clear",) if action == "type" else (),
    )


def _word(event: dict[str, Any], key: str) -> str:
    value = event.get(key)
    return value.strip()[:_MAX_WORD] if isinstance(value, str) else ""


def _moment(stamp: object, since: float, sent: float) -> float:
    """The device's clock is believed only where it can be right."""
    at = stamp if isinstance(stamp, int | float) else None
    if isinstance(stamp, str):
        with suppress(ValueError, OverflowError, OSError):
            at = datetime.fromisoformat(stamp).timestamp() * 1000
    return at if at is not None and since <= at <= sent else sent
