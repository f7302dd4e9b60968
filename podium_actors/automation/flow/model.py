"""A compiled flow, and what running it gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, Self, TypeVar

from podium_actors.automation.basic_steps import Step
from podium_actors.automation.batch import OwnStep, failure_keys
from podium_actors.devices.device import Operator
from podium_actors.errors import PodiumError

if TYPE_CHECKING:
    from podium_actors.automation.flow.stage import Stage

T_co = TypeVar("T_co", covariant=True)

# warned: failed but optional, or done with a doubt. retried: failed in a try that was repeated.
Status = Literal["passed", "failed", "skipped", "warned", "retried"]


class AbortError(PodiumError):
    """Ends the flow, whatever is optional or retried."""


@dataclass(frozen=True)
class Late(Generic[T_co]):
    """Built when it is reached, from data whose strings hold `${...}` or `{{ name }}`."""

    given: Any
    build: Callable[[Any], T_co]


class Condition(Protocol):
    def time_limit_s(self, default_s: float) -> float: ...
    async def holds(self, operator: Operator, stage: "Stage") -> bool: ...


@dataclass(frozen=True, kw_only=True)
class Node:
    action: str
    title: str  # as it was written, so that it holds no variable's value
    where: str = ""  # file:line
    optional: bool = False


@dataclass(frozen=True, kw_only=True)
class Do(Node):
    step: Step | OwnStep | Late[Step | OwnStep]
    when: Condition | Late[Condition] | None = None


@dataclass(frozen=True, kw_only=True)
class Block(Node):
    body: Sequence["Do | Block"]
    on_start: Sequence["Do | Block"] = ()
    on_complete: Sequence["Do | Block"] = ()  # also after a failure, but not after cancelling
    env: Sequence[Mapping[str, str]] = ()  # each may use those before it
    when: Condition | Late[Condition] | None = None  # checked before each round
    times: int | Late[int] | None = 1  # None: for as long as `when` holds
    retries: int | Late[int] = 0


@dataclass(frozen=True, kw_only=True)
class Flow:
    """Immutable, so that one value can run on many devices at once."""

    name: str
    root: Block
    path: Path | None = None
    text: str = ""  # of an inline flow
    app_id: str | None = None
    tags: Sequence[str] = ()
    needs: Sequence[str] = ()  # what only the Maestro program can do
    placeholders: frozenset[str] = frozenset()  # the names in its `{{ }}`, with its includes'

    @property
    def native(self) -> bool:
        return not self.needs

    @classmethod
    def of_steps(cls, name: str, steps: Sequence[Step | OwnStep | Do | Block]) -> Self:
        body = [
            step if isinstance(step, Node) else Do(action=step.action, title=step.action, step=step)
            for step in steps
        ]
        return cls(name=name, root=Block(action="flow", title=name, body=body))


@dataclass(kw_only=True)
class StepResult:
    i: int
    action: str
    name: str
    where: str = ""
    status: Status = "passed"
    at_ms: int = 0  # since the flow began
    duration_ms: int = 0
    report: dict[str, Any] = field(default_factory=dict)
    error: PodiumError | None = None  # its `candidates` are the nearest elements

    @property
    def passed(self) -> bool:
        return self.status != "failed"

    def as_json(self) -> dict[str, Any]:
        return {
            **self.report,
            **({"where": self.where} if self.where else {}),
            "i": self.i,
            "action": self.action,
            "name": self.name,
            "passed": self.passed,
            "status": self.status,
            "atMs": self.at_ms,
            "durationMs": self.duration_ms,
            **(failure_keys(self.error) if self.error else {}),
        }


@dataclass(frozen=True, kw_only=True)
class FlowResult:
    flow: Flow
    steps: Sequence[StepResult]
    duration_ms: int
    values: Mapping[str, Any] = field(default_factory=dict)  # scripts' `output`, and `copiedText`
    output: str = ""  # what scripts logged, or what the Maestro program printed
    native: bool = True
    retries: int = 0  # of the Maestro program's connection

    @property
    def failure(self) -> StepResult | None:
        return next((step for step in self.steps if not step.passed), None)

    @property
    def passed(self) -> bool:
        return self.failure is None


class Watcher:
    """Is told of each step while the turn is held. The operator has a fresh deadline."""

    async def before(self, operator: Operator, step: StepResult) -> None:
        """`step` has its number and names, and is the object that `after` gets."""

    async def after(self, operator: Operator, step: StepResult) -> None:
        """A failure inside a retry arrives as failed, and later turns into retried."""
