from tests.automation.runs.conftest import COUNT
from tests.harness import APP, eventually


async def test_logs_are_read_with_the_callers_project_or_with_none(agent, lab):
    udid, phone = lab.phone("lab1", 1)

    async def lines(**query):
        return (await agent.ok("device_logs", udid=udid, **query))["lines"]

    begun = await agent.ok("device_logs", udid=udid, action="start", bundleId=APP)
    await agent.ok("run_steps", udid=udid, steps=[COUNT], logs=True)
    phone.log("fetched the basket")
    await eventually(lambda: lines(pattern="basket", cursor=begun["cursor"]), 30)
    assert await lines(network=True) == []
    await agent.ok("project", action="init", project=".")
    await agent.ok("project", action="set", key="logs.network_pattern", value="fetched")
    assert len(await lines(network=True, action="stop")) == 1


async def test_one_callers_limits_are_not_the_next_ones(agent, serve, lab):
    strict = await serve(PODIUM_NATS_URL=lab.url, PODIUM_DISABLE_WEBVIEW_EVAL="1")
    call = {"udid": lab.phone("lab1")[0], "expression": "1", "timeoutMs": 1000}
    for server in (agent, strict, agent, strict):
        await server.ok("screen_size", udid=call["udid"])  # so that the second is not spent on NATS
        said = str(await server.error("webview_eval", **call))
        assert ("PODIUM_DISABLE_WEBVIEW_EVAL" in said) == (server is strict)
