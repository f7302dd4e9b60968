"""Keeping the values of secure fields out of a run's answer."""

import re
from typing import Any

from podium_actors.automation.acting.text_entry import HIDDEN
from podium_actors.formats.variables import Mask, placeholder
from podium_actors.ui.text import fold, quoted

_QUOTATION = re.compile(r'"(?:[^"\\]|\\.)*"')
_SENTENCES = ("error", "remediation")
_ECHOES = ("goal", "target", "text", "selector", "label")
_TELLING_START = 30  # a message cuts a long text short
_SHORTEST_UNQUOTED = 4  # masking every "e" in a sentence would only point at the secret


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self.in_plain_sight: set[str] = set()
        """Fields that the schema calls secure, and that the screen is not known to mask."""

    def __contains__(self, value: str) -> bool:
        return value in self._values

    def add(self, value: str) -> None:
        if value.strip():
            self._values.add(value)

    def masked(self, keys: dict[str, Any]) -> dict[str, Any]:
        safe = dict(keys)
        for key in keys.keys() & _SENTENCES:
            safe[key] = self._sentence(keys[key])
        for key in keys.keys() & _ECHOES:
            safe[key] = HIDDEN if self._holds_one(keys[key] or "") else keys[key]
        # A field may show its value cut short or regrouped, which no search for it would find.
        if (candidates := safe.pop("candidates", None)) and not self.in_plain_sight:
            safe["candidates"] = [self.masked(candidate) for candidate in candidates]
        return safe

    def shown(self, text: str | None) -> str | None:
        """Of what the device shows, where a value may be regrouped or cut short."""
        mask = Mask()
        for value in self._values:
            mask.add("secure", value)
        return text and mask.text(text).replace(placeholder("secure"), HIDDEN)

    def _holds_one(self, text: str) -> bool:
        starts = (value[:_TELLING_START] for value in self._values)
        return any(fold(form) in fold(text) for s in starts for form in (s, quoted(s)[1:-1]))

    def _sentence(self, text: str) -> str:
        text = _QUOTATION.sub(lambda q: f'"{HIDDEN}"' if self._holds_one(q[0]) else q[0], text)
        for value in self._values:
            text = text.replace(value, HIDDEN) if len(value) >= _SHORTEST_UNQUOTED else text
        return text
