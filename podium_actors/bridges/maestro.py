"""Running the Maestro program, which starts a JVM and a driver of its own every time."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from podium_actors.bridges.scratch import scratch_folder
from podium_actors.errors import PodiumError
from podium_actors.formats.maestro_text import Step, flow_text, literal, parse_steps
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import Sought, named_by, program
from podium_actors.runtime.threads import offload

INSTALL_MAESTRO = "Run `brew install mobile-dev-inc/tap/maestro`, or see docs.maestro.dev."
ANY_APP = "dev.podium.any"  # a flow must name one, but only launching and stopping use it
RETRY_PAUSES_S = (2.0, 5.0)
RUN_LIMIT_S = 24 * 3600.0  # the caller's deadline ends a run sooner

_NO_DRIVER = (
    "Failed to connect to 127.0.0.1",
    "Failed to connect to /127.0.0.1",
    "java.net.ConnectException",
    "idb_companion",
)
_QUIET = {
    "MAESTRO_CLI_NO_ANALYTICS": "1",
    "MAESTRO_CLI_ANALYSIS_NOTIFICATION_DISABLED": "true",
    "MAESTRO_DISABLE_UPDATE_CHECK": "true",
}
_BREWED_JAVA = ("/opt/homebrew/opt/openjdk@21", "/usr/local/opt/openjdk@21")


class Run(msgspec.Struct, frozen=True):
    status: int  # only this decides whether a flow passed
    output: str
    steps: list[Step]
    retries: int

    @property
    def untouched(self) -> bool:
        """Whether it gave up by itself before its first step."""
        return self.status > 0 and not self.steps and "[Passed]" not in self.output


class Maestro:
    def __init__(self, host: Host) -> None:
        settings = host.settings
        usual = program("maestro", INSTALL_MAESTRO, settings, last=[settings.home / ".maestro/bin"])
        chosen = settings.maestro_bin or settings.environ.get("MAESTRO_BIN")
        self.program = Sought(named_by(chosen, "PODIUM_MAESTRO_BIN", usual), "Maestro")
        self._host = host
        self._environment: dict[str, str] | None = None

    async def test(
        self,
        udid: str,
        flows: Sequence[Path],
        *,
        env: Mapping[str, str] | None = None,
        options: Sequence[str | Path] = (),
        cwd: Path | None = None,
    ) -> Run:
        """Runs flow files or folders. `env` is the flows' own, not the process's."""
        variables = [word for k, v in (env or {}).items() for word in ("-e", f"{k}={literal(v)}")]
        return await self._run(udid, ["test", "--no-ansi", *variables, *options, *flows], cwd)

    async def test_text(self, udid: str, yaml: str, env: Mapping[str, str] | None = None) -> Run:
        """Leaves nothing behind: the flow and Maestro's own log of it hold what was typed."""
        async with scratch_folder() as folder:
            return await self._test_in(folder, udid, yaml, env)

    async def screenshot(self, udid: str) -> tuple[Run, bytes]:
        """It goes to the working folder or, in recent releases, somewhere in the debug output."""
        async with scratch_folder() as folder:
            run = await self._test_in(
                folder, udid, flow_text(ANY_APP, [{"takeScreenshot": "ours"}])
            )
            pictures = folder.rglob("ours.png")
            return run, await offload(lambda: next(map(Path.read_bytes, pictures), b""), owner=udid)

    async def hierarchy(self, udid: str) -> Run:
        return await self._run(udid, ["hierarchy"])

    async def _test_in(
        self, folder: Path, udid: str, yaml: str, env: Mapping[str, str] | None = None
    ) -> Run:
        flow = folder / "flow.yaml"
        await offload(lambda: write_atomically(flow, yaml.encode()))
        return await self.test(
            udid, [flow], env=env, options=["--debug-output", folder], cwd=folder
        )

    async def _run(
        self, udid: str, arguments: Sequence[str | Path], cwd: Path | None = None
    ) -> Run:
        """Tries again only if the driver failed to connect before any step had begun."""
        argv = [await self.program.require(), "--udid", udid, *arguments]
        environment = await self._java_environment()
        retries = 0
        while True:
            done = await self._host.processes.run(
                argv, timeout=RUN_LIMIT_S, env=environment, cwd=cwd
            )
            output = f"{done.stdout}\n{done.stderr}".strip()
            run = Run(done.status, output, parse_steps(done.stdout), retries)
            unconnected = run.untouched and any(sign in output for sign in _NO_DRIVER)
            # Of several flows Maestro prints no steps, only a verdict on each.
            if not unconnected or "[Failed]" in output or retries == len(RETRY_PAUSES_S):
                return run
            await asyncio.sleep(RETRY_PAUSES_S[retries])
            retries += 1

    async def _java_environment(self) -> dict[str, str]:
        if self._environment is None:
            home = self._host.settings.environ.get("JAVA_HOME") or await self._java_home()
            self._environment = {**_QUIET, **({"JAVA_HOME": home} if home else {})}
        return self._environment

    async def _java_home(self) -> str | None:
        """A desktop client starts us without the shell's JAVA_HOME."""
        finder = Path("/usr/libexec/java_home")
        if await offload(finder.exists):
            with suppress(PodiumError):
                found = await self._host.processes.run([finder, "-v", "21"], timeout=5)
                if not found.status:
                    return found.stdout.strip()
        return await offload(lambda: next((p for p in _BREWED_JAVA if Path(p).is_dir()), None))
