"""Masks credentials, which it knows by the name that they go under or by their own shape.

Every pattern here takes time in proportion to the text, since the text is an app's.
"""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import msgspec

from podium_actors.formats.traffic.exchange import Body, Exchange, Headers

MASK = "***REDACTED***"

_SECRET = re.compile(
    "token(?!type|s$|count|iz)|secret|passw(?:or)?d|passphrase|passcode|(?<!allow)credential"
    "|(?:api|access|private|subscription|auth|session)key|authorization|cookie|signature"
    "|sess(?:ion)?id|jwt|[cx]srf|cardnumber|codeverifier|(?:auth|verification)code|samlresponse"
)
# Secret as the last word of a field's name, but common in prose.
_SECRET_WORDS = frozenset(
    ("auth", "pwd", "pass", "pin", "otp", "cvv", "cvc", "sig", "sid", "session", "bearer")
)
_SECRET_IN_URLS = frozenset(("code", "key", "ticket"))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SHAPES = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+"
    r"|(?:[sr]k_(?:live|test)_|sk-|gh[pousr]_|github_pat_|xox[abprs]-|AIza|ya29\.)[\w-]{16,}+"
    r"|A[KS]IA[A-Z0-9]{16}\b)"
    r"|(?<=\b[Bb]earer )[\w.~+/=-]{8,}+"
    r"|(?<=://)[^\s/?#@\"']{1,512}+(?=@)"
)
_NAMED = re.compile(r"(?<![\w-])([\w-]{2,64}+)\]?(\\{0,3}[\"'])?\s{0,3}([:=])\s{0,3}")
_VALUE = re.compile(
    r'\\"(?P<escaped>(?:[^\\]|\\(?!"))*+)|"(?P<double>(?:[^"\\]|\\.)*+)'
    r"|'(?P<single>(?:[^'\\]|\\.)*+)"
    r"|(?P<bare>(?:(?:[Bb]earer|Basic|Token) )?[^\s&,;\"'{}\[\]<>\\]++)"
)
_REST_OF_LINE = re.compile(r"(?P<bare>[^\r\n\"'\\{\[][^\r\n\"'\\]*+)")
_PARAMETER = re.compile(r"(?<=[?&#;])([^=&#;?]{1,200}+)=([^&#;?]++)")
_FORM_PART = re.compile(r'(; name="([^"\r\n]{1,200}+)"\r?\n\r?\n)[^\r\n]++')
_ELEMENT = re.compile(r"(<([\w:-]{2,64}+)>)[^<]++")
_NOTHING = frozenset(("", "null", "undefined", "true", "false"))
MAX_DEPTH = 128


@lru_cache(maxsize=2048)
def _names_a_secret(name: str, *, in_prose: bool = False) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if _SECRET.search("".join(words)):
        return True
    return bool(words) and not in_prose and words[-1] in _SECRET_WORDS


def redact_text(text: str) -> str:
    """A log line or a body of any kind, even one that was cut short."""
    kept, done, at = [], 0, 0
    while named := _NAMED.search(text, at):
        name, quote, sign = named.groups()
        at = named.end()
        in_url = name in _SECRET_IN_URLS and text[named.start() - 1 : named.start()] in ("?", "&")
        if not in_url and not _names_a_secret(name, in_prose=sign == ":" and not quote):
            continue
        whole_line = name.lower().endswith("cookie") and _REST_OF_LINE.match(text, at)
        if (value := whole_line or _VALUE.match(text, at)) and (group := value.lastgroup):
            at = value.end()
            if value[group] not in _NOTHING:
                kept += [text[done : value.start(group)], MASK]
                done = at
    text = "".join([*kept, text[done:]])
    for pattern in (_FORM_PART, _ELEMENT):
        text = pattern.sub(lambda m: m[1] + MASK if _names_a_secret(m[2]) else m[0], text)
    return _SHAPES.sub(MASK, text)


def redact_url(url: str) -> str:
    """Its user, its query and its fragment; also a token in a URL that it carries."""

    def parameter(match: re.Match[str]) -> str:
        name, value = unquote(match[1]), unquote(unquote(match[2]))
        secret = name.lower() in _SECRET_IN_URLS or _names_a_secret(name)
        return f"{match[1]}={MASK}" if secret or redact_text(value) != value else match[0]

    return _SHAPES.sub(MASK, _PARAMETER.sub(parameter, url))


def redact_headers(headers: Headers) -> Headers:
    def value_of(name: str, value: str) -> str:
        if _names_a_secret(name[:200]):
            return MASK
        is_url = name.lower() in ("location", "referer", "content-location", ":path")
        return redact_url(value) if is_url else redact_text(value)

    return tuple((name, value_of(name, value)) for name, value in headers)


def redact_json(value: Any, *, _secret: bool = False, _depth: int = 0) -> Any:  # noqa: ANN401
    """Keeps the structure. All that is under a secret's name is masked, but flags and nulls."""
    if _depth > MAX_DEPTH:
        return MASK
    if isinstance(value, list):
        return [redact_json(item, _secret=_secret, _depth=_depth + 1) for item in value]
    if isinstance(value, dict):
        label = value.get("key", value.get("name"))
        if "value" in value and isinstance(label, str) and _names_a_secret(label[:200]):
            value = {**value, "value": redact_json(value["value"], _secret=True, _depth=_depth + 1)}
        # A store's `auth` or `session` is a section, of which only some fields are secret.
        return {
            key: redact_json(
                item,
                _secret=_secret
                or _names_a_secret(key[:200], in_prose=isinstance(item, dict | list))
                or key.lower() == "tokens",
                _depth=_depth + 1,
            )
            for key, item in value.items()
        }
    if _secret and value is not None and value != "" and not isinstance(value, bool):
        return MASK
    return redact_text(value) if isinstance(value, str) else value


def redact_body(body: Body) -> Body:
    """JSON stays JSON, and is rewritten only if it held a secret. Bytes are left as they are."""
    if body.base64:
        return body
    try:
        data = msgspec.json.decode(body.text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return msgspec.structs.replace(body, text=redact_text(body.text))
    masked = redact_json(data)
    return body if masked == data else Body(msgspec.json.encode(masked).decode())


def redact(exchange: Exchange, *, keep_request_body: bool = False) -> Exchange:
    """What a person typed can go under any name, so a request's body goes whole unless kept."""
    sent, received = exchange.request_body, exchange.response_body
    return msgspec.structs.replace(
        exchange,
        url=redact_url(exchange.url),
        request_headers=redact_headers(exchange.request_headers),
        request_body=sent and (redact_body(sent) if keep_request_body else Body(MASK)),
        response_headers=redact_headers(exchange.response_headers),
        response_body=received and redact_body(received),
        error=exchange.error and redact_text(exchange.error),
    )
