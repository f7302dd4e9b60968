"""Turns what is done to a device into interactions that hold no secret."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from podium_actors.automation.capture.naming import button_at, target_for, target_of
from podium_actors.automation.steps import Entry, Touch
from podium_actors.automation.witness import Deed
from podium_actors.devices.device import Device
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.capture.records import Interaction, Target
from podium_actors.formats.redaction import MASK, redact_json, redact_text, redact_url
from podium_actors.ui.geometry import Point
from podium_actors.ui.inference import Guess
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.select.selector import Selector

SECURE_INPUT = "SECURE_INPUT"
_SHORTEST_WITHIN = 4  # a shorter secret counts only as a whole text
_MAY_HAVE_LANDED = (Code.OUTCOME_UNKNOWN, Code.ASSERTION_FAILED, Code.UNVERIFIABLE)
_SEARCHES = ("scrollUntilVisible", "swipeUntilVisible")


def wall_ms() -> float:
    return time.time() * 1000


class Scribe:
    """The `Witness` of a session."""

    def __init__(self, device: Device, keep: Callable[[Interaction], None]) -> None:
        self.device = device
        self.secrets: set[str] = set()
        self._keep = keep
        self._variables: dict[object, str] = {}  # by value, or by field where that is not known
        self._aim: tuple[Screen, Element, Point, int] | None = None
        self._open: Deed | None = None
        self._flow: Deed | None = None
        self._flows = 0

    @property
    def busy(self) -> bool:
        return bool(self._open or self._flow)

    def aimed(self, screen: Screen, element: Element, point: Point) -> None:
        self._aim = screen, element, point, self.device.stillness.writes

    def conceal(self, text: str) -> None:
        self.secrets.add(text)

    def saw(self, selector: Selector, *, gone: bool) -> None:
        target = target_of(selector, None if gone else self.device.stillness.latest)
        self._note(wall_ms(), "assertNotVisible" if gone else "assertVisible", target=target)

    @contextmanager
    def doing(self, deed: Deed) -> Iterator[Deed]:
        if outer := self._open:
            yield deed
            if outer.action in _SEARCHES:
                outer.points, outer.done = deed.points, True
            return
        at, aim = wall_ms(), self._fresh_aim()
        if deed.action == "flow":
            self._flow, self._flows = deed, self._flows + 1
        else:
            self._open = deed
        doubt = "whether it happened is not known"
        try:
            yield deed
            doubt = ""
        except PodiumError as error:
            deed.done &= error.code in _MAY_HAVE_LANDED or deed.action in (*_SEARCHES, "flow")
            raise
        finally:
            if deed.done:
                self._note(
                    at, **{"action": deed.action, "doubt": doubt, **self._keys(deed, aim, at)}
                )
            self._open, self._flow = None, None if deed is self._flow else self._flow

    def inferred(self, guess: Guess, at: float, lasted: float) -> None:
        element = guess.element
        keys: dict[str, Any] = {"source": "inferred", "doubt": guess.doubt, "text": guess.text}
        keys["target"] = target = element and target_for(guess.screen, element)
        if element and guess.action == "type":
            keys |= {"options": ("clear",)}
            if element.secure or _looks_secret(guess.text, element.short_id, element.name):
                keys |= {"text": "", "variable": self._variable(target)}
        self._note(at, guess.action, lasted=lasted, **keys)

    def tracked(self, did: Interaction) -> None:
        if did.action == "type":
            words = did.target.words if did.target else ()
            screen = self.device.stillness.latest
            fields = [e for e in screen.elements if e.secure] if screen else []
            secure = any(not words or {e.short_id, e.name} & set(words) for e in fields)
            if secure or did.text in self.secrets or _looks_secret(did.text, *words):
                self.conceal(did.text)
                did = msgspec.structs.replace(did, text="", variable=self._variable(did.target))
        self._keep(self._masked(did))

    def _fresh_aim(self) -> tuple[Screen, Element, Point] | None:
        aim = self._aim
        return aim[:3] if aim and aim[3] == self.device.stillness.writes else None

    def typing(self, deed: Deed) -> None:
        """Before the keys are sent, since the app may send each of them on."""
        text, field = getattr(deed.step, "text", ""), deed.element
        if deed.secret or _looks_secret(text, *((field.short_id, field.name) if field else ())):
            self.conceal(text)

    def _keys(
        self, deed: Deed, aim: tuple[Screen, Element, Point] | None, at: float
    ) -> dict[str, Any]:
        lasted = wall_ms() - at
        if deed.action == "tap":
            return self._tap(deed, aim)
        if isinstance(step := deed.step, Entry):
            self.typing(deed)
            target = target_for(*aim) if aim and deed.action == "type" else None
            options = tuple(name for name in ("clear", "submit") if getattr(step, name))
            return {"target": target, "options": options, "lasted": lasted, **self._text(step.text)}
        if deed.action == "flow":
            options = ("failed",) * (not deed.passed) + ("opaque",) * deed.opaque
            path = str(deed.path or "")
            return {"text": deed.subject, "path": path, "options": options, "lasted": lasted}
        if deed.points:
            return self._swipe(deed) | {"lasted": lasted}
        if deed.action == "key":
            return {"action": "back"} if deed.subject == "back" else {"text": deed.subject}
        plain = redact_url(deed.subject) == deed.subject
        subject = {"text": deed.subject} if plain else {"variable": self._variable(deed.subject)}
        return {**subject, "lasted": lasted}

    def _tap(self, deed: Deed, aim: tuple[Screen, Element, Point] | None) -> dict[str, Any]:
        (point,), step, screen = deed.points, deed.step, self.device.stillness.latest
        options = [n for n in ("long", "double") if isinstance(step, Touch) and getattr(step, n)]
        element = None
        if aim and aim[2] == point:
            screen, element, _ = aim
        elif screen and step is None:
            element = button_at(screen, point)
        if not (screen and element):
            return {"target": Target(point=(point.x, point.y)), "options": tuple(options)}
        options += ["system"] * (screen.layer_of(element).kind is LayerKind.SYSTEM_DIALOG)
        return {"target": target_for(screen, element, point), "options": tuple(options)}

    def _swipe(self, deed: Deed) -> dict[str, Any]:
        start, end = deed.points
        across, down = end.x - start.x, end.y - start.y
        upright = abs(down) >= abs(across)
        direction = ("up", "down")[down > 0] if upright else ("left", "right")[across > 0]
        screen, target = self.device.stillness.latest, None
        if deed.subject:
            target = target_of(Selector.of(deed.subject), screen)
        elif deed.action in _SEARCHES and (found := self._fresh_aim()):
            target = target_for(*found)
        return {"text": direction, "target": target, "stroke": tuple(map(str, (*start, *end)))}

    def _text(self, text: str) -> dict[str, str]:
        given = self._flow.variables if self._flow else {}
        if text and text in self.secrets:
            return {"variable": self._variable(text)}
        name = next((n for n, v in given.items() if v == text and n.isidentifier()), None)
        return {"variable": name} if text and name else {"text": text}

    def _variable(self, key: object) -> str:
        count = len(self._variables) + 1
        return self._variables.setdefault(key, SECURE_INPUT + f"_{count}" * (count > 1))

    def _note(self, at: float, action: str, **keys: Any) -> None:  # noqa: ANN401 - its fields
        flow = self._flows if self._flow else 0
        self._keep(self._masked(Interaction(at=at, action=action, flow=flow, **keys)))

    def _masked(self, did: Interaction) -> Interaction:
        """A screen may show a secret, and so a label may hold one."""

        def safe(text: str) -> str:
            for secret in self.secrets:
                text = text.replace(secret, MASK) if len(secret) >= _SHORTEST_WITHIN else text
            return redact_text(text)

        if did.action in ("type", "inputText") and safe(did.text) != did.text:
            did = msgspec.structs.replace(did, text="", variable=self._variable(did.text))
        if target := did.target:
            shown = {n: safe(getattr(target, n)) for n in ("text", "label", "query", "pattern")}
            did = msgspec.structs.replace(did, target=msgspec.structs.replace(target, **shown))
        return did


def _looks_secret(text: str, *names: str) -> bool:
    """By its own shape, or by what its field is called."""
    probe = {name: "?" for name in names if name}
    return redact_text(text) != text or redact_json(probe) != probe
