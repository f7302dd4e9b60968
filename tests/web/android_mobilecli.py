"""Stands in for `mobilecli server` with its agent in an Android app, whose page is Chromium's."""

import asyncio
import json
import shlex
import sys
from functools import partial

from podium_actors.bridges.cdp import CdpSession
from podium_actors.errors import PodiumError
from podium_actors.sandbox.ios.programs.mobilecli_server import RefusalError, serve


def install(path, serial, tab, frame):
    about = json.dumps([serial, tab["webSocketDebuggerUrl"], frame])
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, __file__, about])} "$@"\n')
    path.chmod(0o755)
    return str(path)


async def perform(serial, address, bounds, words):
    if words[:2] != ["--device", serial]:
        raise RefusalError("error finding device")
    if words[2:] == ["webview", "list"]:
        return [{"id": "7", "url": "", "title": "", "bounds": bounds, "isVisible": True}]
    if words[2:-1] != ["webview", "eval", "--", "7"]:
        raise RefusalError("webview not found")
    # The agent compiles a function's body, and awaits its value.
    call = {"expression": f"new Function({json.dumps(words[-1])})()", "awaitPromise": True}
    session = await CdpSession.open("The page", address, lambda *_: None)
    try:
        answer = await session.send("Runtime.evaluate", {**call, "returnByValue": True})
    except PodiumError:
        raise RefusalError("agent error: script execution timed out waiting for result") from None
    finally:
        await session.close()
    if "exceptionDetails" in answer:
        raise RefusalError(f"agent error: {answer['result']['description']}")
    return answer["result"].get("value")


if __name__ == "__main__":
    assert sys.argv[2:5] == ["server", "start", "--listen"]
    asyncio.run(serve(sys.argv[5], partial(perform, *json.loads(sys.argv[1]))))
