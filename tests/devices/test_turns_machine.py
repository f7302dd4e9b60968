"""Random interleavings of calls on one device, against the rules of turns."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from podium_actors.devices.actor import SETTLE_LIMIT_S, DeviceActor, turn_lost
from podium_actors.devices.backends import Backends
from podium_actors.devices.device import Device, Observer
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.supervision import PERMANENT, Handle
from tests.runtime.virtual_time import VirtualLoop

FATES = st.sampled_from(["quick", "slow", "hang", "declines", "lands then loses the link"])


class Route:
    def __init__(self, machine, name):
        self.machine, self.name = machine, name

    async def ready(self):
        await asyncio.sleep(0.01)

    async def write(self, action, fate):
        if fate == "declines" and self.name == "first":
            raise UndeliveredError(Code.UNSUPPORTED, "no", "use the second")
        self.machine.landed.append(action)
        self.machine.in_flight += 1
        self.machine.most_in_flight = max(self.machine.most_in_flight, self.machine.in_flight)
        try:
            await asyncio.sleep({"slow": 0.3, "hang": 1000}.get(fate, 0))
        finally:
            self.machine.in_flight -= 1
        if fate == "lands then loses the link":
            raise PodiumError(Code.LINK_LOST, "lost", "retry")
        self.machine.settled += 1

    async def read(self):
        seen = self.machine.settled
        await asyncio.sleep(0.1)
        return seen


class Turns(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.loop = VirtualLoop()
        lock = Path(self.folder.name, "lock")
        self.handle = Handle("d", lambda: DeviceActor("d", lock), PERMANENT)
        info = DeviceInfo(udid="d", platform="test", name="d", state="device")
        self.device = Device(info, self.handle, driver=None, refs=None)
        self.routes = Backends(Route(self, "first"), Route(self, "second"))
        self.calls, self.others, self.landed, self.reported = [], [], [], {}
        self.in_flight = self.most_in_flight = self.settled = 0
        self.landed_at_cancel = {}

    async def _call(self, number, fates, within):
        deadline, action = Deadline.after(within), (number, 0)
        try:
            async with self.device.operate(f"call {number}", deadline) as operator:
                for step, fate in enumerate(fates):
                    action = (number, step)
                    await operator.write(self.routes, lambda r, a=action, f=fate: r.write(a, f))
                    self.reported[action] = "ok"
        except PodiumError as error:
            self.reported[action] = error.code
        assert now() <= deadline.at + 1e-6

    async def _read(self):
        settled, began = self.settled, now()
        try:
            observer = Observer(self.device, Deadline.after(5))
            served = await observer.read(self.routes, lambda route: route.read(), "key")
        except PodiumError as error:
            assert error.code is Code.TURN_LOST  # noqa: PT017 - only a restart may fail a read
        else:
            assert served.value >= settled, "a read was shared across a write"
            assert now() - began < 0.2, "a read queued behind a write"

    @rule(fates=st.lists(FATES, min_size=1, max_size=3), within=st.sampled_from([0.015, 0.5, 5]))
    def call(self, fates, within):
        self.calls.append(self.loop.create_task(self._call(len(self.calls), fates, within)))

    @rule()
    def read(self):
        self.others.append(self.loop.create_task(self._read()))

    @precondition(lambda self: self.calls)
    @rule(data=st.data())
    def cancel(self, data):
        number = data.draw(st.integers(max(0, len(self.calls) - 4), len(self.calls) - 1))
        self.calls[number].cancel()
        self.loop.advance(1e-6)
        self.landed_at_cancel.setdefault(number, self._landed_of(number))

    @rule()
    def revoke(self):
        self.others.append(self.loop.create_task(self.handle.restart(turn_lost("d"))))

    @rule(turns=st.integers(1, 5))
    def spin(self, turns):
        for _ in range(turns):
            self.loop.spin()

    @rule(seconds=st.sampled_from([0.01, 0.05, 0.31, 1]))
    def wait(self, seconds):
        self.loop.advance(seconds)

    def _landed_of(self, number):
        return sum(call == number for call, _ in self.landed)

    @invariant()
    def one_writer(self):
        assert self.most_in_flight <= 1

    @invariant()
    def at_most_once_in_arrival_order_and_never_interleaved(self):
        assert self.landed == sorted(set(self.landed))

    @invariant()
    def answers_tell_the_truth(self):
        for action, answer in self.reported.items():
            if answer is not Code.OUTCOME_UNKNOWN:
                assert (action in self.landed) == (answer == "ok"), answer

    @invariant()
    def a_cancelled_call_sends_nothing_more(self):
        assert all(self._landed_of(n) == count for n, count in self.landed_at_cancel.items())

    def teardown(self):
        try:
            self.loop.advance(6 + SETTLE_LIMIT_S)
            for task in (*self.calls, *self.others):
                assert task.cancelled() or task.result() is None
            last = len(self.calls)
            self.loop.run_until_complete(self._call(last, ["quick"], 1))
            assert self.reported[last, 0] == "ok", "a turn was never given back"
            self.loop.run_until_complete(self.handle.stop())
            assert not asyncio.all_tasks(self.loop)
            assert not self.loop.errors
        finally:
            self.loop.close()
            self.folder.cleanup()


TestTurns = Turns.TestCase
TestTurns.settings = settings(max_examples=200, stateful_step_count=30)
