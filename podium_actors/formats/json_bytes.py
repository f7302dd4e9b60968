"""JSON as UTF-8, even of a text with half of a surrogate pair, which a screen can hold."""

import json

import msgspec


def encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
        return text.encode(errors="replace")


def pretty(value: object) -> bytes:
    return msgspec.json.format(encoded(value), indent=2) + b"\n"
