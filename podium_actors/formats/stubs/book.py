"""Mappings that have been read, and the choice of one for a request."""

import base64
import json
import re
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from podium_actors.errors import invalid
from podium_actors.formats import jsonc
from podium_actors.formats.stubs.index import Index
from podium_actors.formats.stubs.patterns import Request, Test, literal_path, tests_of
from podium_actors.formats.traffic.exchange import Headers
from podium_actors.formats.user_text import MistakeError, pasting_mistake

_REMEDY = "Correct it, or serve this folder with WireMock itself."
_HEADER_NAME = re.compile(r"[!#-'*+.0-9A-Z^-z|~-]+")
_NOT_IN_A_HEADER = re.compile(r"[\0-\x08\n-\x1f\x7f\ud800-\udfff]")
_FRAMING = ("content-length", "transfer-encoding", "connection")


class Answer(msgspec.Struct, frozen=True):
    status: int
    headers: Headers = ()
    body: bytes = b""

    @property
    def sendable_headers(self) -> Headers:
        """Without those that whoever sends the body must work out."""
        return tuple(pair for pair in self.headers if pair[0].lower() not in _FRAMING)


def is_sendable(name: str, value: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(name)) and not _NOT_IN_A_HEADER.search(value)


def check_header(name: str, value: str) -> None:
    if not is_sendable(name, value):
        raise ValueError(f"the header {name[:60]!r} has a character that HTTP does not allow")


class Response(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    status: Annotated[int, msgspec.Meta(ge=200, le=999)] = 200
    status_message: str = ""
    headers: dict[str, str | list[str]] = {}
    body: str = ""
    json_body: Any = None
    base64_body: str = ""
    body_file_name: str = ""
    proxy_base_url: str = ""
    fixed_delay_milliseconds: Annotated[int, msgspec.Meta(ge=0, le=600_000)] = 0
    fault: str = ""


class _Ours(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(le=1)] = 1
    host: str = ""
    port: int = 0


class _Metadata(msgspec.Struct):
    podium: _Ours | None = None


class _Mapping(msgspec.Struct, rename="camel"):
    request: dict[str, Any]
    response: Response
    priority: int = 5
    scenario_name: str = ""
    required_scenario_state: str = ""
    new_scenario_state: str = ""
    metadata: _Metadata | None = None


@dataclass(frozen=True, eq=False)
class Stub:
    name: str
    mapping: _Mapping
    tests: dict[str, Test]
    answer: Answer  # without the body, if that is in a file
    rank: tuple[int, int]

    def objection(self, request: Request, *, proxied: bool) -> str | None:
        """The first thing about it that the request does not fit."""
        ours = self.mapping.metadata.podium if self.mapping.metadata else None
        if (
            proxied
            and ours
            and ours.host
            and (ours.host, ours.port) != (request.host, request.port)
        ):
            return "host"
        return next((name for name, test in self.tests.items() if not test(request)), None)


class Book:
    """As in WireMock, the lowest priority wins, and then the one added last."""

    def __init__(self) -> None:
        self.size = 0
        self._index = Index[Stub]()
        self._first: dict[str | None, Stub] = {}  # of each path
        self._states: dict[str, str] = {}

    def add(self, name: str, text: str) -> None:
        """A file holds one mapping, or a list of them under `mappings`."""
        try:
            data = _loaded(text)
            listed = isinstance(data, dict) and "mappings" in data
            given = data["mappings"] if listed else [data]
            for mapping in msgspec.convert(given, list[_Mapping], strict=False):  # "200" will do
                self.size += 1
                tests, answer = tests_of(mapping.request), _answer(mapping.response)
                stub = Stub(name, mapping, tests, answer, (mapping.priority, -self.size))
                self._first.setdefault(literal_path(mapping.request), stub)
                self._index.add(
                    stub, mapping.request, mapping.scenario_name, mapping.required_scenario_state
                )
        except json.JSONDecodeError as error:
            problem = f"this is not JSON: {error.msg}." if text.strip() else "the file is empty."
            mistake = MistakeError(name, error.lineno, problem, _REMEDY)
            raise pasting_mistake(text, name, error.lineno) or mistake from None
        except (msgspec.ValidationError, ValueError, RecursionError) as error:
            raise invalid(f"{name}: {str(error)[:200]}.", _REMEDY) from None
        except (TypeError, AttributeError):
            raise invalid(f"{name}: a request pattern has the wrong type.", _REMEDY) from None

    def choose(self, request: Request, *, proxied: bool) -> Stub | None:
        """Moves the chosen one's scenario on. A proxied request still bears its real host."""
        fitting = (
            stub
            for stub in self._index.candidates(request, self._states)
            if not stub.objection(request, proxied=proxied)
        )
        chosen = min(fitting, key=lambda stub: stub.rank, default=None)
        if chosen and chosen.mapping.new_scenario_state:
            self._states[chosen.mapping.scenario_name] = chosen.mapping.new_scenario_state
        return chosen

    def near_miss(self, request: Request, *, proxied: bool) -> str | None:
        if stub := self._first.get(request.path):
            return f"{stub.name} differs in {stub.objection(request, proxied=proxied) or 'state'}"
        return None


def _loaded(text: str) -> Any:  # noqa: ANN401 - any JSON
    try:
        return json.loads(text)
    except json.JSONDecodeError:  # WireMock allows comments
        return jsonc.loads(text)


def _answer(response: Response) -> Answer:
    headers = tuple(
        (name, value)
        for name, given in response.headers.items()
        for value in ([given] if isinstance(given, str) else given)
    )
    for name, value in headers:
        check_header(name, value)
    if response.json_body is not None:
        return Answer(response.status, headers, msgspec.json.encode(response.json_body))
    body = base64.b64decode(response.base64_body) or response.body.encode()
    return Answer(response.status, headers, body)
