"""A real nats-server, and workers in processes of their own, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

from podium_actors.runtime.deadline import Deadline
from podium_actors.sandbox import Sandbox
from podium_actors.tools.dispatch import Call, dispatch
from tests import needs
from tests.harness import environment


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Process:
    def __init__(self, argv, log, env=None):
        self.log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=file, env=env)

    def said(self, text):
        deadline = time.monotonic() + 90
        while True:
            over = self.process.poll() is not None or time.monotonic() > deadline
            if text in self.log.read_text():
                return self
            assert not over, self.log.read_text()
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)  # its threads run on until each has the signal

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Rig(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self.workers = {}
        self.sandboxes = {}
        self._started = 0

    def _start(self, argv, env=None):
        self._started += 1
        process = Process(argv, self.folder / f"{self._started}.log", env)
        self.callback(process.kill)
        return process

    def start_nats(self, *flags, store="store"):
        argv = [needs.program("nats-server"), "-a", "127.0.0.1", "-p", str(self.port), *flags]
        jetstream = ["-js", "-sd", str(self.folder / store)] if store else []
        self.nats = self._start([*argv, *jetstream])
        self.nats.said("Server is ready")

    def start_worker(self, name, *flags, phones=1, simulators=0, python=None, **settings):
        if name not in self.sandboxes:
            self.sandboxes[name] = self.enter_context(Sandbox(phones, simulators=simulators))
            for phone in self.sandboxes[name].phones:
                phone.show("home")
        env = environment(self.sandboxes[name].env, self.folder / name, **settings)
        argv = [sys.executable, *(python or ("-m", "podium_actors")), "worker", "--name", name]
        url = [] if "PODIUM_NATS_URL" in settings else ["--nats", self.url]
        worker = self.workers[name] = self._start([*argv, *url, *flags], env)
        return worker

    def ready(self):
        for worker in self.workers.values():
            worker.said("has joined the lab")

    def phone(self, host, number=0):
        """Its id in the lab, and the stand-in."""
        phone = self.sandboxes[host].phones[number]
        return f"{host}/{phone.id}", phone


async def hurried(server, seconds, tool, **arguments):
    """A function for the error of a call whose short deadline is not spent on a greeting."""
    line = (await server.services.lab.caller()).line(arguments["udid"].partition("/")[0])
    line._card = None  # noqa: SLF001
    await line.card(Deadline.after(30))

    async def call():
        given = Call(tool, arguments, deadline=Deadline.after(seconds))
        return (await dispatch(given, server.services)).payload["error"]

    return call


async def listed(server):
    found = await server.ok("device_list")
    return {entry["udid"]: entry for entry in [*found["android"].get("devices", ()), *found["ios"]]}
