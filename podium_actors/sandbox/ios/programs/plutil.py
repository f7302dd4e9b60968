"""Old-style property lists, which `simctl` prints, and the `plutil` that converts them."""

import json
import plistlib
import re
from collections.abc import Mapping
from typing import Any
from xml.parsers.expat import ExpatError

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.programs import Invocation

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[\w$/:.+-]+|\S')


def apple_json(value: object) -> str:
    """JSON as Foundation prints it."""
    text = json.dumps(value, indent=2, separators=(",", " : "), ensure_ascii=False)
    return text.replace("/", "\\/") + "\n"


def old_style(value: object, level: int = 0) -> str:
    indent = "    " * level
    if isinstance(value, Mapping):
        rows = (
            f"{indent}    {old_style(k)} = {old_style(v, level + 1)};\n" for k, v in value.items()
        )
        return f"{indent}{{\n{''.join(rows)}{indent}}}"
    text = str(value)
    return text if text.isascii() and text.isalnum() else json.dumps(text).replace("\\u", "\\U")


def _parse(tokens: list[str]) -> Any:  # noqa: ANN401 - any property list
    token = tokens.pop()
    if token == "{":  # noqa: S105 - not that kind of token
        table = {}
        while tokens[-1] != "}":
            key, equals, value, end = _parse(tokens), tokens.pop(), _parse(tokens), tokens.pop()
            if (equals, end) != ("=", ";"):
                raise ValueError(key)
            table[key] = value
        tokens.pop()
        return table
    if token == "(":  # noqa: S105 - as above
        items = []
        while tokens[-1] != ")":
            items.append(_parse(tokens))
            if tokens[-1] == ",":
                tokens.pop()
        tokens.pop()
        return items
    return json.loads(token.replace("\\U", "\\u"), strict=False) if token[0] == '"' else token


def _load(data: bytes) -> object:
    if data.startswith((b"bplist", b"<")):
        return plistlib.loads(data)
    tokens = TOKEN.findall(data.decode())[::-1]
    value = _parse(tokens)
    if tokens or isinstance(value, str):
        raise ValueError(value)
    return value


async def plutil(_: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], ("-convert", "-o"))
    if arguments.value("-convert") != "json" or len(arguments.operands) != 1:
        raise ProgramError("plutil: [command_option] [other_options] file...")
    source = arguments.operands[0]
    try:
        data = await call.stdin.read() if source == "-" else call.path(source).read_bytes()
        text = json.dumps(_load(data), separators=(",", ":"), ensure_ascii=False)
    except (OSError, IndexError, TypeError, ValueError, ExpatError):
        name = "<stdin>" if source == "-" else source
        raise ProgramError(f"{name}: Property List error: Unexpected character at line 1") from None
    if (target := arguments.value("-o") or source) == "-":
        call.out(text.replace("/", "\\/"))
    else:
        call.path(target).write_text(text, encoding="utf-8")
    return 0
