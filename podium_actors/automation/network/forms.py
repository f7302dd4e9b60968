"""What a caller says of traffic sources and mocks."""

import re
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import AfterValidator, Field, model_validator

from podium_actors.models import Input

TrafficKind = Literal["proxy", "page", "metro", "har", "proxyman", "none"]
MAX_MOCK_BODY = 8 * 2**20
MAX_OPERATIONS = 1000
MAX_DELAY_MS = 600_000


class Matcher(Input):
    """All that is given must hold."""

    path_contains: str | None = None  # anywhere in the URL
    url_path_equals: str | None = None
    method: str = "ANY"
    request_body_contains: str | None = None
    graphql_query_name: str | None = None

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        _encodable(vars(self))
        if self.url_path_equals is not None and not re.fullmatch("/[^?]*", self.url_path_equals):
            raise ValueError(
                "urlPathEquals must start with / and have no query; pathContains sees the whole URL"
            )
        return self


def _sendable(headers: dict[str, str]) -> dict[str, str]:
    from podium_actors.formats.stubs.book import check_header  # noqa: PLC0415 - not at start-up

    for name, value in headers.items():
        check_header(name, value)
    return headers


def _encodable(value: object) -> object:
    """Found out now, and not when a request is waiting for it."""
    try:
        data = value.encode() if isinstance(value, str) else msgspec.json.encode(value)
    except (UnicodeError, RecursionError):
        raise ValueError("holds half of a character, or nests too deeply") from None
    if len(data) > MAX_MOCK_BODY:
        raise ValueError(f"has more than {MAX_MOCK_BODY:,} bytes")
    return value


class StaticResponse(Input):
    status: int = Field(200, ge=200, le=599)
    json_body: Annotated[Any, AfterValidator(_encodable)] = None
    body: Annotated[str, AfterValidator(_encodable)] | None = None
    headers: Annotated[dict[str, str], AfterValidator(_sendable)] | None = None

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if self.body is not None and self.json_body is not None:
            raise ValueError("takes jsonBody or body, not both")
        return self


def _is_an_operation(operation: dict[str, Any]) -> dict[str, Any]:
    """It stays a dict, since a null `value` is a value."""
    needs = {"add": "value", "replace": "value", "remove": "path", "test": "value"}
    needs |= {"move": "from", "copy": "from"}
    if (needed := needs.get(str(operation.get("op")))) is None:
        raise ValueError(f"op must be one of {', '.join(needs)}")
    if needed not in operation:
        raise ValueError(f"{operation['op']} needs {needed}")
    for pointer in (operation.get("path"), operation.get("from", "")):
        if not isinstance(pointer, str) or not re.fullmatch(r"(?:/(?:[^~]|~[01])*+)?", pointer):
            raise ValueError("path must be a JSON pointer, such as /items/0/name")
    _encodable(operation)
    return operation


class ResponseTransform(Input):
    json_patch: list[Annotated[dict[str, Any], AfterValidator(_is_an_operation)]] = Field(
        min_length=1, max_length=MAX_OPERATIONS
    )


class Mock(Input):
    id: str | None = Field(None, min_length=1, max_length=100)
    matcher: Matcher
    static_response: StaticResponse | None = None
    response_transform: ResponseTransform | None = None
    failure: Literal["reset", "timeout"] | None = None
    delay_ms: int = Field(0, ge=0, le=MAX_DELAY_MS)
    times: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        given = sum(map(bool, (self.static_response, self.response_transform, self.failure)))
        if given > 1 or not (given or self.delay_ms):
            raise ValueError(
                "needs one of staticResponse, responseTransform and failure, or delayMs"
            )
        return self
