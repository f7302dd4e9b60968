"""Maestro flows of 20 steps on Android, against a bare socket to the same kind of phone."""

import statistics
import time

from android_peers import BareSocket
from figures import Figure
from rig import PRODUCT, server, timed_ms

from podium_actors.sandbox import Delays, Sandbox

ROUNDS = 2
COUNTING = [c for n in range(1, 11) for c in ("tapOn: Count", f"assertVisible: 'Taps: {n}'")]
JOURNEY = [
    "assertVisible: Welcome",
    "tapOn: Count",
    "assertVisible: 'Taps: 1'",
    "tapOn: Form",
    "tapOn: Name",
    "inputText: ${NAME}",
    "hideKeyboard",
    "tapOn: Accept terms",
    "assertVisible: {id: terms, checked: true}",
    "tapOn: {text: Pro, below: Newsletter}",
    "tapOn: Submit",
    "assertVisible: Thanks, ${NAME.trim()}",
    "back",
    "tapOn: Long list",
    "tapOn: {text: Delete, below: Item 2}",
    "assertNotVisible: Item 3",
    "back",
    "tapOn: Profile",
    "assertVisible: Signed in as .*",
    "tapOn: Start",
]


async def _times_ms(commands: list[str], taps: int) -> tuple[float, float, float]:
    """Ours; the same requests sent back to back; and how many of them read the screen."""
    text = "appId: dev.podium.demo\n---\n" + "".join(f"- {command}\n" for command in commands)
    ours, theirs, reads = [], [], []
    with Sandbox(android=ROUNDS + 1, delays=Delays.modelled()) as sandbox:
        async with server(PRODUCT, sandbox.env) as product:
            for number, phone in enumerate(sandbox.android):
                phone.show("home")
                await product.call("inspect_screen", udid=phone.id)
                phone.journal.clear()
                # The first only loads the compiler. Each of the others meets its phone anew.
                call = {"udid": phone.id, "yaml": text if number else "- assertVisible: Count"}
                took = await timed_ms(
                    lambda call=call: product.call("run_flow", env={"NAME": "Ann"}, **call)
                )
                if not number:
                    continue
                if len(phone.journal.touches) != taps:
                    raise RuntimeError(f"{len(phone.journal.touches)} of {taps} taps arrived")
                requests = list(phone.journal.calls)
                phone.show("home")
                socket, began = BareSocket(sandbox.env, phone.id), time.perf_counter()
                for request in requests:
                    socket._rpc(request.method, *request.params)  # noqa: SLF001 - the bench's own
                theirs.append((time.perf_counter() - began) * 1000)
                ours.append(took)
                reads.append(sum(r.method == "dumpWindowHierarchy" for r in requests))
    return statistics.median(ours), statistics.median(theirs), statistics.median(reads)


def _least_ms(reads: int, touches: int, keys: int = 0) -> float:
    delays = Delays.modelled()
    return 1000 * (reads * delays.read + touches * delays.touch + keys * delays.key)


async def taps_and_assertions() -> list[Figure]:
    ours, _, reads = await _times_ms(COUNTING, taps=10)
    least = _least_ms(reads=11, touches=10)
    basis = {"ours ms": ours, "least ms": least, "reads": reads}
    name = "20-step flow of taps and assertions / a read for each screen and a touch for each tap"
    return [Figure(name, ours / least, at_most=1.15, basis=basis)]


async def mixed_journey() -> list[Figure]:
    ours, device, reads = await _times_ms(JOURNEY, taps=10)
    least = _least_ms(reads=16, touches=10, keys=4)
    return [
        Figure(
            "20-step flow over five screens / the device's time for its requests",
            ours / device,
            at_most=1.15,
            basis={"ours ms": ours, "device ms": device},
        ),
        Figure(
            "the same / a read for each step with a selector, and none to wait or read back",
            ours / least,
            basis={"least ms": least, "reads": reads},
        ),
    ]
