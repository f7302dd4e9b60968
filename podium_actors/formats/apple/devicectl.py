"""The JSON that `xcrun devicectl` writes, and the signing teams in the user's certificates."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----(.*?)-----END", re.DOTALL)
# In DER: the attribute "organisational unit", then a string of ten characters.
_TEAM = re.compile(rb"\x06\x03\x55\x04\x0b[\x0c\x13]\x0a([A-Z0-9]{10})")


class Phone(msgspec.Struct, frozen=True, kw_only=True):
    udid: str  # what xcodebuild and the USB relay want; the identifier if it reports none
    identifier: str
    name: str
    os_version: str
    model: str
    pairing: str
    connection: str  # "disconnected" is a paired phone at rest; "unavailable" is out of reach
    transport: str
    developer_mode: str


def dig(document: object, *paths: str) -> Any:  # noqa: ANN401 - any JSON
    """The value at the first of the dotted paths that has one."""
    for path in paths:
        value = document
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def records(document: object, path: str) -> list[dict[str, Any]]:
    listed = dig(document, path)
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def parse_phones(document: object) -> list[Phone]:
    """IPhones and iPads, in the layout before Xcode 26.6 or after, when simulators joined them."""
    phones = []
    for device in records(document, "result.devices"):

        def field(*paths: str, of: object = device) -> str:
            return next((v for path in paths if isinstance(v := dig(of, path), str) and v), "")

        reality = field("hardwareProperties.reality", "properties.hardware.reality")
        platform = field("hardwareProperties.platform", "properties.hardware.platform")
        identifier = field("identifier")
        if reality == "simulated" or platform not in ("iOS", "iPadOS", "") or not identifier:
            continue
        model = field("hardwareProperties.marketingName", "properties.hardware.marketingName")
        phone = Phone(
            udid=field("hardwareProperties.udid", "properties.hardware.udid") or identifier,
            identifier=identifier,
            name=field("deviceProperties.name", "properties.state.name") or model or "iPhone",
            os_version=field(
                "deviceProperties.osVersionNumber",
                "properties.software.osVersionNumber.stringValue",
            ),
            model=model,
            pairing=field(
                "connectionProperties.pairingState", "properties.connection.pairingState"
            ),
            connection=field("connectionProperties.tunnelState", "properties.connection.state"),
            transport=field(
                "connectionProperties.transportType", "properties.connection.transportType"
            ),
            developer_mode=field("deviceProperties.developerModeStatus"),
        )
        phones.append(phone)
    return phones


def error_text(document: object) -> str:
    """The failure and those beneath it, which is where the cause usually is."""
    return " ".join(dict.fromkeys(_reasons(dig(document, "error"))))


def _reasons(error: object) -> Iterator[str]:
    while isinstance(error, dict):
        for key in ("NSLocalizedDescription", "NSLocalizedFailureReason"):
            if isinstance(text := dig(error, f"userInfo.{key}.string"), str):
                yield text
        error = dig(error, "userInfo.NSUnderlyingError.error")


def signing_teams(pem: str) -> list[str]:
    """A team is a certificate's OU. The code in brackets in its name is the person's."""
    teams: list[bytes] = []
    for body in _CERTIFICATE.findall(pem):
        with suppress(ValueError):
            teams += _TEAM.findall(base64.b64decode(body))
    return sorted({team.decode() for team in teams})
