"""Random interleavings of asks, cancels, crashes and restarts, against the runtime's invariants."""

import asyncio
import logging

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from podium_actors.errors import PodiumError, UndeliveredError
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.mailbox import Message
from podium_actors.runtime.supervision import Handle, Policy
from tests.runtime.virtual_time import VirtualLoop

CAPACITY = 4
WHO = st.sampled_from(["parent", "child", "sibling"])


class Job(Message[int], frozen=True):
    number: int
    kind: str


class Worker(Actor):
    mailbox_capacity = CAPACITY

    def __init__(self, machine, name):
        super().__init__()
        self.machine, self.name, self.began = machine, name, False

    async def started(self):
        self.machine.alive[self.name] += 1
        self.began = True
        await asyncio.sleep(0.01)

    async def stopping(self):
        await asyncio.sleep(0.02)
        self.machine.alive[self.name] -= self.began

    async def receive(self, message, reply):
        self.machine.handled[self.name].append(message.number)
        if message.kind == "crash":
            raise RuntimeError
        if message.kind == "task":
            self.answer_from_task(reply, lambda: asyncio.sleep(0.3, message.number))
        else:
            await asyncio.sleep(0.1 if message.kind == "block" else 0)
            reply.set(message.number)


class Supervision(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        logging.disable(logging.ERROR)
        self.loop, self.root, self.asks, self.chores = VirtualLoop(), Handle(""), [], []
        parent = self.root.child(
            "p", lambda: Worker(self, "parent"), Policy(permanent=True, budget=2)
        )
        self.handles = {
            "parent": parent,
            "child": parent.child("c", lambda: Worker(self, "child"), Policy(idle_s=0.2)),
            "sibling": self.root.child("s", lambda: Worker(self, "sibling")),
        }
        self.alive = dict.fromkeys(self.handles, 0)
        self.handled = {name: [] for name in self.handles}

    async def _ask(self, who, job, within):
        deadline = Deadline.after(within)
        try:
            assert await self.handles[who].ask(job, deadline) == job.number
        except UndeliveredError:
            return job.number
        except PodiumError:
            pass
        finally:
            assert now() <= deadline.at + 1e-6
        return None

    @rule(
        who=WHO,
        kinds=st.lists(
            st.sampled_from(["quick", "block", "task", "crash"]), min_size=1, max_size=6
        ),
        within=st.sampled_from([0.05, 0.25, 5]),
    )
    def ask(self, who, kinds, within):
        for kind in kinds:
            job = Job(len(self.asks), kind if who != "sibling" or kind != "crash" else "quick")
            self.asks.append(self.loop.create_task(self._ask(who, job, within)))

    @precondition(lambda self: self.asks)
    @rule(data=st.data())
    def cancel(self, data):
        data.draw(st.sampled_from(self.asks[-6:])).cancel()

    @rule(who=WHO)
    def restart(self, who):
        self.chores.append(self.loop.create_task(self.handles[who].restart()))

    @rule(turns=st.integers(1, 4))
    def spin(self, turns):
        for _ in range(turns):
            self.loop.spin()

    @rule(seconds=st.sampled_from([0.005, 0.06, 0.4]))
    def wait(self, seconds):
        self.loop.advance(seconds)

    @invariant()
    def one_life_at_a_time(self):
        assert all(count <= 1 for count in self.alive.values())

    @invariant()
    def handled_at_most_once_and_in_order(self):
        assert all(numbers == sorted(set(numbers)) for numbers in self.handled.values())

    @invariant()
    def a_crash_stays_in_its_branch(self):
        assert self.handles["sibling"].restarts == 0

    def teardown(self):
        try:
            self.loop.advance(6)
            undelivered = {asked.result() for asked in self.asks if not asked.cancelled()}
            assert not undelivered & {n for numbers in self.handled.values() for n in numbers}
            self.loop.run_until_complete(self.root.stop())
            assert not any(self.alive.values())
            assert not asyncio.all_tasks(self.loop)
            assert not self.loop.errors
        finally:
            self.loop.close()
            logging.disable(logging.NOTSET)


TestSupervision = Supervision.TestCase
TestSupervision.settings = settings(max_examples=150, stateful_step_count=30)
