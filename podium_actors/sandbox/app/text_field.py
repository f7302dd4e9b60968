"""An editable line of text with a caret and a selection."""

from dataclasses import dataclass

CHARACTERS_ACROSS = 60


@dataclass(slots=True)
class TextField:
    secret: bool = False
    value: str = ""
    caret: int = 0
    anchor: int = 0
    """The other end of the selection, which is empty when this equals the caret."""

    @property
    def shown(self) -> str:
        return "•" * len(self.value) if self.secret else self.value

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.caret, self.anchor), max(self.caret, self.anchor)

    def move_to(self, position: int) -> None:
        self.caret = self.anchor = max(0, min(position, len(self.value)))

    def touch(self, fraction_across: float) -> None:
        self.move_to(round(fraction_across * CHARACTERS_ACROSS))

    def select_all(self) -> None:
        self.anchor, self.caret = 0, len(self.value)

    def insert(self, text: str) -> None:
        start, end = self.selection
        self.value = self.value[:start] + text + self.value[end:]
        self.move_to(start + len(text))

    def replace(self, text: str) -> None:
        self.select_all()
        self.insert(text)

    def erase(self, direction: int) -> None:
        """Remove the selection, or else the character before (-1) or after (1) the caret."""
        if self.caret == self.anchor:
            self.anchor = max(0, min(self.caret + direction, len(self.value)))
        self.insert("")
