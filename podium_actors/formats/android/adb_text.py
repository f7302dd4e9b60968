"""The text that adb and Android's own commands print."""

import math
import re

import msgspec

_DEVICE_LINE = re.compile(
    r"(?P<serial>\S.*?)\s+(?P<state>no permissions|device|offline|unauthorized|authorizing"
    r"|connecting|bootloader|recovery|rescue|sideload|host|detached|unknown)(?P<rest>\s.*|)"
)
_PROPERTY = re.compile(r"\b(model|transport_id):(\S+)")
# At the start of a line, since what a command echoes may hold any word.
_COMPLAINT = re.compile(
    r"^(?:Error\b(?! type)|Exception\b|[\w.$]+Exception\b(?![./])|Security exception"
    r"|Unknown command|(?:cmd: )?Can't find service).*",
    re.MULTILINE,
)


class AdbEntry(msgspec.Struct, frozen=True):
    serial: str
    state: str
    model: str = ""
    transport_id: str = ""  # changes each time that the device connects


def parse_devices(listing: str) -> list[AdbEntry]:
    """`adb devices [-l]`, from the socket or from the command line."""
    entries = []
    for line in listing.splitlines():
        if not line.startswith("*") and (match := _DEVICE_LINE.fullmatch(line.strip())):
            found = dict(_PROPERTY.findall(match["rest"]))
            model = found.get("model", "").replace("_", " ")
            entries.append(
                AdbEntry(match["serial"], match["state"], model, found.get("transport_id", ""))
            )
    return entries


def parse_packages(listing: str) -> list[str]:
    return re.findall(r"^package:(\S+)", listing, re.MULTILINE)


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None


def real_number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def complaint(output: str) -> str | None:
    """Why one of Android's commands failed. Old releases exit 0 either way."""
    match = _COMPLAINT.search(output) or re.search(r"^Error type \d+", output, re.MULTILINE)
    return match[0].strip() if match else None


def parse_size(output: str) -> tuple[int, int] | None:
    """`wm size`: not rotated. An override comes last, and wins."""
    sizes = re.findall(r"size: (\d{1,5})x(\d{1,5})\b", output)
    return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else None


def parse_density(output: str) -> int | None:
    densities = re.findall(r"density: (\d{1,5})\b", output)
    return int(densities[-1]) if densities else None
