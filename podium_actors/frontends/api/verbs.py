"""What a device can be told. Written once: `R` is a result, or a coroutine that gives one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

__tracebackhide__ = True  # pytest then shows the test's own line

R = TypeVar("R")
Target = str | int | tuple[float, float]
"""A selector, a ref from a snapshot, or a point."""
FilePath = str | os.PathLike[str]


class Result(dict[str, Any]):
    """A tool's answer, with the keys that the tool reference gives."""

    @property
    def text(self) -> str:
        """A snapshot's lines, or after an action with `snapshot=True` the lines that changed."""
        return str(self.get("snapshot") or self.get("text") or "")


def _aim(target: Target | None) -> dict[str, object]:
    if isinstance(target, tuple):
        return dict(zip("xy", target, strict=True))
    return {"ref" if isinstance(target, int) else "target": target}


def _ms(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


class Verbs(ABC, Generic[R]):
    """Times are in seconds. `options` are more of the tool's arguments, by their own names."""

    def __init__(self, udid: str) -> None:
        self.udid = udid

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.udid}>"

    @abstractmethod
    def call(self, tool: str, /, **arguments: object) -> R:
        """Any tool, on this device."""

    def snapshot(self, grep: str | None = None, *, frames: bool = False) -> R:
        return self.call("inspect_screen", format="text", filter=grep, frames=frames)

    def screenshot(self, path: FilePath | None = None) -> R:
        return self.call("screenshot", saveTo=path)

    def tap(
        self,
        target: Target,
        *,
        expect: str | None = None,
        timeout: float | None = None,
        **options: object,
    ) -> R:
        timed = {"timeoutMs": _ms(timeout), **options}
        return self.call("tap_on", **_aim(target), expect=expect, **timed)

    def type(
        self,
        text: str,
        *,
        into: str | int | None = None,
        clear: bool = False,
        submit: bool = False,
        **options: object,
    ) -> R:
        given = {"text": text, "clear": clear, "submit": submit, **_aim(into)}
        return self.call("input_text", **given, **options)

    def swipe(
        self,
        direction: Literal["up", "down", "left", "right"],
        *,
        until: str | None = None,
        **options: object,
    ) -> R:
        """`direction` is the finger's."""
        return self.call("swipe", direction=direction, until=until, **options)

    def press(self, key: str, **options: object) -> R:
        return self.call("press_key", key=key, **options)

    def wait_for(self, target: str, *, timeout: float | None = None) -> R:
        return self.call("wait_for_element", target=target, timeoutMs=_ms(timeout))

    def wait_until_gone(self, target: str, *, timeout: float | None = None) -> R:
        return self.call("assert_not_visible", target=target, timeoutMs=_ms(timeout))

    def install(self, path: FilePath, *, launch: bool = False) -> R:
        return self.call("app_install", path=path, launch=launch)

    def launch(self, app: str | None = None, *, restart: bool = False, **options: object) -> R:
        """With no `app`, the project's."""
        return self.call("app_launch", bundleId=app, restart=restart, **options)

    def terminate(self, app: str | None = None) -> R:
        return self.call("app_terminate", bundleId=app)

    def open(self, url: str, **options: object) -> R:
        return self.call("open_url", url=url, **options)

    def run(self, steps: Sequence[Mapping[str, object]], **variables: str) -> R:
        """Steps in either form, in one turn."""
        return self.call("run_steps", steps=steps, env=variables or None)

    def flow(self, name: str, /, **variables: str) -> R:
        """A saved flow of the project."""
        return self.call("run_flow", name=name, env=variables or None)
