"""Tap by text on Android. The button changes a label, so no two reads are alike."""

import asyncio
import shutil
import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from android_peers import BareSocket, adb_process_tap, uiautomator2_taps
from figures import Figure
from rig import EMPTY, LOAD_SECONDS, PRODUCT, Tally, server, warm_up

from podium_actors.sandbox import Delays, SandboxProcess

COUNTS = {16: None, 32: 0.85, 64: 0.9, 96: None, 128: None, 192: None, 256: None}  # with targets


@contextmanager
def phones(count: int, *, modelled: bool) -> Iterator[SandboxProcess]:
    with SandboxProcess(count, modelled=modelled) as sandbox:
        sandbox.show("home")
        yield sandbox


async def _contest(*, modelled: bool, rounds: int, each: int) -> dict[str, float]:
    """Each has a phone of its own, because a phone has one automation connection."""
    with phones(3, modelled=modelled) as sandbox:
        ours, theirs, stock = sandbox.ids
        tally = Tally(sandbox)
        async with server(PRODUCT, sandbox.env) as product, server(EMPTY, {}) as empty:
            await warm_up(product, [ours])
            with uiautomator2_taps(sandbox.env, theirs) as library:
                taps = {"ours": product.tapper(ours), "socket": BareSocket(sandbox.env, ours).tap}
                others = {"empty call": lambda: empty.call("noop")}
                ms = await tally.median_ms(taps | library, rounds, each, others)
        ms["uiautomator2"] = min(ms.pop(way) for way in library)
        if adb := shutil.which("adb"):
            taps = {"adb process": adb_process_tap(adb, sandbox.env, stock)}
            ms |= await tally.median_ms(taps, 1, 1 if modelled else 20)
        else:
            print("adb is not installed, so a process for each command is not measured")
    return ms


def _against_peers(label: str, ms: dict[str, float], *, must_win: bool) -> list[Figure]:
    return [
        Figure(
            f"{label} / {peer}",
            ms["ours"] / ms[peer],
            at_most=1 if must_win and peer == "uiautomator2" else None,
            basis={"peer ms": ms[peer]},
        )
        for peer in ("uiautomator2", "adb process")
        if peer in ms
    ]


async def tap_with_no_delay() -> list[Figure]:
    ms = await _contest(modelled=False, rounds=8, each=40)
    basis = {f"{name} ms": ms[name] for name in ("ours", "socket", "empty call")}
    floor = ms["socket"] + ms["empty call"]
    return [
        Figure("Tap, no delay / floor", ms["ours"] / floor, at_most=2, basis=basis),
        *_against_peers("Tap, no delay", ms, must_win=True),
    ]


async def tap_with_modelled_delays() -> list[Figure]:
    ms = await _contest(modelled=True, rounds=2, each=4)
    own = (Delays.modelled().read + Delays.modelled().touch) * 1000
    basis = {"ours ms": ms["ours"], "device ms": own}
    return [
        Figure("Tap, modelled / device's own time", ms["ours"] / own, at_most=1.1, basis=basis),
        *_against_peers("Tap, modelled", ms, must_win=False),
    ]


async def many_phones() -> list[Figure]:
    """The server saturates where it keeps one core busy."""
    figures = []
    with phones(max(COUNTS), modelled=True) as sandbox:
        tally = Tally(sandbox)
        async with server(PRODUCT, sandbox.env) as product:
            await warm_up(product, sandbox.ids[:1])
            one, _ = await tally.under_load(product, sandbox.ids[:1], LOAD_SECONDS / 2)
            for count, target in COUNTS.items():
                await warm_up(product, sandbox.ids[:count])
                spent = product.cpu_seconds
                rate, times = await tally.under_load(product, sandbox.ids[:count], LOAD_SECONDS)
                cores = (product.cpu_seconds - spent) / len(times) * rate
                name = f"{count} phones, modelled / linear"
                basis = {"phones": count, "taps/s": rate, "one": one, "server's cores": cores}
                figures.append(Figure(name, rate / (count * one), at_least=target, basis=basis))
    return figures


async def one_phone_hung() -> list[Figure]:
    with phones(32, modelled=True) as sandbox:
        tally, (hung, *others) = Tally(sandbox), sandbox.ids
        async with server(PRODUCT, sandbox.env) as product:
            await warm_up(product, sandbox.ids)
            _, normal = await tally.under_load(product, others, LOAD_SECONDS)
            sandbox.hang(hung)
            stuck = [asyncio.ensure_future(product.tapper(hung)()) for _ in range(10)]
            _, disturbed = await tally.under_load(product, others, LOAD_SECONDS)
            if not all(call.cancel() for call in stuck):
                raise RuntimeError("the hung phone answered")
    before, during = (statistics.quantiles(times, n=20)[-1] for times in (normal, disturbed))
    basis = {"normal ms": before, "hung ms": during}
    return [Figure("Others' p95, one of 32 hung / normal", during / before, 1.2, basis=basis)]
