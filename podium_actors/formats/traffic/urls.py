"""Parts of a URL. Not by `urlsplit`, which raises on some of what apps send."""

import re
from collections.abc import Sequence


def is_http(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://"))


def path_of(url: str) -> str:
    place = url.partition("#")[0].partition("?")[0]
    return "/" + place.partition("://")[2].partition("/")[2]


def is_among(url: str, domains: Sequence[str]) -> bool:
    """Each stands for its subdomains too, and none for all."""
    server = "." + re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2].lower()
    endings = tuple(f".{domain.lower().lstrip('*.')}" for domain in domains)
    return not endings or any(
        name.endswith(endings) for name in (server, server.rpartition(":")[0])
    )


def may_be_among(host: str, domains: Sequence[str]) -> bool:
    """For a host whose port is not known. An empty one is some IP address."""
    hosts = [re.sub(r":\d+\Z", "", domain) for domain in domains]
    if not host:
        return not hosts or any(re.fullmatch(r"[\d.]+|\[.*\]", each) for each in hosts)
    return is_among(f"http://{host}", hosts)
