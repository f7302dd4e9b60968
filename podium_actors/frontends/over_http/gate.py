"""Who may ask: no web page of another site, and beyond loopback only who has the token."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from aiohttp import web

from podium_actors.errors import excerpt, invalid
from podium_actors.frontends.over_http.messages import RefusalError

_TOKEN = re.compile(r"[!-~]{16,512}")
_LOCAL = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_REMEDY = "Set PODIUM_HTTP_TOKEN to the output of `openssl rand -hex 24`"


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address.lower() == "localhost"


@dataclass(frozen=True)
class Gate:
    address: str
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.address):
            raise invalid(
                f"Listening on {self.address!r} would let anyone there drive the devices.",
                f"{_REMEDY}, or leave out --host.",
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            message = "A token has 16 to 512 ASCII characters, and no spaces."
            raise invalid(message, f"{_REMEDY}.")

    def check_site(self, request: web.BaseRequest) -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        # With a token, a rebound name gains nothing, and a proxy or a tunnel may use any.
        if not (self.token or _LOCAL.fullmatch(host) or host.partition(":")[0] == self.address):
            raise RefusalError(
                403,
                f"The Host {excerpt(host, 80)!r} is not this machine's loopback.",
                "Ask for 127.0.0.1 or localhost, or give the server a PODIUM_HTTP_TOKEN.",
            )
        if origin is None:
            foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            allowed = not foreign or request.headers.get("Sec-Fetch-Dest") == "document"
        else:
            # Another local port may be the app under test. A browser lets it send JSON only
            # after a preflight, which is never granted.
            site = origin.partition("://")[2]
            local = _LOCAL.fullmatch(site) and request.content_type == "application/json"
            allowed = bool(local or (site and site.lower() == host.lower()))
        if not allowed:
            message = "A page of another origin may not use this server."
            raise RefusalError(403, message, "Call it from a program, with no Origin header.")

    def check_token(self, request: web.BaseRequest) -> None:
        if self.token is None:
            return
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        same = hmac.compare_digest(given.strip().encode(errors="replace"), self.token.encode())
        if not (same and scheme.lower() == "bearer"):
            raise RefusalError(
                401,
                "The token is missing or wrong.",
                "Send `Authorization: Bearer` and the server's PODIUM_HTTP_TOKEN.",
                {"WWW-Authenticate": "Bearer"},
            )
