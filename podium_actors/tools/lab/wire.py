"""What callers and workers say to each other."""

import asyncio
import io
import json
import secrets
from typing import Any, Literal

import msgspec

from podium_actors.bridges.nats.bus import Bus
from podium_actors.bridges.nats.jetstream import Objects
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.version import __version__

PROTOCOL = 1  # goes up with any change to a message: see tests/lab/test_protocol.py
PULSE_S = 1.0
LEASE_S = 5.0  # a worker ends the calls of a caller that is silent for this long
SILENT_PULSES = 7  # and only after that does the caller give the worker up
REMEMBERED_S = 30.0
_ROOM = 1024  # in a message, for all but its body

Json = dict[str, Any]


class _Edition(msgspec.Struct, frozen=True):
    """The same in every version, as is the subject of a greeting."""

    protocol: int
    version: str


class Card(_Edition, frozen=True):
    """A worker's answer to a greeting."""

    instance: str = ""
    clock: float = 0
    state_dir: str = ""


class Frame(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Literal["ask", "cancel", "pulse", "alive", "note", "answer"]
    id: str = ""
    at: float = 0  # when it was sent, by the worker's clock, and never later than the truth
    body: Any = None
    stored: str | None = None  # the object that holds a body too large for a message


def greeting_subject(host: str) -> str:
    return f"podium.hello.{host}"


def desk_subject(host: str, instance: str) -> str:
    """With the instance, so that no call meant for a worker reaches its successor."""
    return f"podium.desk.{host}.{instance}"


def card_of(data: bytes, host: str) -> Card:
    """A desk's subject is known only from a card, so no call ever reaches another version."""
    remedy = "Install the same version of podium-actors on both, and restart them."
    try:
        theirs = msgspec.json.decode(data, type=_Edition)
        if (theirs.protocol, theirs.version) == (PROTOCOL, __version__):
            return msgspec.json.decode(data, type=Card)
    except (ValueError, RecursionError):
        message = f"What answers to the name {host} does not speak the lab's protocol."
        raise UndeliveredError(Code.UNSUPPORTED, message, remedy) from None
    raise UndeliveredError(
        Code.UNSUPPORTED,
        f"{host} runs podium-actors {excerpt(theirs.version, 40)} (protocol {theirs.protocol}), "
        f"and this is {__version__} (protocol {PROTOCOL}).",
        remedy,
    )


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError:  # half an emoji, from a caller or a screen
        return json.dumps(msgspec.to_builtins(value, enc_hook=str)).encode()


def decode(data: bytes) -> Frame:
    """Raises `ValueError` for what is no frame."""
    try:
        return msgspec.json.decode(data, type=Frame)
    except (ValueError, RecursionError):  # half an emoji, as `encode` wrote it
        try:
            return msgspec.convert(json.loads(data), Frame)
        except RecursionError:
            raise ValueError("it nests too deeply") from None


async def packed(frame: Frame, bus: Bus, until: float | None = None) -> bytes:
    data = encode(frame)
    if len(data) <= bus.max_payload - _ROOM:
        return data
    name = f"body-{secrets.token_hex(12)}"
    async with asyncio.timeout_at(until):
        await Objects(bus).put(name, io.BytesIO(data))
    return encode(msgspec.structs.replace(frame, body=None, stored=name))


async def body_of(frame: Frame, bus: Bus) -> Json:
    if frame.stored:
        objects, data = Objects(bus), io.BytesIO()
        await objects.get(frame.stored, data)
        await objects.drop(frame.stored)
        frame = decode(data.getvalue())
    return dict(frame.body)


class RelayedError(PodiumError):
    """A worker's error, with whatever its envelope holds beside it."""

    def __init__(self, envelope: Json) -> None:
        error = envelope["error"]
        candidates = error.get("candidates", ())
        super().__init__(
            Code(error["code"]), error["message"], error["remediation"], candidates=candidates
        )
        self._envelope = envelope

    @property
    def status(self) -> str:
        return str(self._envelope["status"])

    def envelope(self) -> dict[str, object]:
        return self._envelope


def not_delivered(why: str) -> UndeliveredError:
    return UndeliveredError(Code.LINK_LOST, f"{why} Nothing was done.", "Try again.")
