"""The hop to another host, with a real nats-server and worker processes on loopback."""

import asyncio
import os
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import psutil
from android import phones
from figures import Figure
from rig import LOAD_SECONDS, PRODUCT, Client, Tally, server, warm_up

from podium_actors.sandbox import SandboxProcess

WORKERS, PHONES_EACH = 4, 8
_PLACES = os.pathsep.join((os.environ.get("PATH", ""), "/usr/sbin"))
NATS = shutil.which("nats-server", path=_PLACES)


class Lab(Tally):
    """Counts taps over all hosts, by the lab's ids."""

    front: Client

    def __init__(self) -> None:
        self.sandboxes: dict[str, SandboxProcess] = {}
        self.pids: dict[str, list[int]] = {}

    @property
    def ids(self) -> list[str]:
        return [f"{host}/{udid}" for host, box in self.sandboxes.items() for udid in box.ids]

    def received(self, *_: str) -> int:
        return sum(Tally(sandbox).received() for sandbox in self.sandboxes.values())

    def cpu_ms(self) -> dict[str, float]:
        return {
            role: sum(1000 * sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)
            for role, pids in self.pids.items()
        }


@asynccontextmanager
async def _started(argv: list[str], env: dict[str, str], ready: bytes) -> AsyncIterator[int]:
    process = await asyncio.create_subprocess_exec(*argv, env=env, stderr=asyncio.subprocess.PIPE)
    try:
        await process.stderr.readuntil(ready)
        yield process.pid
    finally:
        process.terminate()
        await process.communicate()


@asynccontextmanager
async def _lab(workers: int, each: int, own: SandboxProcess) -> AsyncIterator[Lab]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    lab, url = Lab(), f"nats://127.0.0.1:{port}"
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        argv = [NATS, "-a", "127.0.0.1", "-p", str(port), "-js", "-sd", str(folder)]
        lab.pids["NATS"] = [await stack.enter_async_context(_started(argv, {}, b"is ready"))]
        for name in (f"lab{number}" for number in range(workers)):
            sandbox = lab.sandboxes[name] = stack.enter_context(phones(each, modelled=True))
            env = {**sandbox.env, "PODIUM_STATE_DIR": str(folder / name)}
            worker = _started([*PRODUCT, "worker", "--nats", url, "--name", name], env, b"joined")
            lab.pids.setdefault("worker", []).append(await stack.enter_async_context(worker))
        env = {**own.env, "PODIUM_NATS_URL": url}
        lab.front = await stack.enter_async_context(server(PRODUCT, env))
        lab.pids["front end"] = [lab.front.process.pid]
        await warm_up(lab.front, lab.ids)
        yield lab


def _lacks_nats() -> bool:
    if not NATS:
        print("nats-server is not installed, so the lab is not measured")
    return not NATS


async def one_hop() -> list[Figure]:
    if _lacks_nats():
        return []
    with phones(1, modelled=True) as own:
        async with _lab(1, 1, own) as lab:
            taps = {"lab": lab.front.tapper(lab.ids[0]), "local": lab.front.tapper(own.ids[0])}
            lab.sandboxes["own"] = own
            ms = await lab.median_ms(taps, rounds=5, each=5)
    basis = {f"{name} ms": value for name, value in ms.items()}
    return [
        Figure("Tap across a hop, modelled / local", ms["lab"] / ms["local"], 1.03, basis=basis)
    ]


async def four_workers() -> list[Figure]:
    if _lacks_nats():
        return []
    with phones(1, modelled=True) as own:
        async with _lab(WORKERS, PHONES_EACH, own) as lab:
            one, _ = await lab.under_load(lab.front, lab.ids[:1], LOAD_SECONDS / 2)
            before = lab.cpu_ms()
            rate, times = await lab.under_load(lab.front, lab.ids, LOAD_SECONDS)
            cost = {role: (ms - before[role]) / len(times) for role, ms in lab.cpu_ms().items()}
    name = f"{WORKERS} workers of {PHONES_EACH} phones, modelled / linear"
    return [
        Figure(name, rate / (len(lab.ids) * one), at_least=0.8, basis={"taps/s": rate, "one": one}),
        Figure("CPU of a tap in the lab, ms", sum(cost.values()), basis=cost),
    ]
