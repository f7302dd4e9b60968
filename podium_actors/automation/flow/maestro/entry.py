"""Maestro's commands that type, erase and copy."""

import random
import string
from typing import ClassVar

from pydantic import Field

from podium_actors.automation.acting import gestures
from podium_actors.automation.acting.oracle import await_visible
from podium_actors.automation.acting.text_entry import enter_text
from podium_actors.automation.flow.maestro.command import Command, Noted, come_to_rest, seen_at_rest
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.reports import Report
from podium_actors.automation.steps import MAX_TEXT, Entry, Press
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.screen import Role
from podium_actors.ui.select.maestro import Query

_RANDOM = random.SystemRandom()
_USUAL_LENGTH = 8
_KEY_S = 0.5


async def _type(operator: Operator, text: str, *, clear: bool = False) -> Report:
    try:
        return await enter_text(operator, Entry(text=text[:MAX_TEXT], clear=clear))
    except PodiumError as error:
        if error.code not in (Code.ASSERTION_FAILED, Code.UNVERIFIABLE):
            raise
        # Maestro never reads back, so its flows type into fields that reformat or move on.
        return Noted(warning=error.message)


class InputText(Command):
    short = "text"

    text: str = Field(max_length=MAX_TEXT)

    async def run(self, operator: Operator, _: Stage) -> Report:
        return await _type(operator, self.text)


class EraseText(Command):
    short = "charactersToErase"

    characters_to_erase: int = Field(50, ge=0, le=MAX_TEXT)

    @property
    def waits_s(self) -> float:
        return self.characters_to_erase * _KEY_S

    async def run(self, operator: Operator, stage: Stage) -> Report | None:
        await come_to_rest(operator, stage)
        field, report = (await operator.screen()).focused_input, None
        # An empty field gets its keys, with which a code's boxes step back.
        if field and 0 < len(field.value) <= self.characters_to_erase:
            return await _type(operator, "", clear=True)
        for _ in range(self.characters_to_erase):
            report = await gestures.press(operator, Press(key="backspace"))
        return report


class CopyTextFrom(Query, Command):
    acts = False

    @property
    def waits_s(self) -> float:
        return self.lookup_s

    async def run(self, operator: Operator, stage: Stage) -> None:
        screen = await seen_at_rest(operator, stage, await_visible, self, self.lookup_s)
        element = self.selector.find(screen).elements[0]
        typed = (element.value or element.hint) if element.role is Role.INPUT else ""
        if not element.texts:
            raise PodiumError(
                Code.ASSERTION_FAILED, f"{self} has no text to copy.", "Name the text inside it."
            )
        stage.copied = typed or element.texts[0]


class SetClipboard(Command):
    short = "text"
    acts = False

    text: str = Field(max_length=MAX_TEXT)

    async def run(self, _: Operator, stage: Stage) -> None:
        stage.copied = self.text


class PasteText(Command):
    async def run(self, operator: Operator, stage: Stage) -> Report:
        if stage.copied is None:
            return Noted(warning="Nothing was typed: no copyTextFrom or setClipboard came before.")
        return await _type(operator, stage.copied)


class _InputRandom(Command):
    choices: ClassVar[tuple[str, ...]] = ()  # a word from each is drawn

    def drawn(self) -> str:
        return " ".join(_RANDOM.choice(words.split()) for words in self.choices)

    async def run(self, operator: Operator, _: Stage) -> Report:
        return await _type(operator, self.drawn())


def _characters(alphabet: str, count: int) -> str:
    return "".join(_RANDOM.choices(alphabet, k=count))


class InputRandomText(_InputRandom):
    length: int = Field(_USUAL_LENGTH, le=MAX_TEXT)

    @property
    def count(self) -> int:
        return self.length if self.length > 0 else _USUAL_LENGTH

    def drawn(self) -> str:
        return _characters(string.ascii_lowercase, self.count)


class InputRandomNumber(InputRandomText):
    def drawn(self) -> str:
        return _characters("123456789", 1) + _characters(string.digits, self.count - 1)


class InputRandomEmail(_InputRandom):
    def drawn(self) -> str:
        return f"{_characters(string.ascii_lowercase, 12)}@example.com"  # which takes no mail


class InputRandomPersonName(_InputRandom):
    choices = (
        "Alex Amara Chen Dana Elif Ivan Jonas Kofi Lena Maya Noor Omar Priya Rosa Sam Yuki",
        "Adams Baker Costa Diaz Evans Fischer Haddad Ito Kim Meyer Novak Okafor Patel Silva",
    )


class InputRandomCityName(_InputRandom):
    choices = ("Accra Austin Berlin Cairo Denver Dublin Lima Lisbon Lyon Osaka Oslo Perth Pune",)


class InputRandomCountryName(_InputRandom):
    choices = ("Brazil Canada Chile Egypt France Ghana India Japan Kenya Mexico Norway Spain",)


class InputRandomColorName(_InputRandom):
    choices = ("black blue cyan gold green grey indigo maroon olive orange pink red teal white",)
