"""Where a remote call lives: a folder of its own, which stands for the root of its caller's disk.

The call is confined to it, so no path that it names, in whatever way, is one of the worker's.
"""

import base64
import os
import posixpath
import re
import secrets
import shutil
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.automation.confinement import GUESTS
from podium_actors.automation.runs.store import TRACE_FILE
from podium_actors.runtime.files import explained
from podium_actors.tools.context import Services
from podium_actors.tools.declaration import Arguments
from podium_actors.tools.lab.luggage import Luggage
from podium_actors.tools.lab.needs import VARIABLES, files_in
from podium_actors.tools.lab.renaming import paths_named, with_paths
from podium_actors.tools.lab.stock import Stock
from podium_actors.tools.lab.wire import Json

_DRAFT = re.compile(r"\.[0-9a-f]{12}\.part")
_LIFE_S = 24 * 3600
_VACANCIES = 64
_OF_THE_WORKER = (*VARIABLES, "DEVICETOOLS_")


class Guest:
    def __init__(self, services: Services, body: Json) -> None:
        settings = services.host.settings
        luggage = self._luggage = msgspec.convert(body.get("luggage", {}), Luggage)
        self._state = settings.state_dir
        self._brought: dict[Path, tuple[int, int]] = {}
        self.root = self._state / GUESTS / secrets.token_hex(8)
        self.here = self.place_of(luggage.here)
        environ = {k: v for k, v in settings.environ.items() if not k.startswith(_OF_THE_WORKER)}
        environ |= {k: v for k, v in luggage.variables.items() if k.startswith(VARIABLES)}
        # Always named, or it would be sought in the worker's own folders above.
        project = self.place_of(luggage.project) if luggage.project else self.here
        environ["DEVICETOOLS_PROJECT"] = str(project)
        changes = {
            "path_root": self.root,
            "environ": environ,
            "timeout_ms": int(body["timeoutMs"]),
            # A caller can add limits, and lift none.
            "disable_webview_eval": settings.disable_webview_eval or bool(body["noEval"]),
            "url_schemes": settings.url_schemes or body["urlSchemes"],
        }
        host = replace(services.host, settings=settings.model_copy(update=changes))
        self.services = replace(services, host=host)

    def place_of(self, theirs: str) -> Path:
        return self.root / posixpath.normpath(f"/{theirs}").lstrip("/")

    def arguments(self, model: type[Arguments], given: Json) -> Json:
        return with_paths(model, given, lambda theirs: str(self.place_of(theirs)))

    def unpack(self, stock: Stock) -> None:
        """It blocks, as do the next two."""
        with explained("write", self.root):
            self.root.mkdir(parents=True, mode=0o700)
            for folder in (self.here, *map(self.place_of, self._luggage.folders)):
                folder.mkdir(parents=True, exist_ok=True)
            for item in self._luggage.items:
                path = self.place_of(item.path)
                path.parent.mkdir(parents=True, exist_ok=True)
                if item.digest:
                    stock.lend(item.digest, path, bundle=item.bundle)
                else:
                    path.write_bytes(base64.b64decode(item.data or ""))
            self._brought = self._files()

    def made(self, payload: Any = None, *, also: str | None = None) -> list[Path]:  # noqa: ANN401 - JSON
        """What the call wrote here, and the files of ours that its result names."""
        held = self._files()
        found = [path for path, state in held.items() if self._brought.get(path) != state]
        self._brought = held
        ours = [self._state / name for name in ("artifacts", "runs", GUESTS)]
        for text in paths_named(payload):
            path = Path(os.path.normpath(text))
            is_ours = any(folder in path.parents for folder in ours) or text == also
            if is_ours and not path.is_relative_to(self.root):
                whole = path.parent if path.name == TRACE_FILE else path
                found += files_in(whole) if whole.is_dir() else [whole] * whole.is_file()
        return list(dict.fromkeys(found))

    def leave(self, payload: Any = None) -> None:  # noqa: ANN401 - JSON
        """A recording's file is named now and written later, so its folder stays."""
        mine = (path for path in paths_named(payload) if path.startswith(str(self.root)))
        if all(map(os.path.exists, mine)):
            shutil.rmtree(self.root, ignore_errors=True)

    def _files(self) -> dict[Path, tuple[int, int]]:
        """Without the drafts that another device is still writing."""
        files = files_in(self.root, everything=True)
        stats = {path: path.stat() for path in files if not _DRAFT.match(path.name)}
        return {path: (stat.st_ino, stat.st_mtime_ns) for path, stat in stats.items()}


class Vacancies:
    """Guests that brought and left nothing, kept since making one costs a twentieth of a tap."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._free: deque[tuple[Json, Guest]] = deque(maxlen=_VACANCIES)

    def take(self, body: Json) -> Guest:
        wanted = _limits(body)
        for index, (limits, guest) in enumerate(self._free):
            if limits == wanted:
                del self._free[index]
                return guest
        return Guest(self._services, body)

    def give_back(self, guest: Guest, body: Json) -> None:
        if not os.path.lexists(guest.root):
            self._free.appendleft((_limits(body), guest))


def _limits(body: Json) -> Json:
    return {key: body[key] for key in ("timeoutMs", "noEval", "urlSchemes")}


def clear_old_guests(state_dir: Path) -> None:
    for folder in (state_dir / GUESTS).glob("*"):
        with suppress(OSError):
            if time.time() > folder.stat().st_mtime + _LIFE_S:
                shutil.rmtree(folder)
