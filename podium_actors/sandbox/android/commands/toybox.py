"""The small Unix tools for files and text."""

import asyncio
import hashlib
import re
from collections.abc import Callable

from podium_actors.sandbox.android.shell.process import Process, Program, decode, encode
from podium_actors.sandbox.arguments import ProgramError


def _each_path(process: Process, name: str, paths: list[str], act: Callable[[str], object]) -> int:
    status = 0
    for path in paths:
        try:
            act(path)
        except OSError as error:
            process.warn(f"{name}: {path}: {error.strerror}")
            status = 1
    return status


async def _input_lines(process: Process, name: str, paths: list[str]) -> list[str]:
    try:
        contents = [process.device.files.read(path) for path in paths]
    except OSError as error:
        raise ProgramError(f"{name}: {' '.join(paths)}: {error.strerror}", 2) from None
    text = decode(b"".join(contents) if paths else await process.streams.stdin.read())
    return re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r")) if text else []


async def echo(process: Process) -> None:
    if process.args[:1] == ["-n"]:
        process.streams.stdout(encode(" ".join(process.args[1:])))
    else:
        process.say(" ".join(process.args))


async def printf(process: Process) -> None:
    if not process.args:
        raise ProgramError("printf: Needs 1 argument")
    template, *values = process.args
    template = template.replace("\\n", "\n").replace("\\t", "\t")

    def fill(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return "%"
        return values.pop(0) if values else ""

    while True:
        before = len(values)
        process.streams.stdout(encode(re.sub(r"%[sd%]", fill, template)))
        if len(values) in {0, before}:
            return


async def cat(process: Process) -> int:
    streams, files = process.streams, process.device.files
    while not process.args and (data := await streams.stdin.read(65536)):
        streams.stdout(data)
    return _each_path(process, "cat", process.args, lambda path: streams.stdout(files.read(path)))


async def rm(process: Process) -> int:
    flags, paths = process.flags_and_operands()
    files, recursive = process.device.files, "r" in flags.lower()
    if "f" in flags:
        paths = [path for path in paths if files.is_file(path) or files.is_folder(path)]
    return _each_path(process, "rm", paths, lambda path: files.remove(path, recursive=recursive))


async def mkdir(process: Process) -> int:
    paths = process.flags_and_operands()[1]
    return _each_path(process, "mkdir", paths, process.device.files.make_folders)


async def mv(process: Process) -> int:
    files, paths = process.device.files, process.flags_and_operands()[1]
    if len(paths) != 2:
        raise ProgramError("mv: Needs 2 arguments")

    def move(source: str) -> None:
        files.write(paths[1], files.read(source))
        files.remove(source)

    return _each_path(process, "mv", paths[:1], move)


async def ls(process: Process) -> int:
    files = process.device.files

    def show(path: str) -> None:
        if files.is_folder(path):
            process.say(*files.names(path))
        else:
            files.read(path)
            process.say(path)

    return _each_path(process, "ls", process.flags_and_operands()[1] or ["/"], show)


async def md5sum(process: Process) -> int:
    def show(path: str) -> None:
        digest = hashlib.md5(process.device.files.read(path), usedforsecurity=False)
        process.say(f"{digest.hexdigest()}  {path}")

    return _each_path(process, "md5sum", process.args, show)


async def grep(process: Process) -> int:
    flags, values, operands = "", dict[str, list[str]](), []
    args = iter(process.args)
    for arg in args:
        if match := re.fullmatch(r"-([a-zA-Z]*?)([ABem])(\d*)", arg):
            flags += match[1]
            values.setdefault(match[2], []).append(match[3] or next(args, "0"))
        elif arg.startswith("-"):
            flags += arg[1:]
        else:
            operands.append(arg)
    if "e" not in values and not operands:
        raise ProgramError("grep: no REGEX", 2)
    patterns = values.get("e") or [operands.pop(0)]
    try:
        source = "|".join(_python_pattern(pattern, flags) for pattern in patterns)
        regex = re.compile(source, re.IGNORECASE if "i" in flags else 0)
        after, before, most = (int(values.get(letter, ["0"])[-1]) for letter in "ABm")
    except (re.error, ValueError) as error:
        raise ProgramError(f"grep: bad REGEX or count: {error}", 2) from None
    lines = await _input_lines(process, "grep", operands)
    hits = [i for i, line in enumerate(lines) if bool(regex.search(line)) != ("v" in flags)]
    hits = hits[: most or None]
    if "c" in flags:
        process.say(str(len(hits)))
    elif "o" in flags:
        process.say(*(found[0] for index in hits for found in regex.finditer(lines[index])))
    elif "q" not in flags:
        shown = {near for index in hits for near in range(index - before, index + after + 1)}
        process.say(*(line for index, line in enumerate(lines) if index in shown))
    return 0 if hits else 1


def _python_pattern(pattern: str, flags: str) -> str:
    if "F" in flags:
        return re.escape(pattern)
    if "E" in flags:
        return pattern
    # In a basic expression these characters are special only after a backslash.
    return re.sub(r"(\\?)([|(){}+?])", lambda m: m[2] if m[1] else f"\\{m[2]}", pattern)


def _one_end(name: str) -> Program:
    async def run(process: Process) -> None:
        match = re.match(r"-n? ?(\d+)", " ".join(process.args))
        count = int(match[1]) if match else 10
        paths = [arg for arg in process.flags_and_operands()[1] if not arg.isdecimal()]
        lines = await _input_lines(process, name, paths)
        process.say(*(lines[:count] if name == "head" else lines[max(0, len(lines) - count) :]))

    return run


async def sleep(process: Process) -> None:
    try:
        await asyncio.sleep(float(process.args[0]))
    except (IndexError, ValueError):
        raise ProgramError("sleep: Needs 1 argument") from None


async def true(_: Process) -> int:
    return 0


async def false(_: Process) -> int:
    return 1


PROGRAMS: dict[str, Program] = {
    ":": true,
    "cat": cat,
    "echo": echo,
    "false": false,
    "grep": grep,
    "head": _one_end("head"),
    "ls": ls,
    "md5sum": md5sum,
    "mkdir": mkdir,
    "mv": mv,
    "printf": printf,
    "rm": rm,
    "sleep": sleep,
    "tail": _one_end("tail"),
    "true": true,
}
