import asyncio
import os
import subprocess
import sys
import threading

import msgspec
import psutil
import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.runtime import files, threads
from podium_actors.runtime.ledger import Entry, Identity, Ledger
from podium_actors.runtime.processes import Processes
from tests.harness import eventually

SLEEPER = [sys.executable, "-c", "import time; time.sleep(60)"]
WITH_A_GRANDCHILD = f"""
import subprocess, sys, time, pathlib
pathlib.Path(sys.argv[1]).write_text(str(subprocess.Popen({SLEEPER!r}).pid))
time.sleep(60)
"""


@pytest.fixture
async def processes(tmp_path):
    running = Processes(Ledger(tmp_path / "children"), dict(os.environ))
    yield running
    await running.end_all()
    assert not list(tmp_path.glob("children/*"))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_arguments_stay_text_and_output_is_decoded_whatever_its_bytes(processes):
    script = (
        "import sys; sys.stdout.buffer.write(sys.argv[1].encode() + b'\\r\\n\\x9d'"
        " + sys.stdin.buffer.read()); sys.exit(3)"
    )
    done = await processes.run([sys.executable, "-c", script, "设置; $(id)"], stdin=b"in")
    assert (done.status, done.stdout) == (3, "设置; $(id)\n\ufffdin")


@pytest.mark.parametrize("how", ["cancel", "time limit"])
async def test_the_whole_group_ends(processes, tmp_path, how):
    note = tmp_path / "pid"
    argv = [sys.executable, "-c", WITH_A_GRANDCHILD, note]
    run = asyncio.create_task(processes.run(argv, timeout=60 if how == "cancel" else 3))
    pid = int(await eventually(lambda: note.exists() and note.read_text()))
    if how == "cancel":
        run.cancel()
    with pytest.raises(asyncio.CancelledError if how == "cancel" else PodiumError):
        await run
    await eventually(lambda: gone(pid))


async def test_a_missing_program_is_named(processes, tmp_path):
    with pytest.raises(PodiumError, match="no-such") as caught:
        await processes.run([tmp_path / "no-such"])
    assert caught.value.code is Code.TOOLCHAIN_MISSING


def test_only_the_children_of_dead_owners_are_reaped(tmp_path):
    children = [subprocess.Popen(SLEEPER, start_new_session=True) for _ in range(3)]
    orphan, owned, stranger = (Identity.of(child.pid) for child in children)
    me = Identity.of(os.getpid())
    dead = Identity(me.pid, me.started - 1000)
    reused_pid = Identity(stranger.pid, stranger.started - 1000)
    for child, owner in ((orphan, dead), (owned, me), (reused_pid, dead)):
        entry = msgspec.json.encode(Entry("sleeper", child, owner))
        (tmp_path / f"{owner.pid}-{child.pid}.json").write_bytes(entry)
    (tmp_path / "torn.json").write_text('{"prog')
    try:
        assert [entry.child for entry in Ledger(tmp_path).reap()] == [orphan]
        children[0].wait(10)
        assert [child.poll() for child in children[1:]] == [None, None]
    finally:
        for child in children:
            child.kill()
            child.wait()


async def test_one_owner_cannot_fill_the_thread_pool():
    release = threading.Event()
    stuck = [
        asyncio.create_task(threads.offload(release.wait, owner="stuck"))
        for _ in range(threads.POOL_SIZE * 2)
    ]
    try:
        await asyncio.sleep(0)
        assert await asyncio.wait_for(threads.offload(lambda: "ran", owner="other"), 10) == "ran"
    finally:
        release.set()
        await asyncio.gather(*stuck)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    def fill_the_disk():
        with files.staged(path) as draft:
            draft.write_bytes(b"half")
            raise OSError(28, "No space left on device")

    path = tmp_path / "kept.png"
    path.write_bytes(b"old")
    with pytest.raises(PodiumError, match=r"kept\.png: No space left"):
        fill_the_disk()
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("kept.png", b"old")]
