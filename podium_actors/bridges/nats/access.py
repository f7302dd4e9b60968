"""Addresses, credentials and TLS, as the client's options. It reads files, so use a thread."""

import base64
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import nkeys  # type: ignore[import-untyped]

from podium_actors.errors import invalid
from podium_actors.runtime.user_files import read_text
from podium_actors.settings import Settings

_JWT = re.compile(r"^\s*(eyJ[\w-]+\.[\w-]+\.[\w-]+)\s*$", re.MULTILINE)
_SEED = re.compile(r"^\s*(SU[A-Z2-7]{56})\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Access:
    address: str  # without its secrets, so that it can be shown
    options: dict[str, Any] = field(repr=False)


def ways_in(settings: Settings) -> list[Access]:
    urls = (settings.nats_url or "").strip(", ").split(",")
    keys = _keys(settings.nats_creds.expanduser()) if settings.nats_creds else {}
    return [_access(url.strip(), keys, settings) for url in urls]


def _access(url: str, keys: dict[str, Any], settings: Settings) -> Access:
    # It is not repeated, since it may hold a password.
    wrong = invalid(
        "The NATS URL is malformed.",
        "Write nats://host:4222 or tls://host:4222, and percent-encode a password in it.",
    )
    try:
        parts = urlsplit(url if "://" in url else f"nats://{url}")
        host, port = parts.hostname, parts.port or 4222
        (host or "").encode("idna")  # as the resolver will
    except ValueError:
        raise wrong from None
    extra = parts.path.strip("/") or parts.query or parts.fragment
    if parts.scheme not in ("nats", "tls") or not host or extra:
        raise wrong
    options = dict(keys)
    if parts.password is not None:
        options |= {"user": unquote(parts.username or ""), "password": unquote(parts.password)}
    elif parts.username:
        options["token"] = unquote(parts.username)
    if parts.scheme == "tls" or settings.nats_ca or settings.nats_cert:
        options["tls"] = _tls(settings)
    host = f"[{host}]" if ":" in host else host
    return Access(f"{'tls' if 'tls' in options else 'nats'}://{host}:{port}", options)


def _tls(settings: Settings) -> ssl.SSLContext:
    given = settings.nats_ca, settings.nats_cert, settings.nats_key
    ca, cert, key = (path and path.expanduser() for path in given)
    try:
        context = ssl.create_default_context(cafile=ca)
        if cert:
            context.load_cert_chain(cert, key, password="")  # else OpenSSL asks on the terminal
    except OSError as error:
        raise invalid(
            f"The TLS files for NATS cannot be loaded: {error.strerror or error}.",
            "PODIUM_NATS_CA, PODIUM_NATS_CERT and PODIUM_NATS_KEY name unencrypted PEM files.",
        ) from None
    return context


def _keys(path: Path) -> dict[str, Any]:
    """Not the client's own reader, which never returns from a file of another kind."""
    text = read_text(path)
    jwt, seed = _JWT.search(text), _SEED.search(text)
    if not seed:
        raise invalid(
            f"{path} holds no NATS user's seed.",
            "Set PODIUM_NATS_CREDS to a .creds file, or to a file with a seed (SU...).",
        )
    if not jwt:
        return {"nkeys_seed_str": seed[1]}
    pair = nkeys.from_seed(bytearray(seed[1].encode()))
    return {
        "user_jwt_cb": jwt[1].encode,
        "signature_cb": lambda nonce: base64.b64encode(pair.sign(nonce.encode())),
    }
