"""Real WireMock on loopback. Also for the benchmark."""

import asyncio
import subprocess
from contextlib import asynccontextmanager, suppress

from podium_actors.bridges.resident import free_ports
from tests.harness import eventually

BRIEF_RUN = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")  # the benchmark keeps Java's defaults


async def answers(port, path):
    """Whether a GET gets a 200."""
    with suppress(OSError):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
            return b" 200" in await reader.readline()
        finally:
            writer.close()
    return False


@asynccontextmanager
async def wiremock(java, package, root, *java_options):
    """Gives its port, once it is healthy."""
    [port], [jar] = free_ports(1), (package / "build").glob("*.jar")
    process = await asyncio.create_subprocess_exec(
        *(java, *java_options, "-jar", jar, "--bind-address", "127.0.0.1", "--port", str(port)),
        *("--root-dir", root, "--disable-banner"),
        stdout=subprocess.DEVNULL,
    )
    try:
        await eventually(lambda: answers(port, "/__admin/health"), 90)
        yield port
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
