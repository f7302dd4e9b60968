"""Runs a parsed command line."""

import asyncio
import fnmatch
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from podium_actors.sandbox.android.device import Device, Running
from podium_actors.sandbox.android.shell import syntax
from podium_actors.sandbox.android.shell.process import (
    Process,
    Program,
    Sink,
    Streams,
    decode,
    encode,
    reader_of,
)
from podium_actors.sandbox.app.journal import Command
from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.loop import Tasks

NAME = "/system/bin/sh"
ENVIRONMENT = {"HOME": "/", "PATH": "/system/bin", "TMPDIR": "/data/local/tmp", "USER": "shell"}
DEATHS = {9: "Killed", 15: "Terminated"}


class ShellExit(Exception):  # noqa: N818 - `exit` is not an error
    def __init__(self, status: int) -> None:
        self.status = status


@dataclass(slots=True)
class Shell:
    device: Device
    find_program: Callable[[Device, str], Program | None]
    jobs: Tasks = field(default_factory=Tasks)
    variables: dict[str, str] = field(default_factory=ENVIRONMENT.copy)
    status: int = 0
    pid: int = 0
    replaced: bool = False
    """After `exec`, the program has the shell's own pid."""

    async def run_line(self, line: str, streams: Streams) -> int:
        try:
            script = syntax.parse(line)
        except (syntax.ShellSyntaxError, RecursionError) as error:
            streams.stderr(encode(f"{NAME}: syntax error: {error}\n"))
            return 1
        self.pid, self.replaced = next(self.device.pids), False
        return await self._subshell(script, streams)

    async def _subshell(self, script: syntax.Script, streams: Streams) -> int:
        shell = replace(self, variables=dict(self.variables))
        try:
            for chain in script.chains:
                await shell.run_chain(chain, streams)
        except ShellExit as end:
            return end.status
        return shell.status

    async def run_chain(self, chain: syntax.Chain, streams: Streams) -> None:
        if chain.background:
            job = syntax.Script([replace(chain, background=False)])
            self.jobs.spawn(self._subshell(job, streams._replace(stdin=reader_of(b""))))
            # Let the job start, as it would have by the time that the shell could exit.
            for _ in range(3):
                await asyncio.sleep(0)
            self.status = 0
            return
        for joint, pipeline in chain.pipelines:
            if not joint or (joint == "&&") == (self.status == 0):
                self.status = await self._pipeline(pipeline, streams)

    async def _pipeline(self, commands: list[syntax.Command], streams: Streams) -> int:
        if len(commands) == 1:
            return await self._command(commands[0], streams)

        async def stage(index: int) -> int:
            script = syntax.Script([syntax.Chain([("", [commands[index]])])])
            if index == len(pipes) - 1:
                return await self._subshell(script, streams._replace(stdin=pipes[index]))
            output = pipes[index + 1]
            try:
                inner = Streams(pipes[index], output.feed_data, streams.stderr)
                return await self._subshell(script, inner)
            finally:
                output.feed_eof()

        pipes = [streams.stdin, *(asyncio.StreamReader() for _ in commands[1:])]
        return (await asyncio.gather(*map(stage, range(len(commands)))))[-1]

    async def _command(self, command: syntax.Command, streams: Streams) -> int:
        argv = [text for word in command.words for text in await self._expand(word, streams)]
        assigned = {name: await self._join(word, streams) for name, word in command.assignments}
        for descriptor, operator, word in command.redirections:
            target = await self._join(word, streams)
            try:
                streams = self._redirect(streams, descriptor, operator, target)
            except OSError as error:
                verb = "open" if operator == "<" else "create"
                streams.stderr(encode(f"{NAME}: can't {verb} {target}: {error.strerror}\n"))
                return 1
        if command.subshell:
            return await self._subshell(command.subshell, streams)
        if not argv:
            self.variables.update(assigned)
            return 0
        return await self.run_argv(argv, streams, assigned)

    def _redirect(self, streams: Streams, descriptor: int, operator: str, target: str) -> Streams:
        files = self.device.files
        if operator == "<":
            return streams._replace(stdin=reader_of(files.read(target)))
        if operator == "<&":
            return streams
        sink: Sink
        if operator == ">&":
            sink = {"1": streams.stdout, "2": streams.stderr}.get(target, len)
        else:
            kept = files.read(target) if operator == ">>" and files.is_file(target) else b""
            files.write(target, kept)
            sink = partial(files.append, target)
        if descriptor == 2:
            return streams._replace(stderr=sink)
        return streams._replace(stdout=sink) if descriptor == 1 else streams

    async def run_argv(self, argv: list[str], streams: Streams, assigned: dict[str, str]) -> int:
        await self.device.responsive.wait()
        self.device.journal.commands.add(Command(argv))
        env = self.variables | assigned
        match [argv[0].removeprefix("/system/bin/"), *argv[1:]]:
            case ["exit", *rest]:
                raise ShellExit(int(rest[0]) % 256 if rest and rest[0].isdecimal() else self.status)
            case ["export", *pairs]:
                self.variables.update(pair.partition("=")[::2] for pair in pairs if "=" in pair)
                return 0
            case ["exec", *rest] if rest:
                self.replaced = self.pid not in self.device.processes
                raise ShellExit(await self.run_argv(rest, streams, assigned))
            case ["sh", "-c", line, *_]:
                return await replace(self, variables=env).run_line(line, streams)
            case ["sh"]:
                line = decode(await streams.stdin.read())
                return await replace(self, variables=env).run_line(line, streams)
            case [name, *_] if program := self.find_program(self.device, name):
                pid = self.pid if self.replaced else next(self.device.pids)
                process = Process(self.device, pid, argv[1:], env, streams)
                return await _execute(program, argv, process)
        missing = "inaccessible or not found" if self.device.api >= 29 else "not found"
        streams.stderr(encode(f"{NAME}: {argv[0]}: {missing}\n"))
        return 127

    async def _value(self, part: syntax.Part, streams: Streams) -> str:
        if isinstance(part.value, str):
            return part.value
        if isinstance(part.value, syntax.Variable):
            special = {"?": str(self.status), "$": str(self.pid), "#": "0", "0": NAME}
            return (special | self.variables).get(part.value.name) or part.value.default
        output = bytearray()
        await self._subshell(part.value, streams._replace(stdout=output.extend))
        return decode(bytes(output)).rstrip("\n")

    async def _join(self, word: syntax.Word, streams: Streams) -> str:
        return "".join([await self._value(part, streams) for part in word])

    async def _expand(self, word: syntax.Word, streams: Streams) -> list[str]:
        """Substitute, split what was not quoted into fields, and match wildcards."""
        fields: list[str | None] = [None]
        wild = False
        for index, part in enumerate(word):
            value = await self._value(part, streams)
            literal = isinstance(part.value, str)
            if literal and index == 0 and not part.quoted:
                value = re.sub(r"^~(?=/|$)", lambda _: self.variables["HOME"], value)
            wild |= not part.quoted and any(character in value for character in "*?[")
            pieces = [value] if part.quoted or literal else re.split(r"[ \t\n]+", value)
            if part.quoted or pieces[0]:
                fields[-1] = (fields[-1] or "") + pieces[0]
            fields += [piece or None for piece in pieces[1:]]
        texts = [text for text in fields if text is not None]
        return [path for text in texts for path in self._glob(text)] if wild else texts

    def _glob(self, pattern: str) -> list[str]:
        folder, name = posixpath.split(pattern)
        names = fnmatch.filter(self.device.files.names(folder), name)
        return [posixpath.join(folder, each) for each in names] or [pattern]


async def _execute(program: Program, argv: list[str], process: Process) -> int:
    """Run in a task of its own, so that `kill` can end the program and not its shell."""

    async def run() -> int:
        try:
            return await program(process) or 0
        except ProgramError as error:
            process.warn(str(error))
            return error.status

    running = process.device.processes[process.pid] = Running(argv, asyncio.create_task(run()))
    try:
        return await running.task
    except asyncio.CancelledError:
        shell_task = asyncio.current_task()
        if not running.killed_by or (shell_task and shell_task.cancelling()):
            raise
        if running.killed_by in DEATHS:
            process.warn(DEATHS[running.killed_by])
        return 128 + running.killed_by
    finally:
        del process.device.processes[process.pid]
