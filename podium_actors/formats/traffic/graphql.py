"""Which GraphQL operation a request asks for."""

import re
from typing import Any
from urllib.parse import parse_qsl

from podium_actors.formats.traffic.bodies import json_of
from podium_actors.formats.traffic.exchange import Exchange

_NAME = re.compile(r"(?:^|[\n}])[ \t]{0,99}(?:query|mutation|subscription)\s{1,99}([_A-Za-z]\w*)")


def name_in(call: Any) -> str | None:  # noqa: ANN401 - any JSON
    """The name given, else the one in the document."""
    if not isinstance(call, dict):
        return None
    name, document = call.get("operationName"), call.get("query")
    if name and isinstance(name, str):
        return name
    return found[1] if isinstance(document, str) and (found := _NAME.search(document)) else None


def operation_names(exchange: Exchange) -> list[str]:
    """A batch has several. A GET carries its call in the query."""
    body = exchange.request_body
    if body and body.text:
        sent = json_of(body) or {"query": body.text}
    else:
        sent = dict(parse_qsl(exchange.url.partition("#")[0].partition("?")[2]))
    return list(filter(None, map(name_in, sent if isinstance(sent, list) else [sent])))


def operation_name(exchange: Exchange) -> str | None:
    return ",".join(operation_names(exchange)) or None
