"""The phone's file system, in memory."""

import errno
import os
import posixpath
from collections.abc import Callable

WRITABLE = ("/data/local/tmp/", "/sdcard/")
SOCKETS = (
    b"Num       RefCount Protocol Flags    Type St Inode Path\n"
    b"0000000000000000: 00000002 00000000 00010000 0001 01 10240 @jdwp-control\n"
)


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def absolute(path: str) -> str:
    path = posixpath.normpath("/" + path.lstrip("/"))
    return path.replace("/storage/emulated/0", "/sdcard", 1)


class Files:
    """Failures are `OSError`s, whose `strerror` is what the phone would print."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {"/proc/net/unix": SOCKETS}
        self.generated: dict[str, Callable[[], bytes]] = {}
        """Files that are made as they are read."""
        self.folders = {"/", "/data", "/data/local", "/data/local/tmp", "/sdcard", "/system"}

    def is_folder(self, path: str) -> bool:
        return absolute(path) in self.folders

    def is_file(self, path: str) -> bool:
        return absolute(path) in self.contents

    def read(self, path: str) -> bytes:
        if absolute(path) == "/dev/null":
            return b""
        if generate := self.generated.get(absolute(path)):
            return generate()
        if not self.is_file(path):
            raise _error(errno.EISDIR if self.is_folder(path) else errno.ENOENT)
        return self.contents[absolute(path)]

    def write(self, path: str, data: bytes) -> None:
        path = absolute(path)
        if path == "/dev/null":
            return
        if path in self.folders:
            raise _error(errno.EISDIR)
        if not path.startswith(WRITABLE):
            raise _error(errno.EROFS)
        if posixpath.dirname(path) not in self.folders:
            raise _error(errno.ENOENT)
        self.contents[path] = data

    def append(self, path: str, data: bytes) -> None:
        self.write(path, self.contents.get(absolute(path), b"") + data)

    def make_folders(self, path: str) -> None:
        path = absolute(path)
        if path not in self.folders:
            if not path.startswith(WRITABLE):
                raise _error(errno.EROFS)
            self.make_folders(posixpath.dirname(path))
            self.folders.add(path)

    def remove(self, path: str, *, recursive: bool = False) -> None:
        path = absolute(path)
        if path not in self.folders:
            self.read(path)
            self.contents.pop(path, None)
        elif not recursive:
            raise _error(errno.EISDIR)
        elif not path.startswith(WRITABLE):
            raise _error(errno.EACCES)
        else:
            for name in self.names(path):
                self.remove(f"{path}/{name}", recursive=True)
            self.folders.remove(path)

    def names(self, folder: str) -> list[str]:
        parts = map(posixpath.split, [*self.contents, *self.folders])
        return sorted(name for parent, name in parts if name and parent == absolute(folder))
