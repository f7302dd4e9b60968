"""One flow on many phones at once, with its trace and its table."""

import statistics
from functools import partial

from android import phones
from figures import Figure
from rig import PRODUCT, Client, Tally, server, timed_ms, warm_up

PHONES, ROUNDS = 16, 3
TAPS = 10
# Each tap changes a label, so no two screens of a run are alike.
FLOW = "appId: dev.podium.demo\n---\n" + '- tapOn: Count\n- assertVisible: "Taps: \\\\d+"\n' * TAPS


async def _run_ms(product: Client, tally: Tally, ids: list[str]) -> float:
    before = tally.received()
    ms = await timed_ms(partial(product.call, "run_matrix", udids=ids, yaml=FLOW))
    tally.expect(before, TAPS * len(ids))
    return ms


async def sixteen_phones() -> list[Figure]:
    """One phone and all of them take turns, so that a noisy moment hits both."""
    with phones(PHONES, modelled=True) as sandbox:
        tally, casts = Tally(sandbox), (sandbox.ids[:1], sandbox.ids)
        async with server(PRODUCT, sandbox.env) as product:
            await warm_up(product, sandbox.ids)
            rounds = [[await _run_ms(product, tally, ids) for ids in casts] for _ in range(ROUNDS)]
    one, many = map(statistics.median, zip(*rounds, strict=True))
    basis = {"one ms": one, f"{PHONES} ms": many}
    name = f"20-step flow on {PHONES} phones, modelled / on one"
    return [Figure(name, many / one, at_most=1.3, basis=basis)]
