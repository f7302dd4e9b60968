"""The part of WireMock's request patterns that we understand. The rest is refused by name."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from podium_actors.formats.stubs.routes import ANYTHING, host_and_port
from podium_actors.formats.traffic.exchange import Exchange

if TYPE_CHECKING:
    import regex

_MATCH_LIMIT_S = 0.05
MAX_REPEAT = 10_000
_LITERAL = re.compile(r"(?:[^\\.^$*+?{}\[\]|()]|\\[^A-Za-z0-9])*+")
_PATH_STEP = re.compile(r"\.([\w-]+)|\[(\d+)\]|\['([^']*)'\]")
_PLACEHOLDERS: dict[str, type | tuple[type, ...]] = {
    ANYTHING: object,
    "${json-unit.any-string}": str,
    "${json-unit.any-number}": (int, float),
    "${json-unit.any-boolean}": bool,
}
_OPTIONS = frozenset(("caseInsensitive", "ignoreExtraElements", "ignoreArrayOrder"))


class Request:
    """A request, taken apart once for all the patterns."""

    def __init__(self, exchange: Exchange) -> None:
        parts = urlsplit(exchange.url)
        self.exchange = exchange
        self.path = parts.path if parts.path.startswith("/") else f"/{parts.path}"
        self.target = f"{self.path}?{parts.query}" if parts.query else self.path
        self.query = parse_qsl(parts.query, keep_blank_values=True)
        self.host, self.port = host_and_port(exchange.url)

    @cached_property
    def headers(self) -> list[tuple[str, str]]:
        return [(name.lower(), value) for name, value in self.exchange.request_headers]

    @property
    def body(self) -> str:
        return self.exchange.request_body.text if self.exchange.request_body else ""


TextTest = Callable[[str | None], bool]  # None is "absent"
Test = Callable[[Request], bool]


def literal_path(pattern: dict[str, Any]) -> str | None:
    """The only path that it can match, if there is just one."""
    if isinstance(exact := pattern.get("urlPath") or pattern.get("url"), str):
        return exact.partition("?")[0]
    source = pattern.get("urlPathPattern")
    return re.sub(r"\\(.)", r"\1", source) if source and _LITERAL.fullmatch(source) else None


def tests_of(pattern: dict[str, Any]) -> dict[str, Test]:
    """By the name of what each looks at. A ValueError names what is not understood."""
    tests: dict[str, Test] = {}
    for key, given in pattern.items():
        if key in ("queryParameters", "headers"):
            tests |= {f"{key}.{name}": _named(key, name, each) for name, each in given.items()}
        elif key == "bodyPatterns":
            tests |= {f"{key}[{i}]": _of_field("body", each) for i, each in enumerate(given)}
        else:
            tests[key] = _plain(key, given)
    return tests


def _plain(key: str, given: Any) -> Test:  # noqa: ANN401 - any JSON
    match key:
        case "method":
            if not re.fullmatch(r"[A-Z0-9_-]+", method := str(given or "ANY").strip().upper()):
                raise ValueError("request.method is no HTTP method")
            return lambda request: method in ("ANY", request.exchange.method.upper())
        case "port":
            return lambda request: str(request.port) == str(given)
        case "host":
            return _of_field("host", given)
        case "url" | "urlPath":
            return _of_field("target" if key == "url" else "path", {"equalTo": given})
        case "urlPattern" | "urlPathPattern":
            return _of_field("target" if key == "urlPattern" else "path", {"matches": given})
    raise ValueError(f"request.{key} is not supported")


def _of_field(name: str, given: dict[str, Any]) -> Test:
    test = _text_test(given)
    return lambda request: test(getattr(request, name))


def _named(kind: str, name: str, given: dict[str, Any]) -> Test:
    several = given.get("hasExactly") or given.get("includes")
    tests = [_text_test(each) for each in several or [given]]

    def test(request: Request) -> bool:
        pairs, key = (request.headers, name.lower()) if kind == "headers" else (request.query, name)
        values: Sequence[str | None] = [value for each, value in pairs if each == key]
        if "hasExactly" in given and len(values) != len(tests):
            return False
        return all(any(map(each, values or [None])) for each in tests)

    return test


def _text_test(given: dict[str, Any]) -> TextTest:
    kinds = [key for key in given if key not in _OPTIONS]
    if len(kinds) != 1:
        raise ValueError(f"a pattern needs one operator, not {len(kinds)}")
    kind, wanted = kinds[0], given[kinds[0]]
    if kind == "absent":
        return lambda text: text is None
    if kind in ("doesNotContain", "doesNotMatch"):
        opposite = _text_test({"contains" if kind == "doesNotContain" else "matches": wanted})
        return lambda text: not opposite(text)
    test = _operator(kind, wanted, given)
    return lambda text: text is not None and test(text)


def _operator(kind: str, wanted: Any, options: dict[str, Any]) -> Callable[[str], bool]:  # noqa: ANN401
    match kind, wanted:
        case "equalTo", str():
            fold = str.lower if options.get("caseInsensitive") else str
            return lambda text: fold(text) == fold(wanted)
        case "contains", str():
            return lambda text: wanted in text
        case "matches", str():
            return _matches(wanted)
        case "equalToJson", _:
            expected = json.loads(wanted) if isinstance(wanted, str) else wanted
            return lambda text: _same(expected, parsed(text), options)
        case "matchesJsonPath", str() | {"expression": str()}:
            return _at_path({"expression": wanted} if isinstance(wanted, str) else dict(wanted))
    raise ValueError(f"{kind} is not supported, or not with that value")


def _matches(source: str) -> Callable[[str], bool]:
    if _LITERAL.fullmatch(source):
        literal = re.sub(r"\\(.)", r"\1", source)
        return lambda text: text == literal
    if source == ".*":
        return lambda _: True
    pattern = _compiled(source)

    def test(text: str) -> bool:
        with suppress(TimeoutError):
            return bool(pattern.fullmatch(text, timeout=_MATCH_LIMIT_S))
        return False

    return test


def _compiled(source: str) -> "regex.Pattern[str]":
    import regex  # noqa: PLC0415 - heavy

    if any(int(count) > MAX_REPEAT for count in re.findall(r"\{(\d{1,12})", source)):
        raise ValueError("a regular expression repeats too often")
    try:
        return regex.compile(source, regex.DOTALL)
    except regex.error as error:
        raise ValueError(f"a regular expression is malformed: {error}") from None


def _at_path(given: dict[str, Any]) -> Callable[[str], bool]:
    expression = given.pop("expression")
    if _PATH_STEP.sub("", expression) != "$":
        raise ValueError(f"the JSON path {expression[:80]} has more than names and indices")
    steps = [int(i) if i else name or key for name, i, key in _PATH_STEP.findall(expression)]
    test = _text_test(given) if given else lambda found: found not in (None, "[]", "{}")

    def holds(text: str) -> bool:
        value = parsed(text)
        for step in steps:
            try:
                value = value[step] if isinstance(value, dict | list) else None
            except (LookupError, TypeError):
                value = None
        return test(value if value is None or isinstance(value, str) else json.dumps(value))

    return holds


@lru_cache(maxsize=2)
def parsed(text: str) -> Any:  # noqa: ANN401 - any JSON
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _same(expected: Any, found: Any, options: dict[str, Any]) -> bool:  # noqa: ANN401 - any JSON
    extras = options.get("ignoreExtraElements")
    if isinstance(expected, dict) and isinstance(found, dict):
        keys_fit = expected.keys() <= found.keys() if extras else expected.keys() == found.keys()
        return keys_fit and all(_same(v, found[k], options) for k, v in expected.items())
    if isinstance(expected, list) and isinstance(found, list):
        if len(found) < len(expected) or (len(found) > len(expected) and not extras):
            return False
        left = list(found)
        for item in expected:
            choices = left if options.get("ignoreArrayOrder") else left[:1]
            at = next((i for i, each in enumerate(choices) if _same(item, each, options)), None)
            if at is None:
                return False
            del left[at]
        return True
    if isinstance(expected, str) and expected in _PLACEHOLDERS:
        return isinstance(found, _PLACEHOLDERS[expected])
    return bool(expected == found and isinstance(expected, bool) == isinstance(found, bool))
