import asyncio
import contextvars
import itertools

import pykka
import pytest

from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.actor import Actor, PromptActor
from podium_actors.runtime.deadline import Alarms, Deadline, now
from podium_actors.runtime.events import Event, Events
from podium_actors.runtime.mailbox import Message
from podium_actors.runtime.supervision import Handle, Policy
from tests.runtime.virtual_time import VirtualLoop

CALLER = contextvars.ContextVar("caller", default=None)


class Do(Message[object], frozen=True):
    what: str


class Urgent(Do, frozen=True):
    urgent = True


class Probe(Actor):
    mailbox_capacity = 3

    def __init__(self, log, name=""):
        super().__init__()
        self.log, self.name = log, name

    async def started(self):
        self.log.append((f"start{self.name}", now()))

    async def stopping(self):
        await asyncio.sleep(0.001)
        self.log.append((f"stop{self.name}", now()))

    async def receive(self, message, reply):
        self.log.append((message.what, now()))
        match message.what:
            case "crash":
                raise RuntimeError
            case "refuse":
                raise PodiumError(Code.NOT_FOUND, "no", "look")
            case "block":
                await asyncio.sleep(10)
            case "slow":
                self.answer_from_task(reply, self.slow)
                return
        reply.set(CALLER.get() or message.what)

    async def slow(self):
        try:
            await asyncio.sleep(10)
        finally:
            await asyncio.sleep(0.1)  # a second cancellation would cut this short
            self.log.append(("tidied", now()))


def virtual(test):
    def run():
        loop, log = VirtualLoop(), []
        root = Handle("")
        try:
            loop.run_until_complete(test(root, log))
            loop.run_until_complete(root.stop())
            assert not asyncio.all_tasks(loop)
            assert not loop.errors
        finally:
            loop.close()

    return run


def ask(handle, what, within=60):
    return asyncio.ensure_future(handle.ask(Do(what), Deadline.after(within)))


async def code_of(asked):
    with pytest.raises(PodiumError) as caught:
        await asked
    return caught.value.code


def names(log):
    return [name for name, _ in log]


@virtual
async def test_an_actor_starts_on_first_use_without_its_callers_context(root, log):
    handle = root.child("a", lambda: Probe(log))
    assert (handle.state, log) == ("idle", [])
    CALLER.set("leaked")
    assert await ask(handle, "hello") == "hello"
    assert len(pykka.ActorRegistry.get_by_class(Probe)) == 1


@virtual
async def test_an_expected_failure_is_a_reply_and_no_crash(root, log):
    handle = root.child("a", lambda: Probe(log))
    assert await code_of(ask(handle, "refuse")) is Code.NOT_FOUND
    assert (handle.state, handle.restarts) == ("running", 0)


@virtual
async def test_a_crash_fails_pending_asks_at_once_and_tells_which_never_ran(root, log):
    handle, sibling = root.child("a", lambda: Probe(log)), root.child("b", lambda: Probe([]))
    await ask(sibling, "hello")
    asks = [ask(handle, what) for what in ("slow", "crash", "queued")]
    errors = await asyncio.gather(*asks, return_exceptions=True)
    assert now() == 0
    assert [type(error) for error in errors] == [PodiumError, PodiumError, UndeliveredError]
    assert await ask(handle, "again") == "again"
    assert (handle.restarts, sibling.restarts, names(log).count("start")) == (1, 0, 2)
    assert "queued" not in names(log)


@virtual
async def test_restarts_back_off_until_the_budget_is_spent_and_it_refills(root, log):
    handle = root.child("a", lambda: Probe(log), Policy(permanent=True, budget=3, backoff_s=0.1))
    for _ in range(4):
        await code_of(ask(handle, "crash"))
    starts = [at for name, at in log if name == "start"]
    assert [round(b - a, 2) for a, b in itertools.pairwise(starts)] == [0.1, 0.2, 0.4]
    assert handle.state == "failed"
    assert await code_of(ask(handle, "hello")) is Code.DEVICE_UNAVAILABLE
    await asyncio.sleep(30)
    assert await ask(handle, "hello") == "hello"


@virtual
async def test_a_permanent_actor_restarts_unasked(root, log):
    handle = root.child("a", lambda: Probe(log), Policy(permanent=True))
    await code_of(ask(handle, "crash"))
    await asyncio.sleep(1)
    assert names(log) == ["start", "crash", "stop", "start"]


@virtual
async def test_a_full_mailbox_refuses_all_but_urgent_messages_and_stop(root, log):
    handle = root.child("a", lambda: Probe(log))
    asks = [ask(handle, "block")]
    await asyncio.sleep(1)
    asks += [ask(handle, "queued") for _ in range(3)]
    assert await code_of(ask(handle, "extra")) is Code.BUSY
    handle.tell(Urgent("urgent"))
    assert handle.load == 5
    await handle.stop()
    assert now() < 2
    assert [await code_of(asked) for asked in asks] == [Code.CANCELLED] * 4


@virtual
async def test_a_message_that_expired_or_was_cancelled_in_the_mailbox_never_runs(root, log):
    handle = root.child("a", lambda: Probe(log))
    blocking, late, dropped = ask(handle, "block"), ask(handle, "late", 1), ask(handle, "dropped")
    assert await code_of(late) is Code.TIMEOUT
    dropped.cancel()
    await blocking
    await ask(handle, "last")
    assert names(log) == ["start", "block", "last"]


@virtual
async def test_a_child_task_frees_the_mailbox_and_is_cancelled_once(root, log):
    handle = root.child("a", lambda: Probe(log))
    slow = ask(handle, "slow")
    await ask(handle, "quick")
    assert now() == 0
    slow.cancel()
    await asyncio.sleep(0.01)
    await handle.stop()
    assert names(log)[-2:] == ["tidied", "stop"]


@virtual
async def test_children_stop_before_their_parent(root, log):
    parent = root.child("p", lambda: Probe(log, " parent"))
    child = parent.child("c", lambda: Probe(log, " child"))
    await asyncio.gather(ask(parent, "hello"), ask(child, "hello"))
    await root.stop()
    assert names(log)[-2:] == ["stop child", "stop parent"]
    assert await code_of(ask(child, "hello")) is Code.CANCELLED


@virtual
async def test_an_idle_actor_stops_but_a_busy_one_does_not(root, log):
    handle = root.child("a", lambda: Probe(log), Policy(idle_s=1))
    await ask(handle, "slow")
    assert handle.state == "running"
    await asyncio.sleep(1.5)
    assert (handle.state, handle.restarts) == ("idle", 0)


def test_a_failing_listener_hurts_neither_the_emitter_nor_the_others():
    events, heard = Events(), []
    events.subscribe(Event, lambda _: 1 / 0)
    unsubscribe = events.subscribe(Event, heard.append)
    events.publish(Event())
    unsubscribe()
    events.publish(Event())
    assert heard == [Event()]


class Prompt(PromptActor):
    def __init__(self, log):
        super().__init__()
        self.log = log

    def react(self, message, reply):
        if message.what == "crash":
            raise RuntimeError
        if message.what == "refuse":
            raise PodiumError(Code.NOT_FOUND, "no", "look")
        if message.what == "first":
            self.actor_ref.tell(Do("second"))
        self.log.append((message.what, CALLER.get()))
        reply.set()


@virtual
async def test_a_prompt_actor_takes_one_message_at_a_time_in_its_own_context(root, log):
    handle = root.child("a", lambda: Prompt(log))
    await ask(handle, "start")
    CALLER.set("leaked")
    handle.tell(Do("first"))
    assert names(log) == ["start", "first"]
    await handle.ask(Do("third"), Deadline.after(1))
    assert log == [(name, None) for name in ("start", "first", "second", "third")]


@virtual
async def test_a_prompt_actors_crash_is_not_raised_in_its_asker(root, log):
    handle = root.child("a", lambda: Prompt(log))
    await ask(handle, "start")
    assert (await code_of(ask(handle, "refuse")), handle.restarts) == (Code.NOT_FOUND, 0)
    assert (await code_of(ask(handle, "crash")), handle.restarts) == (Code.LINK_LOST, 1)
    await ask(handle, "again")
    assert names(log) == ["start", "again"]


@virtual
async def test_each_alarm_rings_at_its_own_time_unless_cleared(root, log):  # noqa: ARG001
    alarms, began = Alarms(lambda name: log.append((name, round(now() - began, 3)))), now()
    for name, seconds in {"late": 9, "cleared": 1, "soon": 2, "also": 2}.items():
        alarms.set(name, began + seconds)
    alarms.clear("cleared")
    await asyncio.sleep(20)
    assert log == [("soon", 2), ("also", 2), ("late", 9)]
