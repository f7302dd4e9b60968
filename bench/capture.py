"""What recording costs a tap, and how compiling grows with the traffic."""

import asyncio
import json
import statistics
import tempfile
from functools import partial
from pathlib import Path

from android import phones
from figures import Figure
from rig import PRODUCT, Tally, server, timed_ms, warm_up

from podium_actors.formats.capture import records
from podium_actors.formats.traffic.exchange import Body, Exchange

SIZES, ROUNDS = (1_000, 10_000), 2
PAIRS, SPACED_TAPS = 4, 4
_BEGAN = 1_800_000_000_000


def _journal(session: str, count: int) -> bytes:
    """A tap to every ten requests. Half are each to a path of its own, and half repeat a call."""
    about = {"udid": "phone", "platform": "android", "app_id": "app", "traffic": "proxy"}
    entries = [records.Opening(version=records.VERSION, id=session, at=_BEGAN, **about)]
    for n in range(count):
        at, path = _BEGAN + 50 * n, f"items/{n}" if n % 2 else f"feed?page={n % 20}"
        if n % 10 == 0:
            entries.append(
                records.Interaction(at=at, action="tap", target=records.Target(id=f"row{n}"))
            )
        answer = {"id": n, "token": f"t{n}k9f3a7c1e", "rows": [{"name": "Apples"}] * 10}
        exchange = Exchange(
            id=str(n),
            url=f"https://api.example.com/{path}",
            started_ms=at,
            status=200,
            duration_ms=20,
            response_headers=(("Content-Type", "application/json"),),
            response_body=Body(json.dumps(answer)),
        )
        entries.append(records.Request(exchange=exchange))
    entries.append(records.Lifecycle(at=at, status="compiling"))
    return b"".join(map(records.line_of, entries))


async def compiling() -> list[Figure]:
    """From the journal to every file. The sizes take turns, and round 0 warms up."""
    times: dict[int, list[float]] = {count: [] for count in SIZES}
    with tempfile.TemporaryDirectory() as state:
        (folder := Path(state, "captures")).mkdir()
        async with server(PRODUCT, {"PODIUM_STATE_DIR": state}) as product:

            async def compile_one(session: str, count: int) -> None:
                done = await product.call("capture_session", action="stop", sessionId=session)
                if done["stubs"] != count:
                    raise RuntimeError(f"{count} requests gave {done['stubs']} stubs")

            for n, count in enumerate([SIZES[0], *SIZES * ROUNDS]):
                (folder / f"{n:010}.jsonl").write_bytes(_journal(f"{n:010}", count))
                ms = await timed_ms(partial(compile_one, f"{n:010}", count))
                times[count] += [ms] if n else []
    few, many = (statistics.median(times[count]) for count in SIZES)
    basis = {"1,000 ms": few, "10,000 ms": many}
    return [Figure("Compiling 10,000 requests / 1,000", many / few, at_most=12, basis=basis)]


async def recorded_tap() -> list[Figure]:
    """In a row, the screen is not watched. Spaced out, a tap can arrive during a look."""
    with phones(2 * PAIRS, modelled=True) as sandbox:
        tally, plain, recorded = Tally(sandbox), sandbox.ids[:PAIRS], sandbox.ids[PAIRS:]
        async with server(PRODUCT, sandbox.env) as product:
            await warm_up(product, sandbox.ids)
            for udid in recorded:
                about = {"udid": udid, "bundleId": "dev.podium.demo", "traffic": "none"}
                await product.call("capture_session", action="start", **about)
            taps = {"plain": product.tapper(plain[0]), "recorded": product.tapper(recorded[0])}
            in_a_row = await tally.median_ms(taps, 2, 3)

            async def spaced(udid: str, position: int) -> float:
                times = []
                for n in range(SPACED_TAPS):  # at every phase of the polling
                    await asyncio.sleep(3.6 + (n * PAIRS + position % PAIRS) * 0.37 % 1)
                    times.append(await timed_ms(product.tapper(udid)))
                return statistics.mean(times)

            before = tally.received()
            means = await asyncio.gather(*(spaced(udid, i) for i, udid in enumerate(sandbox.ids)))
            tally.expect(before, SPACED_TAPS * len(means))
    apart = {"plain": statistics.mean(means[:PAIRS]), "recorded": statistics.mean(means[PAIRS:])}
    return [
        Figure(
            f"Tap while recording, modelled, {how} / without",
            ms["recorded"] / ms["plain"],
            at_most=1.1,
            basis={f"{name} ms": value for name, value in ms.items()},
        )
        for how, ms in (("in a row", in_a_row), ("4 s apart (mean)", apart))
    ]
