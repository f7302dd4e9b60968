"""How a host is named in an id."""

import re

MAX_NAME = 32
HOST = f"[A-Za-z0-9][A-Za-z0-9_-]{{0,{MAX_NAME - 1}}}"
ROUTING_KEYS = ("udid", "sessionId", "cursor")
_HOSTED = re.compile(f"({HOST})/(.+)", re.DOTALL)
_PICK = re.compile(r"\s*\w+\s*=")


def split(name: object) -> tuple[str, str] | None:
    """The host, and its own name for a device, a cursor or a session."""
    match = _HOSTED.fullmatch(name) if isinstance(name, str) else None
    return (match[1], match[2]) if match else None


def by_host(udid: str) -> tuple[str, str]:
    """Our own machine is the host with no name."""
    return split(udid) or ("", udid)


def is_a_pick(udid: str) -> bool:
    """Such as `platform=android`, in place of an id."""
    return bool(_PICK.match(udid))
