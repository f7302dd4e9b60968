"""What a caller can assert of a session's traffic."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from podium_actors.formats.capture.payloads import parts_of
from podium_actors.formats.json_file import require_shallow
from podium_actors.models import Input
from podium_actors.ui.select.patterns import first_group

USUAL_WINDOW_MS = 3000
MAX_WINDOW_MS = 120_000
MAX_ASSERTIONS = 100
MAX_MATCHERS = 100
MAX_FIELDS = 1000


def _is_a_pattern(source: str) -> str:
    if first_group(source) is None:
        raise ValueError("is no regular expression")
    return source


def _is_a_path(path: str) -> str:
    parts_of(path)
    return path


class Matcher(Input):
    """All that is given must hold."""

    path_contains: str | None = None
    method: str | None = None
    status_code: int | None = None
    body_contains: str | None = None
    request_body_contains: str | None = None
    operation_matches: (
        Annotated[str, Field(max_length=1000), AfterValidator(_is_a_pattern)] | None
    ) = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)


Matchers = Annotated[list[Matcher], Field(min_length=1, max_length=MAX_MATCHERS)]
Millis = Annotated[float, Field(ge=0)]


class Anchor(Input):
    kind: Literal["timestamp", "index", "elementText"]
    value: int | float | str

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "index" and not (isinstance(self.value, int) and self.value >= 0):
            raise ValueError("an index is a whole number from 0")
        if self.kind == "elementText" and not (isinstance(self.value, str) and self.value):
            raise ValueError("an elementText is a text")
        return self


class Windowed(Input):
    after_action: Anchor | None = None
    within_ms: int | None = Field(None, ge=0, le=MAX_WINDOW_MS)

    @model_validator(mode="after")
    def _starts_somewhere(self) -> Self:
        if self.within_ms is not None and self.after_action is None:
            raise ValueError("withinMs needs afterAction")
        return self


class Parallelism(Windowed):
    type: Literal["parallelism"]
    matcher: Matcher
    max_window_ms: Millis
    min_expected_count: int = Field(ge=1)


class OnScreen(Windowed):
    type: Literal["on_screen"]
    after_action: Anchor
    expected_calls: Matchers


class Absent(Windowed):
    type: Literal["absent"]
    after_action: Anchor
    forbidden_calls: Matchers


class Order(Windowed):
    type: Literal["sequence"]
    expected_order: Matchers
    strict: bool = False
    matcher: Matcher = Field(default_factory=Matcher)


class Performance(Windowed):
    type: Literal["performance"]
    matcher: Matcher
    max_individual_ms: Millis | None = None
    max_total_ms: Millis | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.max_individual_ms is None and self.max_total_ms is None:
            raise ValueError("needs maxIndividualMs or maxTotalMs")
        return self


class OfResponse(Windowed):
    url: str | None = Field(None, min_length=1)
    matcher: Matcher | None = None

    @model_validator(mode="after")
    def _names_a_call(self) -> Self:
        if not (self.url or self.matcher):
            raise ValueError("needs url or matcher")
        return self


class FieldCheck(Input):
    path: Annotated[str, Field(max_length=500), AfterValidator(_is_a_path)]
    equals: tuple[Any] | None = None  # boxed, since null is a value to equal
    contains: str | None = None
    exists: bool | None = None
    type: Literal["string", "number", "boolean", "object", "array", "null"] | None = None
    min_length: int | None = Field(None, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _boxed(cls, data: Any) -> Any:  # noqa: ANN401 - not validated yet
        if isinstance(data, dict) and "equals" in data:
            require_shallow(data)
            return {**data, "equals": (data["equals"],)}
        return data


class Payload(OfResponse):
    type: Literal["payload"]
    response_assertions: list[FieldCheck] = Field(min_length=1, max_length=MAX_FIELDS)


class Sdui(OfResponse):
    type: Literal["sdui"]
    expected_fields: Any = None

    @model_validator(mode="after")
    def _is_shallow(self) -> Self:
        require_shallow(self.expected_fields)
        return self


class Deduplication(Windowed):
    type: Literal["deduplication"]
    group_by: Literal["operationName", "url"] = "operationName"
    max_duplicates: int = Field(1, ge=1)
    matcher: Matcher = Field(default_factory=Matcher)


class ErrorHandling(Windowed):
    type: Literal["error_handling"]
    expected_errors: Matchers

    @model_validator(mode="after")
    def _names_statuses(self) -> Self:
        if any(matcher.status_code is None for matcher in self.expected_errors):
            raise ValueError("each of expectedErrors needs statusCode")
        return self


Check = Annotated[
    Parallelism
    | OnScreen
    | Absent
    | Order
    | Performance
    | Payload
    | Sdui
    | Deduplication
    | ErrorHandling,
    Field(discriminator="type"),
]


class Checks(Input):
    assertions: list[Check] = Field(min_length=1, max_length=MAX_ASSERTIONS)
