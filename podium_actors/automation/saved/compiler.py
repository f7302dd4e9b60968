"""From saved or given steps to flows. Everything is checked here, before any device is touched.

It reads files, so it belongs in a thread.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from podium_actors.automation.flow.model import Block, Do, Flow, Late
from podium_actors.automation.saved.folder import About, FlowFolder, SavedFlow
from podium_actors.automation.saved.project import Project
from podium_actors.automation.saved.templates import built, check, wrong_step
from podium_actors.automation.setup_steps import InstallStep
from podium_actors.errors import PodiumError, excerpt, invalid
from podium_actors.formats.json_file import require_shallow, shaped
from podium_actors.formats.project_config import Text
from podium_actors.formats.short_steps import in_long_form, is_on_the_app
from podium_actors.formats.variables import MAX_FILLED, Mask, fill, map_texts, names_in, placeholder
from podium_actors.models import Input
from podium_actors.settings import Settings

MAX_DEPTH = 10
MAX_STEPS = 2000  # of one flow, with all that it includes
MAX_VARIABLES = 500  # each is sought in all that a run shows
_WORTH_MASKING = 4  # of a value that no placeholder takes; "1" or "en" is no secret
_IN_A_TITLE = ("target", "id", "text", "until", "key", "direction", "as")


class _Include(Input):
    action: Literal["flow"]
    name: str
    env: dict[str, Text] = Field(default_factory=dict)


@dataclass(frozen=True)
class Program:
    """A flow with the values that it starts with."""

    flow: Flow
    env: Mapping[str, str] = field(default_factory=dict)  # for Maestro's `${NAME}`
    values: Mapping[str, str] = field(default_factory=dict)  # for `{{ name }}`


@dataclass(frozen=True)
class Scope:
    """Where a step stands. A parameter is held as it was written, in the outermost names."""

    source: str = "steps"
    params: Mapping[str, str] = field(default_factory=dict)
    within: tuple[Path, ...] = ()

    def rewritten(self, value: Any) -> Any:  # noqa: ANN401 - any JSON value
        def outermost(name: str) -> str:
            return self.params.get(name, placeholder(name))

        return map_texts(value, lambda text: fill(text, outermost)) if self.params else value


class Compiler:
    def __init__(
        self,
        settings: Settings,
        project: Project,
        given: Mapping[str, str] | None = None,
        *,
        flows_dir: Path | None = None,
        bundle_id: str | None = None,
    ) -> None:
        self.settings = settings
        self.project = project
        self.folder = FlowFolder(flows_dir or project.flows_dir)
        self.app_id = bundle_id or project.config.app_id
        self.mask = Mask()  # of all that the caller gave, too
        self.variables = Mask()  # only of what stands for a placeholder or a parameter
        self.values: dict[str, str] = {}
        self.needed: dict[str, None] = {}  # the names that come from outside, in order of use
        self.read: set[str] = set()  # the names that an earlier step reads from a screen
        self.mentions: list[tuple[str, bool]] = []  # each name, and whether the step reads it
        self.given = dict(given or {})
        self.steps = 0  # of the flow in hand, without the includes themselves
        self._visits = 0
        if len(self.given) > MAX_VARIABLES or sum(map(len, self.given.values())) > MAX_FILLED:
            raise invalid(
                f"env has over {MAX_VARIABLES} variables or {MAX_FILLED:,} characters in all.",
                "Pass only what the flow uses.",
            )
        for name, value in self.given.items():
            if len(value) >= _WORTH_MASKING:
                self.mask.add(name, value)

    def require_values(self) -> None:
        if missing := [name for name in self.needed if name not in self.values]:
            raise invalid(
                f"No value was given for {excerpt(', '.join(missing))}.",
                "Pass them in env, set PODIUM_VAR_<NAME>, or add them to the project's vars.",
            )

    def of_steps(
        self,
        name: str,
        steps: Sequence[Any],
        about: About | None = None,
        *,
        saved_at: Path | None = None,
        source: str = "steps",
    ) -> Program:
        self.steps, self._visits, self.read = 0, 0, set()
        params = self._with_defaults(about or About(), {})
        nodes = self.nodes(steps, Scope(source, params, (saved_at,) if saved_at else ()))
        return Program(Flow.of_steps(name, nodes), self.given, self.values)

    def of_name(self, name: str) -> Program:
        return self._of_saved(self.folder.read(self.folder.locate(name)))

    def of_file(self, path: Path) -> Program:
        """A file of steps anywhere. What it includes lies beside it."""
        usual, self.folder = self.folder, FlowFolder(path.parent)
        try:
            return self._of_saved(self.folder.read(path))
        finally:
            self.folder = usual

    def _of_saved(self, saved: SavedFlow) -> Program:
        path, about = saved.path, saved.about
        if saved.steps is None:
            return self.of_yaml(
                replace(_compiled_yaml(path, self.settings), name=saved.name), about
            )
        return self.of_steps(saved.name, saved.steps, about, saved_at=path, source=path.name)

    def of_yaml(self, flow: Flow, about: About | None = None) -> Program:
        """In a flow that is not a saved one, braces that name no variable are just text."""
        self.read = set()
        if about is None:
            known = {name for name in flow.placeholders if self._outside(name) is not None}
            flow = replace(flow, placeholders=frozenset(known))
        env = {
            name: fill(template, lambda n: self.values.get(n, ""))
            for name, template in self._yaml_params(flow, about or About(), {}).items()
        }
        return Program(flow, self.given | env, self.values | env)

    def nodes(self, steps: Sequence[Any], scope: Scope) -> list[Do | Block]:
        return [self.node(step, scope, f"{scope.source}[{i}]") for i, step in enumerate(steps)]

    def node(self, step: object, scope: Scope, where: str) -> Do | Block:
        self._visits += 1
        if self._visits > MAX_STEPS:
            raise invalid(f"The flow has over {MAX_STEPS} steps, with its includes.", "Split it.")
        try:
            require_shallow(step)
            written = in_long_form(step, self.project.config)
        except ValueError as error:
            raise wrong_step(where, str(error)) from None
        if written["action"] == "flow":
            return self._included(shaped(_Include, written, where), scope, where)
        if scope.within and written.get("ref") is not None:
            raise wrong_step(where, "a ref lasts only while its element is in view: use a selector")
        if self.app_id and is_on_the_app(written):
            written.setdefault("bundleId", self.app_id)
        return self._do(scope.rewritten(written), _title(written), where)

    def _do(self, keys: dict[str, Any], title: str, where: str) -> Do:
        self.steps += 1
        names = list(dict.fromkeys(names_in(keys)))
        known = [self._need(name) for name in names]
        step: Any
        if all(known):
            step = self._built(keys, self.values, where)
        else:
            check(keys, where)
            step = Late(
                [placeholder(name) for name in names],
                lambda values: self._built(keys, dict(zip(names, values, strict=True)), where),
            )
        if keys["action"] == "read":
            self.read.add(keys["as"])
            self.mentions.append((keys["as"], True))
        return Do(action=keys["action"], title=title, where=where, step=step)

    def _built(self, keys: dict[str, Any], values: Mapping[str, str], where: str) -> object:
        step = built(keys, values, where)
        if isinstance(step, InstallStep) and self.project.chosen and step.path[0] != "~":
            # A flow that is committed names its build from the project, wherever the server runs.
            return step.model_copy(update={"path": str(self.project.root / step.path)})
        return step

    def _need(self, name: str) -> bool:
        """Whether its value is known now."""
        self.mentions.append((name, False))
        if name in self.read:
            return False
        self.needed[name] = None
        if name not in self.values and (value := self._outside(name)) is not None:
            self.values[name] = value
            self.variables.add(name, value)
            self.mask.add(name, value)
        return name in self.values

    def _outside(self, name: str) -> str | None:
        return self.given[name] if name in self.given else self.project.variable(name)

    def _with_defaults(self, about: About, params: Mapping[str, str]) -> dict[str, str]:
        found = dict(params)
        for name, declared in (about.params or {}).items():
            if name in found or name in self.read:
                continue
            if declared.default is not None and self._outside(name) is None:
                found[name] = declared.default
                self._mask_written(name, declared.default)
            elif declared.required:
                self._need(name)
        return found

    def _mask_written(self, name: str, template: str) -> None:
        if len(template) >= _WORTH_MASKING and not any(names_in(template)):
            self.mask.add(name, template)

    def _yaml_params(self, flow: Flow, about: About, params: Mapping[str, str]) -> dict[str, str]:
        found = self._with_defaults(about, params)
        declared = (n for n in about.params or {} if n in self.read or self._outside(n) is not None)
        for name in itertools.chain(declared, sorted(flow.placeholders)):
            found.setdefault(name, placeholder(name))
        for name in names_in(found):
            self._need(name)
        return found

    def _included(self, include: _Include, scope: Scope, where: str) -> Block:
        with _located(where):
            if any(path.stem == include.name and not path.exists() for path in scope.within):
                raise invalid("a flow cannot include itself.", "Remove that include.")
            saved = self.folder.read(self.folder.locate(include.name))
        if saved.path in scope.within:
            circle = " > ".join(path.stem for path in (*scope.within, saved.path))
            raise invalid(f"{where}: flows include each other: {circle}.", "Remove one include.")
        if len(scope.within) >= MAX_DEPTH:
            raise invalid(f"{where}: includes nest over {MAX_DEPTH} deep.", "Flatten the flows.")
        passed = scope.rewritten(include.env)
        for name, template in passed.items():
            self._mask_written(name, template)
        params = {**scope.params, **passed}
        if saved.steps is None:
            return self._included_yaml(saved, params, where)
        inner = Scope(
            saved.path.name, self._with_defaults(saved.about, params), (*scope.within, saved.path)
        )
        body = self.nodes(saved.steps, inner)
        return Block(action="flow", title=saved.name, where=where, body=body)

    def _included_yaml(self, saved: SavedFlow, params: Mapping[str, str], where: str) -> Block:
        flow = _compiled_yaml(saved.path, self.settings)
        if not flow.native:
            raise invalid(
                f"{where}: {saved.path.name} needs the Maestro program for {flow.needs[0]}.",
                "Run that flow by itself, with run_flow.",
            )
        env = self._yaml_params(flow, saved.about, params)
        if passed := sorted(n for n in flow.placeholders if env[n] != placeholder(n)):
            raise invalid(
                f"{where}: {saved.path.name} takes {passed[0]} as {placeholder(passed[0])}.",
                f"Write ${{{passed[0]}}} there: that is how Maestro flows take a parameter.",
            )
        return Block(action="flow", title=saved.name, where=where, body=[flow.root], env=[env])


def _compiled_yaml(path: Path, settings: Settings) -> Flow:
    from podium_actors.automation.flow.maestro import compiler  # noqa: PLC0415 - it loads yaml

    return compiler.compile_file(path, settings)


@contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except PodiumError as error:
        raise PodiumError(error.code, f"{where}: {error.message}", error.remediation) from None


def _title(keys: Mapping[str, Any]) -> str:
    """What is typed is left out, since only the screen tells whether it is a password."""
    shown = (k for k in _IN_A_TITLE if keys.get(k) and (keys["action"], k) != ("type", "text"))
    return excerpt(" ".join([str(keys["action"]), *(str(keys[k]) for k in shown)]), 100)
