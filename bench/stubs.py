"""From a folder of stubs to the first answer: our stub server beside WireMock."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from figures import Figure

from podium_actors.formats.stubs.writing import stubs_of
from podium_actors.formats.traffic.exchange import Body, Exchange

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests import needs  # noqa: E402
from tests.network.rig import write_stubs  # noqa: E402
from tests.network.wiremock import answers, wiremock  # noqa: E402

STUBS, ROUNDS = 100, 3
PATH = "/api/items/7"
# As the first replay of a running server: its own modules are not loaded yet.
_FIRST_USE = f"""
import asyncio, sys, time
from pathlib import Path
import podium_actors.app
from tests.network.wiremock import answers

async def main():
    began = time.perf_counter()
    from podium_actors.automation.network.replay import stub_server
    async with stub_server(Path(sys.argv[1]), 0) as replay:
        assert await answers(replay.port, "{PATH}")
        print((time.perf_counter() - began) * 1000)

asyncio.run(main())
"""


async def _ours_ms(root: Path) -> float:
    argv = sys.executable, "-c", _FIRST_USE, root
    process = await asyncio.create_subprocess_exec(*argv, cwd=ROOT, stdout=subprocess.PIPE)
    return float((await process.communicate())[0])


async def _theirs_ms(root: Path) -> float:
    began = time.perf_counter()
    async with wiremock(needs.program("java"), needs.npm("wiremock"), root) as port:
        if not await answers(port, PATH):
            raise RuntimeError("WireMock did not answer from the stubs")
        return (time.perf_counter() - began) * 1000


async def readiness() -> list[Figure]:
    exchanges = (
        Exchange(
            id=str(n),
            url=f"https://shop.test/api/items/{n}",
            started_ms=n,
            status=200,
            response_body=Body(f'{{"item": {n}}}'),
        )
        for n in range(STUBS)
    )
    with tempfile.TemporaryDirectory() as folder:
        root = write_stubs(stubs_of(exchanges), Path(folder))
        rounds = [(await _ours_ms(root), await _theirs_ms(root)) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    name = f"First answer from {STUBS} stubs: WireMock / our stub server"
    return [
        Figure(name, theirs / ours, at_least=10, basis={"ours ms": ours, "WireMock ms": theirs})
    ]
