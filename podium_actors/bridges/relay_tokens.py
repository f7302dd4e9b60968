"""The relay's tokens. They are built into apps, so they outlast the server. All of it blocks."""

import secrets
from pathlib import Path

import msgspec

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.runtime.files import explained, staged

VERSION = 1
MAX_APPS = 64


class _Stored(msgspec.Struct):
    version: int
    token: str


class TokenStore:
    """A file for each app, so that two servers never overwrite each other's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> dict[str, str]:
        """By app. A file that cannot be read admits nobody."""
        tokens = {}
        for path in sorted(self._folder.glob("[!.]*.json")):
            try:
                tokens[path.stem] = self._read(path)
            except PodiumError:
                continue
        return tokens

    def mint(self, app: str) -> str:
        """The app's token, which is made the first time."""
        path = self._folder / f"{app}.json"
        with explained("write", path):
            if path.exists():
                return self._read(path)
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if len(self.all()) >= MAX_APPS:
            raise invalid(f"The relay has its limit of {MAX_APPS} apps.", "Revoke one.")
        token = secrets.token_hex(24)
        with staged(path) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(msgspec.json.encode(_Stored(VERSION, token)))
        return token

    def revoke(self, app: str) -> bool:
        path = self._folder / f"{app}.json"
        with explained("delete", path):
            existed = path.exists()
            path.unlink(missing_ok=True)
        return existed

    def _read(self, path: Path) -> str:
        with explained("read", path):
            data = path.read_bytes()
        try:
            stored = msgspec.json.decode(data, type=_Stored)
            if stored.version == VERSION and len(stored.token) >= 16:
                return stored.token
        except (msgspec.DecodeError, UnicodeError):
            pass
        raise PodiumError(
            Code.FILE_ERROR,
            f"{path} is not a token file of version {VERSION}.",
            "Revoke that app and start it again, which gives it a new token.",
        )
