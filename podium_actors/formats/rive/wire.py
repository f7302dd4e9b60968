"""The .riv container: a header, a table of contents, then objects until the file ends.

An object is a type key, then pairs of a property key and its value, then key 0. A value does not
state its own size, so even skipping one needs its kind: from `keys.json`, else from the table of
contents. Ours wins, because real files list keys under the wrong kind.
"""

import json
import re
import struct
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from podium_actors.errors import PodiumError, invalid
from podium_actors.formats.rive.impostors import EXPORT, not_rive

MAJOR = 7
VARUINT, BYTES, FLOAT, COLOR = range(4)  # as the table of contents numbers them
_MAX_LISTED_KEYS = 65_536
_SKIPPED_TEXT = 48

# Bytes stay a slice of the file, since most are embedded fonts and pictures.
Properties = dict[int, Any]


def damaged(what: str) -> PodiumError:
    return invalid(
        f"This Rive file is damaged: {what}.",
        "Copy it again as binary data, with no line-ending conversion, or export it anew.",
    )


@cache
def known_kinds() -> dict[int, int]:
    table = json.loads(Path(__file__).with_name("keys.json").read_bytes())
    kinds = {"varuint": VARUINT, "zigzag": VARUINT, "bytes": BYTES, "float32": FLOAT}
    return {key: kind for name, kind in {**kinds, "color": COLOR}.items() for key in table[name]}


def _one_of(numbers: Collection[int]) -> bytes:
    """A pattern for the shortest LEB128 spelling of any of these numbers, all below 2**14."""
    firsts: dict[bytes, bytearray] = {}
    for number in sorted(numbers):
        high, low = divmod(number, 128)
        firsts.setdefault(bytes([high]) if high else b"", bytearray()).append(
            low | 128 * (high > 0)
        )
    options = (b"[%s]%s" % (re.escape(bytes(a)), re.escape(b)) for b, a in firsts.items())
    return b"(?:%s)" % b"|".join(options)


@cache
def skipper(types: frozenset[int], keys: frozenset[int]) -> re.Pattern[bytes]:
    """Matches a run of plain objects that have none of these types and keys.

    Most of a file is shapes and keyframes, which `re` passes several times faster than a loop.
    Whatever this does not match is read in full. No two branches match the same bytes and every
    repeat is bounded, so it runs in linear time.
    """

    def of(*kinds: int) -> bytes:
        return _one_of([k for k, kind in known_kinds().items() if kind in kinds and k not in keys])

    text = b"|".join(b"\\x%02x.{%d}" % (size, size) for size in range(_SKIPPED_TEXT))
    pair = rb"%s[\x80-\xff]{0,9}[\x00-\x7f]|%s....|%s(?:%s)"
    pair %= (of(VARUINT), of(FLOAT, COLOR), of(BYTES), text)
    other_type = _one_of(set(range(1, 1280)) - types)
    return re.compile(rb"(?:%s(?:(?=[^\0])(?:%s)){0,64}\0){0,64}" % (other_type, pair), re.DOTALL)


def _varuint(data: bytes, at: int) -> tuple[int, int]:
    if (low := data[at]) < 128:
        return low, at + 1
    if (high := data[at + 1]) < 128:  # as every key is
        return low & 127 | high << 7, at + 2
    value = 0
    for place in range(10):
        byte = data[at + place]
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, at + place + 1
    raise damaged(f"the number at byte {at} does not end")


class Container:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"RIVE"):
            raise not_rive(data)
        self._data = data
        try:
            major, at = _varuint(data, 4)
            if major != MAJOR:
                raise invalid(
                    f"This is a Rive file of format {major}, and only format {MAJOR} can be read.",
                    EXPORT if major < MAJOR else "Use a podium-actors that knows the new format.",
                )
            minor, at = _varuint(data, at)
            _file_id, at = _varuint(data, at)
            listed, self._body = self._table_of_contents(at)
        except IndexError:
            raise damaged("it ends within its header") from None
        self.version = f"{major}.{minor}"
        self._kinds = listed | known_kinds()

    def _table_of_contents(self, at: int) -> tuple[dict[int, int], int]:
        keys: list[int] = []
        key, at = _varuint(self._data, at)
        while key:
            if len(keys) == _MAX_LISTED_KEYS:
                raise damaged("its table of contents does not end")
            keys.append(key)
            key, at = _varuint(self._data, at)
        # Four keys share a 32-bit word, of which only the lowest byte is used.
        kinds = {key: self._data[at + i // 4 * 4] >> i % 4 * 2 & 3 for i, key in enumerate(keys)}
        return kinds, at + (len(keys) + 3) // 4 * 4

    def objects(
        self, types: frozenset[int], keys: frozenset[int]
    ) -> Iterator[tuple[int, Properties]]:
        """The objects that have one of these types, or one of these keys."""
        data, at, skip = self._data, self._body, skipper(types, keys).match
        while (skipped := skip(data, at)) and (start := skipped.end()) < len(data):
            try:
                type_key, at = _varuint(data, start)
                properties, at = self._properties(at)
            except (IndexError, struct.error):
                raise damaged(f"it ends within the object at byte {start}") from None
            if type_key in types or not keys.isdisjoint(properties):
                yield type_key, properties

    def _properties(self, at: int) -> tuple[Properties, int]:
        data, kinds = self._data, self._kinds
        found: Properties = {}
        while True:
            key, at = _varuint(data, at)
            if not key:
                return found, at
            kind = kinds.get(key)
            if kind is None:
                raise damaged(f"property {key}, before byte {at}, is not in its table of contents")
            if kind >= FLOAT:
                (found[key],) = struct.unpack_from("<f" if kind == FLOAT else "<I", data, at)
                at += 4
                continue
            value, at = _varuint(data, at)
            if kind == VARUINT:
                found[key] = value
            else:  # a length that passes the end fails at the next key
                found[key] = slice(at, at + value)
                at += value
