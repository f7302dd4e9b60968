import asyncio
from datetime import UTC, datetime

from podium_actors.errors import Code, PodiumError
from podium_actors.tools import tasks as store
from podium_actors.tools.calls import CallInfo
from podium_actors.tools.tasks import Task
from tests.harness import eventually
from tests.limits.table import limit


def start(server, tool, answer):
    task = Task(CallInfo.begin(tool, None))
    server.services.tasks.start(task, answer)
    return task


async def done():
    return {"status": "ok"}


async def test_an_unknown_task_is_an_answer_not_an_error(server):
    assert (await server.ok("task_status", taskId="task-0"))["notFound"]
    error = await server.error("server_cleanup", action="cancel", taskId="task-0")
    assert "unknown" in error["message"]


@limit(
    "Flows and runs",
    "Finished background tasks of one tool",
    store.KEPT_PER_KIND,
    usual=20,
    past="The oldest go",
)
async def test_fifty_finished_tasks_of_a_kind_are_kept_and_all_that_run(server):
    running, other = start(server, "a", asyncio.Event().wait), start(server, "b", done)
    finished = [start(server, "a", done) for _ in range(60)]
    await finished[-1].over.wait()
    assert (await server.ok("task_status", kind="a", state="done"))["total"] == 50
    assert (await server.ok("task_status", taskId=running.id))["state"] == "running"
    assert (await server.ok("task_status", taskId=other.id))["result"] == {"status": "ok"}
    other.ended -= store.LIFE_S + 1
    assert (await server.ok("task_status", taskId=other.id))["notFound"]


@limit(
    "Flows and runs",
    "Progress lines kept of a background task",
    store.KEPT_LINES,
    usual=100,
    past="The oldest go, and are counted",
)
async def test_a_failed_task_has_its_error_and_the_last_of_its_news(server):
    async def fail():
        raise PodiumError(Code.TIMEOUT, "Too slow.", "Wait.")

    task = start(server, "a", fail)
    for number in range(600):
        task.note(f"line {number}")
    report = await server.ok("task_status", taskId=task.id, waitMs=5000, maxLines=500)
    assert (report["state"], report["error"]["code"], report["lineCount"]) == (
        "failed",
        "TIMEOUT",
        600,
    )
    assert report["lines"] == [f"line {number}" for number in range(100, 600)]


async def test_the_list_is_narrowed_by_states_and_by_a_time(server):
    old, new = start(server, "a", done), start(server, "a", asyncio.Event().wait)
    await old.over.wait()
    old.started_at = datetime(2026, 1, 1, 12, tzinfo=UTC)

    async def listed(**query):
        return [row["taskId"] for row in (await server.ok("task_status", **query))["tasks"]]

    assert await listed(state=["running", "done"]) == [new.id, old.id]
    assert await listed(state=["failed", "done"]) == [old.id]
    assert await listed(since="2026-01-01T13:00:00+01:00") == [new.id, old.id]
    assert await listed(since="2026-01-01T12:00:01Z") == [new.id]
    assert "a time such as" in (await server.error("task_status", since="noon"))["message"]


async def test_a_flow_that_fails_in_the_background_keeps_its_steps_and_trace(android, server):
    task = await android.ok("run_flow", yaml="- tapOn: Count\n- assertTrue: false", background=True)
    report = await server.ok("task_status", taskId=task["taskId"], waitMs=30_000)
    assert (report["state"], report["error"]["code"]) == ("failed", "ASSERTION_FAILED")
    assert [step["passed"] for step in report["result"]["steps"]] == [True, False]
    assert report["result"]["trace"].endswith("trace.json")


async def test_a_cancelled_task_tells_the_reason(android, server):
    steps = [{"action": "waitMs", "ms": 30_000}]
    task = (await android.ok("run_steps", steps=steps, background=True))["taskId"]
    await eventually(lambda: server.services.tasks.get(task).lines)
    await server.ok("server_cleanup", action="cancel", taskId=task, reason="wrong build")
    report = await server.ok("task_status", taskId=task, waitMs=30_000)
    assert report["state"] == "cancelled"
    assert "was cancelled (wrong build)" in report["error"]["message"]
