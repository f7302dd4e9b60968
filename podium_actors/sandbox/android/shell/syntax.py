"""Parses a command line."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

OPERATOR = re.compile(r"&&|\|\||;;|[;&|()\n]")
REDIRECTION = re.compile(r"(\d?)(>>|>&|<&|>\||>|<)")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=", re.ASCII)
PARAMETER = re.compile(r"[A-Za-z_]\w*|[\d?$!#@*-]", re.ASCII)
BRACED = re.compile(r"\{([A-Za-z_]\w*|[\d?$!#@*])(?::-([^}]*))?\}", re.ASCII)
BLANKS = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
PLAIN = re.compile(r"[^ \t\n;&|()<>'\"\\$`]+")
PLAIN_IN_QUOTES = re.compile(r'[^"\\$`]+')
WORD_ENDS = " \t\n;&|()<>"


class ShellSyntaxError(Exception):
    pass


class Variable(NamedTuple):
    name: str
    default: str = ""


@dataclass(slots=True)
class Part:
    value: "str | Variable | Script"
    quoted: bool


Word = list[Part]


@dataclass(slots=True)
class Command:
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirections: list[tuple[int, str, Word]] = field(default_factory=list)
    subshell: "Script | None" = None


@dataclass(slots=True)
class Chain:
    """Pipelines, each with the `&&` or `||` that comes before it."""

    pipelines: list[tuple[str, list[Command]]]
    background: bool = False


@dataclass(slots=True)
class Script:
    chains: list[Chain]


def parse(line: str) -> Script:
    return _Parser(line).script(closer="")


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _next_character(self) -> str:
        return self._text[self._at : self._at + 1]

    def _operator(self, *wanted: str) -> str:
        self._take(BLANKS)
        match = OPERATOR.match(self._text, self._at)
        if not match or match[0] not in wanted:
            return ""
        self._at = match.end()
        return match[0]

    def _skip_newlines(self) -> None:
        while self._operator("\n"):
            pass

    def _unexpected(self) -> ShellSyntaxError:
        match = OPERATOR.match(self._text, self._at)
        token = match[0] if match else self._next_character()
        return ShellSyntaxError(f"unexpected '{token}'" if token else "unexpected EOF")

    def script(self, closer: str) -> Script:
        chains: list[Chain] = []
        separated = True
        while True:
            self._skip_newlines()
            if self._next_character() == closer:
                self._at += len(closer)
                return Script(chains)
            if not separated:
                raise self._unexpected()
            chain = Chain([("", self._pipeline())])
            while joint := self._operator("&&", "||"):
                self._skip_newlines()
                chain.pipelines.append((joint, self._pipeline()))
            separator = self._operator(";", "&", "\n")
            chain.background, separated = separator == "&", bool(separator)
            chains.append(chain)

    def _pipeline(self) -> list[Command]:
        commands = [self._command()]
        while self._operator("|"):
            self._skip_newlines()
            commands.append(self._command())
        return commands

    def _command(self) -> Command:
        command = Command(subshell=self.script(closer=")") if self._operator("(") else None)
        while True:
            self._take(BLANKS)
            if match := self._take(REDIRECTION):
                self._take(BLANKS)
                if not (target := self._word()):
                    raise self._unexpected()
                descriptor = int(match[1] or match[2].startswith(">"))
                command.redirections.append((descriptor, match[2], target))
            elif command.subshell or self._next_character() in WORD_ENDS:
                break
            elif not command.words and (match := self._take(ASSIGNMENT)):
                command.assignments.append((match[1], self._word()))
            else:
                command.words.append(self._word())
        if command == Command():
            raise self._unexpected()
        return command

    def _word(self) -> Word:
        word: Word = []
        # The end of the text is the empty string, which is in every string.
        while (character := self._next_character()) not in WORD_ENDS:
            if match := self._take(PLAIN):
                word.append(Part(match[0], quoted=False))
            elif character == "'":
                end = self._text.find("'", self._at + 1)
                if end < 0:
                    raise ShellSyntaxError("no closing quote")
                word.append(Part(self._text[self._at + 1 : end], quoted=True))
                self._at = end + 1
            elif character == '"':
                word += self._double_quoted()
            else:
                word.append(self._special(quoted=False))
        return word

    def _double_quoted(self) -> Word:
        self._at += 1
        word = [Part("", quoted=True)]
        while (character := self._next_character()) != '"':
            if not character:
                raise ShellSyntaxError("no closing quote")
            match = self._take(PLAIN_IN_QUOTES)
            word.append(Part(match[0], quoted=True) if match else self._special(quoted=True))
        self._at += 1
        return word

    def _special(self, *, quoted: bool) -> Part:
        """What starts with a backslash, a backtick or a dollar sign."""
        character = self._next_character()
        if character == "`":
            if not (match := self._take(BACKTICKS)):
                raise ShellSyntaxError("no closing quote")
            return Part(parse(re.sub(r"\\([`$\\])", r"\1", match[1])), quoted)
        self._at += 1
        if character == "$":
            return Part(self._after_dollar(), quoted)
        escaped = self._next_character()
        if not escaped or (quoted and escaped not in '$`"\\\n'):
            return Part("\\", quoted=True)
        self._at += 1
        return Part("" if escaped == "\n" else escaped, quoted=True)

    def _after_dollar(self) -> str | Variable | Script:
        if self._next_character() == "(":
            self._at += 1
            return self.script(closer=")")
        if match := self._take(BRACED):
            return Variable(match[1], match[2] or "")
        if self._next_character() == "{":
            raise ShellSyntaxError("bad substitution")
        match = self._take(PARAMETER)
        return Variable(match[0]) if match else "$"
