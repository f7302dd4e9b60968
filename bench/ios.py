"""Tap by text on iOS simulators, through idb and through WebDriverAgent."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import wda
from figures import Figure
from rig import LOAD_SECONDS, PRODUCT, Client, Tally, Work, server, warm_up

from podium_actors.sandbox import Delays, SandboxProcess


@contextmanager
def simulators(count: int, *, modelled: bool) -> Iterator[SandboxProcess]:
    with SandboxProcess(0, simulators=count, modelled=modelled) as sandbox:
        sandbox.show("home")
        yield sandbox


def _through_wda(sandbox: SandboxProcess, *udids: str) -> dict[str, str]:
    urls = ",".join(f"{udid}={url}" for udid, url in sandbox.start_wda(*udids).items())
    return {**sandbox.env, "PODIUM_WDA_URLS": urls}


async def _warm_up(client: Client, backends: Mapping[str, str]) -> None:
    await warm_up(client, list(backends))
    for udid, backend in backends.items():
        if (used := (await client.tapper(udid)())["backend"]) != backend:
            raise RuntimeError(f"{udid} is driven through {used}, not {backend}")


async def _processes_started(client: Client) -> int:
    return (await client.call("server_status"))["processes"]["started"]


def _facebook_wda_tap(url: str) -> Work:
    session = wda.Client(url).session()

    async def tap() -> None:
        session(label="Count").click()

    return tap


@contextmanager
def _idb_command_tap(env: Mapping[str, str], udid: str) -> Iterator[Work]:
    """As podium does it: one process to read and one to tap. Its companion is already up."""
    environ = {**os.environ, **env}
    start = ["idb_companion", "--udid", udid, "--grpc-port", "0"]
    with subprocess.Popen(
        start, env=environ, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as companion:
        address = f"127.0.0.1:{json.loads(companion.stdout.readline())['grpc_port']}"

        def idb(*arguments: str) -> bytes:
            command = [Path(sys.executable).with_name("idb"), "--companion", address, "ui"]
            return subprocess.check_output([*command, *arguments], env=environ)

        async def tap() -> None:
            frame = next(
                e["frame"] for e in json.loads(idb("describe-all")) if e["AXLabel"] == "Count"
            )
            idb(
                "tap",
                *(
                    str(round(frame[a] + frame[b] / 2))
                    for a, b in (("x", "width"), ("y", "height"))
                ),
            )

        try:
            yield tap
        finally:
            companion.terminate()


async def tap_with_no_delay() -> list[Figure]:
    with simulators(4, modelled=False) as sandbox:
        by_idb, by_wda, for_library, for_command = sandbox.simulators
        tally = Tally(sandbox)
        async with server(PRODUCT, _through_wda(sandbox, by_wda)) as product:
            await _warm_up(product, {by_idb: "idb", by_wda: "wda"})
            started = await _processes_started(product)
            library = _facebook_wda_tap(sandbox.start_wda(for_library)[for_library])
            taps = {"idb": product.tapper(by_idb), "wda": product.tapper(by_wda), "peer": library}
            ms = await tally.median_ms(taps, rounds=20, each=30)
            for udid in (by_idb, by_wda):
                await product.call("inspect_screen", udid=udid)
            started = await _processes_started(product) - started
        with _idb_command_tap(sandbox.env, for_command) as tap:
            ms |= await tally.median_ms({"command": tap}, rounds=1, each=3)
    return [
        Figure("iOS: processes started by warm taps and reads", started, at_most=0),
        *(
            Figure(
                f"Tap through {ours}, no delay / facebook-wda",
                ms[ours] / ms["peer"],
                at_most=1 if ours == "wda" else None,  # idb's peer is the idb command
                basis={"ours ms": ms[ours], "peer ms": ms["peer"]},
            )
            for ours in ("idb", "wda")
        ),
        Figure(
            "The idb command, no delay / ours",
            ms["command"] / ms["idb"],
            at_least=10,
            basis={"peer ms": ms["command"]},
        ),
    ]


async def tap_with_modelled_delays() -> list[Figure]:
    delays = Delays.modelled()
    own = {"idb": delays.idb_read + delays.idb_touch, "wda": delays.wda_read + delays.wda_touch}
    with simulators(2, modelled=True) as sandbox:
        backends = dict(zip(sandbox.simulators, own, strict=True))
        async with server(PRODUCT, _through_wda(sandbox, sandbox.simulators[1])) as product:
            await _warm_up(product, backends)
            taps = {backend: product.tapper(udid) for udid, backend in backends.items()}
            ms = await Tally(sandbox).median_ms(taps, rounds=2, each=3)
    return [
        Figure(
            f"Tap through {backend}, modelled / device's own time",
            ms[backend] / (seconds * 1000),
            at_most=1.1,
            basis={"ours ms": ms[backend], "device ms": seconds * 1000},
        )
        for backend, seconds in own.items()
    ]


async def twelve_simulators() -> list[Figure]:
    figures = []
    for backend in ("idb", "wda"):
        with simulators(12, modelled=True) as sandbox:
            ids, tally = sandbox.simulators, Tally(sandbox)
            env = _through_wda(sandbox, *ids) if backend == "wda" else sandbox.env
            async with server(PRODUCT, env) as product:
                await _warm_up(product, dict.fromkeys(ids, backend))
                one, _ = await tally.under_load(product, ids[:1], LOAD_SECONDS / 2)
                rate, _ = await tally.under_load(product, ids, LOAD_SECONDS)
        name, basis = (
            f"12 simulators through {backend}, modelled / linear",
            {"taps/s": rate, "one": one},
        )
        figures.append(Figure(name, rate / (12 * one), at_least=0.85, basis=basis))
    return figures
