"""Takes secrets out of answers that an app must still be able to use."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus

import msgspec

from podium_actors.formats.redaction import (
    MASK,
    redact_headers,
    redact_json,
    redact_text,
    redact_url,
)
from podium_actors.formats.traffic.bodies import bytes_of, json_of
from podium_actors.formats.traffic.exchange import Body, Exchange

_CODE = re.compile(r"html|javascript|ecmascript|css|svg")
_TOKEN = re.compile(r"[\w.~+-]{8,}+", re.ASCII)
_LITERAL = re.compile(r"""(?<![\w-])[\w-]{2,64}+["']?\s{0,3}[:=]\s{0,3}["'][\w.~+/=-]{8,}+["']""")
_LIFETIME = re.compile(r"(?i)expir|ttl|age|life|time")
_CHARSET = re.compile(r"(?i)charset=\"?([\w-]+)")
_SHORTEST_TYPED = 4  # within a longer text; a shorter one counts only as a whole value


class Scrubber:
    """Knows a secret by its name or shape, by having been typed, or from another exchange."""

    def __init__(self, exchanges: Iterable[Exchange] = (), typed: Iterable[str] = ()) -> None:
        self._typed: set[str] = set()
        self._spellings: list[str] = []
        self._tokens: set[str] = set()
        self.learn(exchanges, typed)

    def learn(self, exchanges: Iterable[Exchange], typed: Iterable[str] = ()) -> None:
        self._typed |= set(filter(None, typed))
        long = (each for each in self._typed if len(each) >= _SHORTEST_TYPED)
        spellings = {spelling for each in long for spelling in _spellings(each)}
        self._spellings = sorted(spellings, key=len, reverse=True)
        self._tokens |= {
            token
            for exchange in exchanges
            for secret in _named_secrets(exchange)
            for token in _TOKEN.findall(secret)
            if _looks_random(token)
        }

    def text(self, text: str) -> str:
        """Only what is known to be a secret, wherever it stands."""
        if text in self._typed:
            return MASK
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        if not self._tokens:
            return text
        return _TOKEN.sub(lambda word: self._word(word[0]), text)

    def _word(self, word: str) -> str:
        """A token may end a sentence, or name a file."""
        if word in self._tokens:
            return MASK
        if (stem := word.rpartition(".")[0]) in self._tokens:
            return MASK + word[len(stem) :]
        return word

    def url(self, url: str) -> str:
        return self.text(redact_url(url))

    def header(self, name: str, value: str) -> str:
        if name.lower() == "set-cookie":  # an app may look for it by name
            pair, semicolon, attributes = value.partition(";")
            cookie, _, content = pair.partition("=")
            return f"{cookie}={content and MASK}{semicolon}{attributes}"
        return self.text(redact_headers(((name, value),))[0][1])

    def json(self, data: Any, *, keep_types: bool = True) -> Any:  # noqa: ANN401 - any JSON
        def merged(was: Any, masked: Any, key: str) -> Any:  # noqa: ANN401
            if isinstance(masked, dict):
                return {k: merged(was[k], item, k) for k, item in masked.items()}
            if isinstance(masked, list):
                return [merged(a, b, key) for a, b in zip(was, masked, strict=True)]
            if keep_types and masked == MASK and isinstance(was, int | float):
                return was if _LIFETIME.search(key) else 0
            return self.text(masked) if isinstance(masked, str) else masked

        return merged(data, redact_json(data), "")

    def body(self, body: Body, content_type: str) -> bytes:
        if not body.base64:
            return self._document(body.text, content_type).encode(errors="replace")
        data = bytes_of(body)
        if (named := _CHARSET.search(content_type)) or content_type.startswith("text/"):
            charset = named[1] if named else "latin-1"
            with suppress(LookupError, ValueError):
                return self._document(data.decode(charset), content_type).encode(charset)
        for spelling in self._spellings:  # of the same length, which a binary format may record
            secret = spelling.encode(errors="replace")
            data = data.replace(secret, b"*" * len(secret))
        return data

    def _document(self, text: str, content_type: str) -> str:
        if (data := json_of(Body(text))) is not None:
            masked = self.json(data)
            return text if masked == data else msgspec.json.encode(masked).decode()
        if not _CODE.search(content_type):
            return self.text(redact_text(text))
        # `password: field.value` is code, and must still run.
        for pattern in (_LITERAL, _TOKEN):
            text = pattern.sub(lambda m: redact_text(m[0]) if _looks_random(m[0]) else m[0], text)
        return self.text(text)


def _spellings(secret: str) -> set[str]:
    """As it is, in a URL or a form, and in a page."""
    data = secret.encode(errors="replace")
    return {secret, quote(data), quote(data, safe=""), quote_plus(data), html.escape(secret)}


def _looks_random(text: str) -> bool:
    return any(map(str.isdigit, text)) and any(map(str.isalpha, text))


def _named_secrets(exchange: Exchange) -> Iterator[str]:
    headers = (*exchange.request_headers, *exchange.response_headers)
    for (name, value), (_, masked) in zip(headers, redact_headers(headers), strict=True):
        if masked == MASK:
            pairs = value.split(";")[: 1 if name.lower() == "set-cookie" else None]
            is_cookie = name.lower().endswith("cookie")
            yield from (pair.partition("=")[2] for pair in pairs) if is_cookie else (value,)
    sent = exchange.request_body
    form = dict(parse_qsl(sent.text[:65_536])) if sent and sent.text[:1].isalpha() else None
    for data in (json_of(sent) or form, json_of(exchange.response_body)):
        yield from _masked_in(data, redact_json(data))


def _masked_in(was: Any, masked: Any) -> Iterator[str]:  # noqa: ANN401 - any JSON
    if masked == MASK and isinstance(was, str):
        yield was
    elif isinstance(masked, dict):
        for key, item in masked.items():
            yield from _masked_in(was[key], item)
    elif isinstance(masked, list):
        for pair in zip(was, masked, strict=True):
            yield from _masked_in(*pair)
