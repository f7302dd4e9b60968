import asyncio

from podium_actors.sandbox.loop import HOST, Listener

ANSWER = b"x" * 1_000_000


async def test_a_peer_that_still_writes_gets_the_whole_answer():
    answered = asyncio.Event()

    async def answer(_reader, writer):
        writer.write(ANSWER)
        answered.set()

    listener = Listener(answer)
    await listener.open()
    reader, writer = await asyncio.open_connection(HOST, listener.port)
    await answered.wait()
    for _ in range(5):
        writer.write(b"the end of stdin")
        await asyncio.sleep(0.01)
    assert await reader.read() == ANSWER
    writer.close()
    await listener.connections.finished()
    listener.close()
