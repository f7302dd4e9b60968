"""The command line of a stand-in program."""

from collections.abc import Collection, Sequence


class ProgramError(Exception):
    """Ends a program with a message on stderr."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Arguments:
    """Options may come anywhere. Those in `valued` take a value, after a space or `=`."""

    def __init__(self, words: Sequence[str], valued: Collection[str] = ()) -> None:
        self.operands: list[str] = []
        self.options: list[tuple[str, str]] = []
        rest = iter(words)
        for word in rest:
            name, equals, value = word.partition("=")
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or word == "-" or word[1].isdigit():
                self.operands.append(word)
            elif equals or name not in valued:
                self.options.append((name, value))
            else:
                self.options.append((name, next(rest, "")))

    def every(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def has(self, *names: str) -> bool:
        return bool(self.every(*names))

    def value(self, *names: str) -> str:
        """The last one given, or nothing."""
        return ["", *self.every(*names)][-1]
