"""Which daemon serves a command, and where it listens. Every command runs this, so it is light."""

# ruff: noqa: PTH100, PTH103, PTH110, PTH111, PTH116, PTH117, PTH118, PTH120
# Importing pathlib would add a tenth to a tap.

import os
import stat
import sys
import zlib
from collections.abc import Mapping

from podium_actors.errors import Code
from podium_actors.frontends.outcomes import SetupError
from podium_actors.version import __version__

PROTOCOL = 1
PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

# These go with each call, and a daemon has none of its own.
_OF_A_CALL = ("PODIUM_VAR_", "DEVICETOOLS_", "ANDROID_SERIAL")
# A daemon serves only callers that agree with it on these.
_OF_A_DAEMON = (
    *("PODIUM_", "ANDROID_", "ADB_", "MAESTRO_", "IDB_", "APPIUM_HOME", "DEVELOPER_DIR"),
    *("JAVA_", "GRADLE_", "ORG_GRADLE_", "PATH", "PYTHONPATH", "HOME", "XDG_STATE_HOME"),
    *("DISPLAY", "WAYLAND_DISPLAY"),
)
_OF_THE_COMMAND = ("PODIUM_PROFILE", "PODIUM_SANDBOX", "PODIUM_SANDBOX_IOS")
_PATHS = (
    *("PODIUM_STATE_DIR", "PODIUM_PATH_ROOT", "PODIUM_WDA_PROJECT", "PODIUM_PROXY_CA_DIR"),
    *("PODIUM_PROXY_UPSTREAM_CA", "PODIUM_NATS_CREDS", "PODIUM_NATS_CA", "PODIUM_NATS_CERT"),
    *("PODIUM_NATS_KEY", "ANDROID_HOME", "ANDROID_SDK_ROOT", "JAVA_HOME", "DEVELOPER_DIR"),
    "APPIUM_HOME",
)
_PROGRAMS = (
    *("PODIUM_BROWSER", "PODIUM_MITMDUMP", "PODIUM_MOBILECLI", "PODIUM_MAESTRO_BIN"),
    "MAESTRO_BIN",
)
_LONGEST_FOLDER = 68  # a socket's whole path has 103 bytes at most on macOS


def of_a_call(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name.startswith(_OF_A_CALL)}


def of_a_daemon(environ: Mapping[str, str]) -> dict[str, str]:
    """The caller's environment with its paths made absolute, since a daemon has no folder."""
    kept = {
        name: value
        for name, value in environ.items()
        if not name.startswith(_OF_A_CALL) and name not in _OF_THE_COMMAND
    }
    for name in (*_PATHS, *_PROGRAMS):
        path = kept.get(name, "").strip()
        if path and (name in _PATHS or os.sep in path):
            kept[name] = os.path.abspath(os.path.expanduser(path))
    for name in ("PATH", "PYTHONPATH"):
        if name in kept:
            entries = filter(None, kept[name].split(os.pathsep))
            kept[name] = os.pathsep.join(map(os.path.abspath, entries))
    return kept


def socket_path(environ: Mapping[str, str], android: int, simulators: int) -> str:
    """`environ` is a daemon's. The name's first part tells which daemons share their devices."""
    settings = sorted(pair for pair in environ.items() if pair[0].startswith(_OF_A_DAEMON))
    told = ascii((sys.executable, PACKAGE, settings)).encode()
    kind = f"sandbox{android}+{simulators}" if android or simulators else "real"
    digest = f"{zlib.crc32(told):08x}{zlib.adler32(told) & 0xFFFF:04x}"  # hashlib takes 4 ms
    return os.path.join(private_folder(environ), f"{kind}-{digest}.sock")


def private_folder(environ: Mapping[str, str]) -> str:
    """Whoever can enter it can drive the devices, and could pose as the daemon."""
    name = f"podium-actors-{os.getuid()}"
    bases = (environ.get("XDG_RUNTIME_DIR", ""), environ.get("TMPDIR", ""), "/tmp")  # noqa: S108 - checked below
    folder = next(
        (
            path
            for base in bases
            if os.path.isabs(base)
            and os.access(base, os.W_OK)
            and len(os.fsencode(path := os.path.join(base, name))) <= _LONGEST_FOLDER
        ),
        os.path.join(bases[-1], name),
    )
    remedy = "Remove it, point XDG_RUNTIME_DIR at a folder of yours, or pass --no-daemon."
    try:
        if not os.path.lexists(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        found = os.lstat(folder)
    except OSError as error:
        message = f"Cannot make {folder}: {error.strerror}."
        raise SetupError(Code.FILE_ERROR, message, remedy) from None
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        message = f"{folder} is not a folder that only you can enter, so no daemon is used."
        raise SetupError(Code.FILE_ERROR, message, remedy)
    return folder


def build() -> str:
    """Changes with an upgrade, a reinstall and a checkout's next commit, even in one version."""
    marks = [os.path.join(PACKAGE, "version.py"), os.path.join(PACKAGE, "tools", "schemas.json")]
    git = os.path.join(os.path.dirname(PACKAGE), ".git")
    marks.append(os.path.join(git, "logs", "HEAD"))
    times = (str(os.stat(mark).st_mtime_ns) for mark in marks if os.path.exists(mark))
    return "-".join((__version__, *times))
