"""32 mixed devices, an agent on each, and seeded trouble. The devices' own records are the judge.

python -m tests.chaos --calls 100000 --seed 7
"""

import argparse
import asyncio
import itertools
import json
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from podium_actors.runtime.actor import Actor
from podium_actors.sandbox import AndroidPhone, Sandbox
from tests.harness import environment, eventually, over_stdio

TIMEOUT_MS = 4000
IDLE_MS = 3000
# Two steps of a batch, the evidence of a failure, and the server's backstop.
LONGEST_ANSWER_S = 4 * TIMEOUT_MS / 1000 + 1.5
CALLS_PER_FAULT = 40
MAY_HAVE_LANDED = {"OUTCOME_UNKNOWN", "CANCELLED", "no answer"}


@dataclass
class Verdict:
    outcomes: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    wrongs: list = field(default_factory=list)
    touches: int = 0
    slowest_s: float = 0.0
    warm_mb: float = 0.0
    final_mb: float = 0.0


class Agent:
    """Every tap but those by text has a point of its own, by which its touch names its call."""

    def __init__(self, phone, client, verdict, seed):
        self.phone, self.client, self.verdict = phone, client, verdict
        self.random = random.Random(seed)
        box = phone.bounds("count")
        rows = range(int(box.top) + 2, int(box.bottom) - 2)
        middle = int(box.left + box.right) // 2
        self.points = [
            (x, y)
            for x in range(int(box.left) + 2, int(box.right) - 2)
            for y in rows
            if abs(x - middle) > 2
        ]
        self.random.shuffle(self.points)
        self.middle = middle
        self.sure, self.unsure, self.received = Counter(), Counter(), Counter()

    async def call(self, tool, **arguments):
        """The payload, and its outcome: ok, an error's code, or no answer after a cancel."""
        began = time.monotonic()
        pending = self.client.request(
            "tools/call", {"name": tool, "arguments": {"udid": self.phone.id, **arguments}}
        )
        if self.random.random() < 0.03:
            await asyncio.wait([pending], timeout=self.random.random() / 50)
            if pending.cancel():
                self.client.notify("notifications/cancelled", {"requestId": pending.id})
                self.verdict.outcomes["no answer"] += 1
                return {}, "no answer"
        answer = await asyncio.wait_for(pending, 3 * LONGEST_ANSWER_S)
        self.verdict.slowest_s = max(self.verdict.slowest_s, time.monotonic() - began)
        payload = json.loads(answer["result"]["content"][0]["text"])
        outcome = payload["error"]["code"] if answer["result"]["isError"] else payload["status"]
        self.verdict.outcomes[outcome] += 1
        if outcome == "INTERNAL":
            self.wrong(f"{tool}: {payload}")
        if outcome != "ok":
            await asyncio.sleep(0.2)  # or a device that is gone would use up the calls
        return payload, outcome

    def wrong(self, what):
        self.verdict.wrongs.append(f"{self.phone.id}: {what}")

    def claim(self, point, outcome):
        self.sure[point] += outcome == "ok"
        self.unsure[point] += outcome in MAY_HAVE_LANDED

    async def tap_by_text(self):
        self.claim("middle", (await self.call("tap_on", text="Count"))[1])

    async def tap_a_point(self):
        x, y = self.points.pop()
        self.claim((x, y), (await self.call("tap_on", x=x, y=y))[1])

    async def batch(self):
        points = self.points.pop(), self.points.pop()
        steps = [{"action": "tap", "x": x, "y": y} for x, y in points]
        payload, outcome = await self.call("run_steps", steps=steps)
        outcomes = [step.get("code", "ok") for step in payload.get("results", ())] or [outcome] * 2
        for point, each in zip(points, outcomes, strict=False):
            self.claim(point, each)

    async def read(self):
        payload, outcome = await self.call("inspect_screen", format="json", compact=True)
        if outcome == "ok" and "Count" not in json.dumps(payload):
            self.wrong("a read lacks what the screen shows")

    async def ask_the_impossible(self):
        tool, text = self.random.choice([("tap_on", "Nowhere"), ("assert_not_visible", "Count")])
        if (await self.call(tool, text=text, timeoutMs=50))[1] == "ok":
            self.wrong(f"{tool} {text} was ok")

    async def screenshot(self):
        payload, outcome = await self.call("screenshot")
        if outcome == "ok":
            if not Path(payload["path"]).read_bytes().endswith(b"IEND\xaeB`\x82"):
                self.wrong("a screenshot is not whole")
            Path(payload["path"]).unlink()

    async def step(self):
        kinds = {
            self.tap_by_text: 35,
            self.tap_a_point: 35,
            self.batch: 10,
            self.read: 15,
            self.ask_the_impossible: 4,
            self.screenshot: 1,
        }
        await self.random.choices(list(kinds), list(kinds.values()))[0]()
        self.collect()

    def collect(self):
        touches = self.phone.journal.touches
        while touches:
            touch = touches.pop(0)
            self.verdict.touches += 1
            if touch.id != "count":
                self.wrong(f"a touch hit {touch.id or touch.label!r}")
            self.received["middle" if abs(touch.x - self.middle) <= 2 else (touch.x, touch.y)] += 1

    def judge(self):
        self.collect()
        for point in {*self.sure, *self.received}:
            least, most = self.sure[point], self.sure[point] + self.unsure[point]
            if not least <= self.received[point] <= most:
                self.wrong(f"{point} got {self.received[point]} touches, not {least} to {most}")


class Trouble:
    def __init__(self, sandbox, client, verdict, seed):
        self.sandbox, self.client, self.verdict = sandbox, client, verdict
        self.random = random.Random(seed)
        self.kinds = []
        self.under_way = {}

    def strike(self, phones):
        """Each kind in turn, so that the shortest run meets them all."""
        if not self.kinds:
            self.kinds = [self.hang, self.unplug, self.kill_backend, self.drop_reply] * 3
            self.kinds += [self.restart_adb, self.cancel_calls, self.reset_links]
            self.kinds += [self.fill_disk] * (sys.platform == "linux")
            self.random.shuffle(self.kinds)
        kind, phone, seconds = (
            self.kinds.pop(),
            self.random.choice(phones),
            self.random.uniform(0.2, 6),
        )
        key = kind if kind in (self.restart_adb, self.fill_disk) else phone
        if key not in self.under_way or self.under_way[key].done():
            self.verdict.faults[kind.__name__] += 1
            self.under_way[key] = asyncio.create_task(kind(phone, seconds))

    async def hang(self, phone, seconds):
        phone.hang()
        await asyncio.sleep(seconds)
        phone.resume()

    async def unplug(self, phone, seconds):
        phone.unplug()
        await asyncio.sleep(seconds)
        phone.plug()

    async def kill_backend(self, phone, _):
        android = isinstance(phone, AndroidPhone)
        for kill in [phone.kill_ui_server] if android else [phone.kill_companion, phone.kill_wda]:
            await asyncio.to_thread(kill)

    async def drop_reply(self, phone, _):
        phone.faults.drop_reply_after_touch = True

    async def restart_adb(self, _, seconds):
        await asyncio.to_thread(self.sandbox.restart_adb_server, seconds / 20)

    async def cancel_calls(self, phone, _):
        await self.client.call("server_cleanup", action="cancel", udid=phone.id)

    async def reset_links(self, phone, _):
        await self.client.call("server_cleanup", action="restart", udid=phone.id)

    async def fill_disk(self, _, seconds):
        """A limit on the size of its files fails the server's writes as a full disk does."""
        server = psutil.Process(self.client.process.pid)
        usual = server.rlimit(psutil.RLIMIT_FSIZE)
        server.rlimit(psutil.RLIMIT_FSIZE, (16, usual[1]))
        await asyncio.sleep(seconds / 4)
        server.rlimit(psutil.RLIMIT_FSIZE, usual)


async def at_rest(client, folder):
    """What the server holds once that stays the same: an idle link takes a moment to end."""
    earlier = None
    while (held := await _held(client, folder)) != earlier:
        earlier = held
        await asyncio.sleep(Actor.stop_limit_s)
    return held


async def _held(client, folder):
    server = psutil.Process(client.process.pid)

    async def idle():
        page = status = await client.ok("server_status")
        while cursor := page.get("nextCursor"):
            page = await client.ok("server_status", cursor=cursor)
            status["actors"] += page["actors"]
        links = [
            a
            for a in status["actors"]
            if "/" in a["path"] and a["state"] in ("running", "starting")
        ]
        busy = status["callCount"] or status["processes"]["running"] or server.children()
        return not busy and all(link["path"].startswith("directory/") for link in links) and status

    status = await eventually(idle, timeout=60)
    devices = sum(a["state"] == "running" for a in status["actors"])
    return {
        "tasks": status["taskCount"] - devices,
        "sockets": len(server.net_connections("all")),
        "temporary files": sorted(
            map(str, [*(folder / "tmp").iterdir(), *folder.rglob("*.part*")])
        ),
    }


async def _starts_nothing(_):
    return 1


async def run(calls, seed):
    verdict = Verdict()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Sandbox(android=24, simulators=6, iphones=2) as sandbox,
    ):
        # The server starts adb when none answers, and a real one would take the stand-in's port.
        sandbox.add_program(sandbox.sdk / "platform-tools" / "adb", _starts_nothing)
        folder = Path(scratch)
        (folder / "tmp").mkdir()
        settings = {
            "PODIUM_TIMEOUT_MS": str(TIMEOUT_MS),
            "PODIUM_IDLE_MS": str(IDLE_MS),
            "PODIUM_LOG_LEVEL": "error",  # a full disk is warned of for every trace
            "TMPDIR": str(folder / "tmp"),
        }
        env = environment(
            sandbox.env, folder / "state", PODIUM_WDA_PROJECT=str(sandbox.wda_project), **settings
        )
        env["PATH"] = str(sandbox.bin)
        async with over_stdio(env) as client:
            await _with_server(sandbox, client, verdict, calls, seed, folder)
    return verdict


async def _with_server(sandbox, client, verdict, calls, seed, folder):
    server, trouble = psutil.Process(client.process.pid), Trouble(sandbox, client, verdict, seed)
    for phone in sandbox.phones:
        phone.show("home")
    agents = [
        Agent(phone, client, verdict, f"{seed} {n}") for n, phone in enumerate(sandbox.phones)
    ]

    async def works(agent):
        return (await agent.call("assert_visible", text="Count"))[1] == "ok"

    async def all_work():
        # A link that crashed too often rests for 30 s.
        await asyncio.gather(*(eventually(lambda a=a: works(a), timeout=90) for a in agents))

    await all_work()
    before, numbers = await at_rest(client, folder), itertools.count(1)

    async def work(agent):
        while (number := next(numbers)) <= calls:
            if number % CALLS_PER_FAULT == 0:
                trouble.strike(sandbox.phones[1:])
            if number == calls // 5:
                verdict.warm_mb = server.memory_info().rss / 2**20
            await agent.step()

    sandbox.phones[0].hang()  # throughout, so that only a deadline can answer its calls
    await asyncio.gather(*map(work, agents))
    sandbox.phones[0].resume()
    await asyncio.gather(*trouble.under_way.values())
    await all_work()
    after = await at_rest(client, folder)
    verdict.final_mb = server.memory_info().rss / 2**20
    verdict.wrongs += [
        f"{what}: {before[what]}, then {after[what]}"
        for what in after
        if after[what] > before[what]
    ]
    for agent in agents:
        agent.judge()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    verdict = asyncio.run(run(args.calls, args.seed))
    if verdict.slowest_s > LONGEST_ANSWER_S:
        verdict.wrongs.append("an answer came after its deadline")
    if verdict.final_mb > 1.1 * verdict.warm_mb:
        verdict.wrongs.append("memory grew by over 10%")
    sys.stdout.write(json.dumps(vars(verdict), indent=1) + "\n")
    return int(bool(verdict.wrongs))


if __name__ == "__main__":
    raise SystemExit(main())
