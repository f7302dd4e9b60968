"""What `xcrun simctl` prints."""

import re
from collections.abc import Iterator

import msgspec

HOME_SCREEN = "com.apple.springboard"  # which `listapps` may leave out
_RUNTIME_PREFIX = "com.apple.CoreSimulator.SimRuntime."
_IOS_RUNTIME = re.compile(r"iOS[- ](\d+)[-.](\d+)")
_HEADING = re.compile(r"-- (?:Unavailable: )?(.+) --")
_ROW = re.compile(r"\s+(.+) \(([0-9A-F-]{36})\) \(([A-Za-z ]+)\)\s*(?:\(unavailable,? ?(.*)\))?\s*")
_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"|([{}()=;,])|([^\s{}()=;,"]+)', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:U([0-9a-fA-F]{4})|(.))", re.DOTALL)
_RUNNING_APP = re.compile(r"^(\d{1,9})\s+\S+\s+UIKitApplication:([^\s\[]+)", re.MULTILINE)


class Simulator(msgspec.Struct, rename="camel"):
    udid: str
    name: str
    state: str
    runtime: str = ""
    is_available: bool | str = True  # Xcode 10.0 says "YES" and "NO"
    device_type_identifier: str = ""
    last_booted_at: str | None = None

    @property
    def available(self) -> bool:
        return self.is_available in (True, "YES")

    @property
    def os(self) -> str | None:
        """Such as "iOS 26.5". None for a watch, a television or a headset."""
        match = _IOS_RUNTIME.match(self.runtime.removeprefix(_RUNTIME_PREFIX))
        return f"iOS {match[1]}.{match[2]}" if match else None


class _Listing(msgspec.Struct):
    devices: dict[str, list[Simulator]]


def parse_simulators(output: str) -> list[Simulator]:
    """The iOS simulators in `simctl list`, as JSON or text. Raises ValueError on anything else."""
    if "== Devices ==" in output[:100_000] and not output.lstrip().startswith("{"):
        return [simulator for simulator in _from_text(output) if simulator.os]
    try:
        listing = msgspec.json.decode(output[max(output.find("{"), 0) :], type=_Listing)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error
    for runtime, simulators in listing.devices.items():
        for simulator in simulators:
            simulator.runtime = runtime
    return [s for simulators in listing.devices.values() for s in simulators if s.os]


def _from_text(output: str) -> Iterator[Simulator]:
    runtime = ""
    for line in output.partition("== Devices ==")[2].partition("\n== ")[0].splitlines():
        if heading := _HEADING.fullmatch(line.strip()):
            runtime = heading[1]
        elif row := _ROW.fullmatch(line):
            yield Simulator(row[2], row[1], row[3], runtime, row[4] is None)


def parse_apps(output: str) -> dict[str, dict[str, str]]:
    """Each app's plain properties, from the old-style property list of `simctl listapps`.

    Depth decides: `GroupContainers` nests keys that look like bundle ids.
    """
    apps: dict[str, dict[str, str]] = {}
    app: dict[str, str] = {}
    depth, key, previous = 0, "", ""
    for token in _TOKEN.finditer(output):
        quoted, mark, bare = token.groups("")
        if mark in ("{", "("):
            depth += 1
            if depth == 2:
                app = apps.setdefault(key, {})
        elif mark in ("}", ")"):
            depth -= 1
        elif not mark and previous != "=":
            key = bare or _unescaped(quoted)
        elif not mark and depth == 2:
            app[key] = bare or _unescaped(quoted)
        previous = mark
    return apps


def _unescaped(text: str) -> str:
    plain = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[2].replace("n", "\n"), text)
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def running_apps(launchctl_list: str) -> dict[str, int]:
    """With their pids. A job that has ended stays listed, with a dash for one."""
    return {app: int(pid) for pid, app in _RUNNING_APP.findall(launchctl_list)}


def error_text(stderr: str) -> str:
    """Without the header, whose code changes from one Xcode to the next, and without repeats."""
    lines = (line.strip() for line in stderr.splitlines())
    told = (line for line in lines if line and not line.startswith("An error was encountered"))
    return " ".join(dict.fromkeys(told))
