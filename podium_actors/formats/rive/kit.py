"""The stored formats of a test kit: its config, contract and suite, each of version 1."""

from typing import Annotated, Literal, Self, TypeVar, cast, get_args

import msgspec
from msgspec import Meta

from podium_actors.errors import excerpt, invalid
from podium_actors.formats.json_file import parse_json
from podium_actors.formats.rive.inventory import SURFACE_TYPES, Inventory, Key, first_of_each

VERSION = 1
SMOKE_TEXT = "Smoke test"

Kind = Literal["artboard", "stateMachine", "input", "event", "textRun", "viewModel", "property"]
Action = Literal["fire", "flip", "add", "set", "setText"]
_SMOKE_ACTIONS: dict[str, Action] = {"trigger": "fire", "boolean": "flip", "number": "add"}


class _Part(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class Config(_Part, frozen=True):
    version: int
    src: str | None = None  # from the kit's folder
    url: str | None = None
    udid: str | None = None
    app_id: str | None = None
    webview: str | None = None  # a WebView's id, or part of its URL or title
    instance: int | str | None = None  # without it, every instance is driven
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.8
    flow: str = "smoke"
    ignore: tuple[str, ...] = ()  # paths that coverage leaves out


class Promise(_Part, frozen=True):
    kind: Kind
    # Newer runtimes add types. But a mistyped "Trigger" must not drop out of the coverage unseen.
    type: Annotated[str, Meta(pattern="^[a-z][A-Za-z0-9]*$")]
    path: str

    @property
    def key(self) -> Key:
        return self.kind, self.path


class Drift(msgspec.Struct, frozen=True):
    added: list[Promise]
    removed: list[Promise]
    retyped: list[tuple[Promise, Promise]]  # as it was, and as it is

    @property
    def breaks(self) -> bool:
        return bool(self.removed or self.retyped)


class Contract(_Part, frozen=True):
    """Every name that code may depend on."""

    version: int
    elements: tuple[Promise, ...]

    @classmethod
    def of(cls, inventory: Inventory) -> Self:
        named = first_of_each(e for e in inventory.of(*get_args(Kind)) if e.name)
        promises = (Promise(cast("Kind", e.kind), e.type, e.path) for e in named)
        return cls(VERSION, tuple(sorted(promises, key=lambda promise: promise.key)))

    @property
    def surface(self) -> list[Promise]:
        return [promise for promise in self.elements if promise.type in SURFACE_TYPES]

    def drift_to(self, current: "Contract") -> Drift:
        was, now = ({promise.key: promise for promise in c.elements} for c in (self, current))
        return Drift(
            [promise for key, promise in now.items() if key not in was],
            [promise for key, promise in was.items() if key not in now],
            [(old, now[key]) for key, old in was.items() if now.get(key, old).type != old.type],
        )


class SuiteStep(_Part, frozen=True, omit_defaults=True):
    action: Action
    kind: Kind
    path: str
    value: bool | Annotated[float, Meta(ge=-3.4e38, le=3.4e38)] | str | None = None
    expect_event: str | None = None
    timeout_ms: Annotated[int, Meta(ge=0, le=30_000)] = 1000

    def __post_init__(self) -> None:
        if self.action == "add" and isinstance(self.value, str | bool):
            raise ValueError("add takes a number")
        if self.action in ("set", "setText") and self.value is None:
            raise ValueError(f"{self.action} needs a value")

    @property
    def key(self) -> Key:
        return self.kind, self.path


class Suite(_Part, frozen=True):
    version: int
    steps: tuple[SuiteStep, ...]

    @classmethod
    def smoke(cls, promises: list[Promise]) -> Self:
        """Triggers go first, while the file is still in the state that it starts in."""
        surface = (promise for promise in promises if promise.type in SURFACE_TYPES)
        steps = (
            SuiteStep(action, promise.kind, promise.path)
            if (action := _SMOKE_ACTIONS.get(promise.type))
            else SuiteStep("setText", promise.kind, promise.path, SMOKE_TEXT)
            for promise in sorted(surface, key=lambda promise: promise.type != "trigger")
        )
        return cls(VERSION, tuple(steps))

    def following(self, drift: Drift) -> "Suite":
        """Keeps the steps, and the edits to them, for whatever has not changed."""
        stale = {promise.key for promise in drift.removed} | {old.key for old, _ in drift.retyped}
        kept = [step for step in self.steps if step.key not in stale]
        fresh = Suite.smoke(drift.added + [new for _, new in drift.retyped]).steps
        stepped = {step.key for step in kept}
        return Suite(VERSION, (*kept, *(step for step in fresh if step.key not in stepped)))


Stored = TypeVar("Stored", Config, Contract, Suite)


def encode(stored: Stored) -> bytes:
    return msgspec.json.format(msgspec.json.encode(stored), indent=2) + b"\n"


def decode(text: str, kind: type[Stored], name: str) -> Stored:
    document = parse_json(text, name)
    version = document.get("version", VERSION) if isinstance(document, dict) else VERSION
    if isinstance(version, int | float) and version != VERSION:
        raise invalid(
            f"{name} is of version {excerpt(repr(version), 20)}, and only {VERSION} is known.",
            "Use the podium-actors that wrote it, or a newer one.",
        )
    try:
        stored = msgspec.convert(document, kind)
        encode(stored)  # half a surrogate pair could not be written back
    except (ValueError, msgspec.ValidationError) as error:
        raise invalid(
            f"{name} cannot be read: {excerpt(str(error))}.",
            "Correct it, or delete it and run `podium-actors init rive-e2e` again.",
        ) from None
    return stored
