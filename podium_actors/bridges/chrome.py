"""A whole Chrome or Chromium: started here or attached to, with its tabs."""

import asyncio
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from podium_actors.bridges.cdp import CdpSession, Params
from podium_actors.bridges.resident import Ping, ResidentLink, last_words
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.programs import NotInstalledError, Program, named_by, program
from podium_actors.runtime.threads import offload, preload
from podium_actors.settings import Settings

INSTALL = "Install Chrome or Chromium, or set PODIUM_BROWSER to its path."
_NAMES = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser")
_LISTENING = re.compile(r"DevTools listening on (ws://\S+)\n")
_START_LIMIT_S = 120.0
_ATTACH_LIMIT_S = 10.0
_FLAGS = (
    "--remote-debugging-port=0",  # on loopback
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",
    "--use-mock-keychain",
    # Nothing goes to the browser's maker.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication",
    "--allow-pre-commit-input",  # else a tap just after a load may be dropped
    "--overscroll-history-navigation=0",
    # A window behind others must go on drawing.
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--enable-unsafe-swiftshader",  # WebGL on a machine without a GPU
)


class Tab(msgspec.Struct):
    id: str
    url: str = ""
    title: str = ""


class Greeting(msgspec.Struct, frozen=True):
    address: str  # ws://host:port
    token: str  # differs from one run of a browser to the next
    version: str


class Command(Message[dict[str, Any]], frozen=True):
    method: str
    params: Params = None


def find_chrome(settings: Settings) -> Path | None:
    usual = [program(name, INSTALL, settings) for name in _NAMES]
    if settings.browser:
        return named_by(settings.browser, "PODIUM_BROWSER", usual[0]).find()
    for name in ("Google Chrome", "Chromium"):
        folders = (Path("/Applications"), settings.home / "Applications")
        usual.append(Program(name, INSTALL, [f / f"{name}.app/Contents/MacOS" for f in folders]))
    roots = (settings.environ.get(n) for n in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"))
    places = [Path(root, "Google/Chrome/Application") for root in roots if root]
    return next(
        filter(None, (p.find() for p in [*usual, Program("chrome", INSTALL, places)])), None
    )


class Window:
    """What is known of the browser while its link lives."""

    def __init__(self, over: Callable[[], None]) -> None:
        self.greeting: Greeting | None = None
        self.tabs: dict[str, Tab] = {}  # the first, then those that it opened; the last is in front
        self._over = over

    def end(self) -> None:
        was_up, self.greeting = self.greeting, None
        self.tabs.clear()
        if was_up:
            self._over()

    def heard(self, method: str, params: dict[str, Any]) -> None:
        if method == "Target.targetDestroyed":
            self.tabs.pop(params["targetId"], None)
        elif method in ("Target.targetCreated", "Target.targetInfoChanged"):
            info = params["targetInfo"]
            name = info["targetId"]
            if info["type"] == "page" and (name in self.tabs or info.get("openerId") in self.tabs):
                self.tabs[name] = Tab(name, info["url"], info["title"])


class ChromeLink(ResidentLink):
    """A browser that it started ends with it. One that it attached to is left as it is."""

    stop_limit_s = 10.0

    def __init__(self, host: Host, window: Window, attach_to: str | None) -> None:
        super().__init__(host, "The browser")
        self._window = window
        self._attach_to = attach_to
        self._session: CdpSession | None = None
        self._profile: str | None = None

    async def started(self) -> None:
        try:
            async with asyncio.timeout(_ATTACH_LIMIT_S if self._attach_to else _START_LIMIT_S):
                await self._greet()
        except TimeoutError:
            raise self._unavailable("it did not answer in time.") from None

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, Command) and (session := self._session):
            self.answer_from_task(reply, lambda: session.send(message.method, message.params))
        elif isinstance(message, Ping):
            reply.set()

    async def stopping(self) -> None:
        self._window.end()
        if self._session:
            await self._session.close()
        await super().stopping()
        if profile := self._profile:
            await offload(lambda: shutil.rmtree(profile, ignore_errors=True))

    async def _greet(self) -> None:
        base = self._attach_to or await self._start()
        url = urlsplit(base)
        address = f"{'wss' if url.scheme == 'https' else 'ws'}://{url.netloc}"
        about, targets = await self._ask_over_http(base)
        path = urlsplit(about.get("webSocketDebuggerUrl", "")).path
        session = self._session = await CdpSession.open(
            self._peer, address + path, self._window.heard
        )
        # The list has the most recently used tab first.
        for target in targets:
            if target.get("type") == "page" and not target["url"].startswith("devtools:"):
                self._window.tabs[target["id"]] = Tab(target["id"], target["url"], target["title"])
                break
        await session.send("Target.setDiscoverTargets", {"discover": True})
        if not self._attach_to:  # else they would land in the user's own Downloads
            folder = str(self._host.artifacts.new_path("downloads", ""))
            downloads = {"behavior": "allow", "downloadPath": folder}
            await session.send("Browser.setDownloadBehavior", downloads)
        version = about.get("Browser", "").rpartition("/")[2]
        self._window.greeting = Greeting(address, path.rpartition("/")[2], version)
        self.spawn(self._watch_session(session))

    async def _watch_session(self, session: CdpSession) -> None:
        await session.lost()
        self.end()

    async def _start(self) -> str:
        settings = self._host.settings
        if not (path := await offload(lambda: find_chrome(settings))):
            if settings.browser:
                raise NotInstalledError.of(settings.browser, "Correct or unset PODIUM_BROWSER.")
            raise NotInstalledError.of("Chrome or Chromium", INSTALL)
        try:
            extra = shlex.split(settings.browser_flags or "")
        except ValueError as error:
            raise invalid(f"PODIUM_BROWSER_FLAGS: {error}.", "Quote it as for a shell.") from None
        self._profile = await offload(lambda: tempfile.mkdtemp(prefix="podium-browser-"))
        mode = ["--window-size=500,1000"] if settings.browser_window else ["--headless"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            mode.append("--no-sandbox")  # it does not start otherwise
        profile = f"--user-data-dir={self._profile}"
        child = await self._launch([path, *_FLAGS, *mode, profile, *extra, "about:blank"])
        while not (found := _LISTENING.search(child.completed.stderr)):
            if child.closed.is_set():
                raise self._unavailable(f"{path.name} ended: {last_words(child)}")
            await asyncio.sleep(0.01)
        return f"http://{urlsplit(found[1]).netloc}"

    async def _ask_over_http(self, base: str) -> tuple[dict[str, str], list[dict[str, Any]]]:
        await preload("podium_actors.bridges.http_pipes")
        from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - heavy

        pipes = HttpPipes(base, base.rstrip("/"), keepalive_s=1)
        try:
            _, about = await pipes.request("GET", "/json/version")
            _, targets = await pipes.request("GET", "/json/list")
            return (
                msgspec.json.decode(about, type=dict[str, str]),
                msgspec.json.decode(targets, type=list[dict[str, Any]]),
            )
        except msgspec.MsgspecError:
            raise self._unavailable(f"{base} is not a browser's debugging port.") from None
        except PodiumError as error:
            raise self._unavailable(error.message) from None
        finally:
            await pipes.close()

    def _unavailable(self, why: str) -> UndeliveredError:
        remedy = (
            "Start Chrome with --remote-debugging-port and a --user-data-dir of its own, or "
            "correct or unset PODIUM_BROWSER_URL."
            if self._attach_to
            else "Start it by hand to see why, or set PODIUM_BROWSER to another Chrome or Chromium."
        )
        return UndeliveredError(
            Code.DEVICE_UNAVAILABLE, f"{self._peer} is not usable: {why}", remedy
        )
