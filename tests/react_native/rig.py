"""Real Metro, and stand-in apps that connect to it. Also for the benchmark."""

import asyncio
import json
import secrets
import subprocess
import urllib.request
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path

from tests.harness import APP, eventually

HERE = Path(__file__).parent
PHONE_NAME = "Sandbox Phone - 15 - API 35"
NO_NETWORK = {"code": -32601, "message": "Unsupported method 'Network.enable'"}


class App:
    def __init__(self, process, device, url):
        self.process = process
        self.device = device
        self.url = url

    async def js(self, source):
        """Runs in the app, by a way that is not the debugger."""
        self.process.stdin.write(json.dumps(source).encode() + b"\n")
        return json.loads(await self.process.stdout.readline())

    async def end(self):
        with suppress(ProcessLookupError):
            self.process.kill()
        await self.process.wait()


class Metro:
    def __init__(self, node, env, port):
        self.port = port
        self._node = node
        self._env = env

    async def listed(self, device):
        def read():
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(f"http://127.0.0.1:{self.port}/json/list") as response:
                return json.load(response)

        return [t for t in await asyncio.to_thread(read) if t["id"].startswith(device)]

    async def unlisted(self, device):
        return not await self.listed(device)

    @asynccontextmanager
    async def apps(self):
        """Gives a function that launches one; all end with the block."""
        launched = []

        async def launch(**changes):
            options = {
                "port": self.port,
                "device": secrets.token_hex(8),
                "name": PHONE_NAME,
                "app": APP,
                "multiple": False,
                "network": True,
                "pages": [{"id": "1", "description": "React Native Bridgeless"}],
                **changes,
            }
            process = await asyncio.create_subprocess_exec(
                *(self._node, "--experimental-network-inspection", "--no-warnings"),
                *(HERE / "app.js", json.dumps(options)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._env,
                limit=2**24,
            )
            app = App(process, options["device"], None)
            launched.append(app)
            listed = await eventually(lambda: self.listed(app.device), 30)
            app.url = listed[0]["webSocketDebuggerUrl"]
            return app

        try:
            yield launch
        finally:
            await asyncio.gather(*(app.end() for app in launched))
            for app in launched:
                await eventually(partial(self.unlisted, app.device))


@contextmanager
def running_metro(node, node_modules, folder):
    env = {"NODE_PATH": str(node_modules), "HOME": str(folder), "TMPDIR": str(folder)}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [node, HERE / "metro.js"], stdin=pipe, stdout=pipe, cwd=folder, env=env
    ) as process:
        try:
            yield Metro(node, env, int(process.stdout.readline()))
        finally:
            process.kill()
