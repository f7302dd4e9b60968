"""validate_flow's checks of logs and requests, against real Metro."""

import asyncio
import json

import pytest

from podium_actors.automation.inside import metro_checks
from podium_actors.bridges import metro_link
from tests.harness import APP, eventually
from tests.react_native.rig import NO_NETWORK

FLOW = f"appId: {APP}\n---\n- tapOn: Count\n"


@pytest.fixture
def validate(android, metro, monkeypatch):
    monkeypatch.setattr(metro_checks, "SAMPLE_S", 0.05)

    async def verdict(**arguments):
        given = {"metroPort": metro.port, "checkCrashes": False, **arguments}
        payload, is_error = await android.call("validate_flow", **given)
        assert not is_error, payload
        assert "S3CR3T" not in json.dumps(payload)
        return payload["ok"], {check["name"]: check for check in payload["autoChecks"]}

    return verdict


async def test_an_error_or_a_failed_request_fails_even_under_a_flood(validate, launch, backend):
    app = await launch()
    await app.js("console.warn('only a warning')")
    ok, checks = await validate()
    assert (ok, set(checks)) == (True, {"errorLogs", "failedRequests"})
    await app.js(f"fetch('{backend}/200').then(() => fetch('{backend}/503?token=S3CR3T'))")
    ok, checks = await validate()
    assert (ok, checks["errorLogs"]["ok"]) == (False, True)
    assert "1 failed requests among 2" in checks["failedRequests"]["detail"]
    assert (await validate(checkNetwork=False))[0]
    await app.js("console.error('broken, password=S3CR3T'); logLines(0, 6000)")
    ok, checks = await validate(checkNetwork=False)
    assert not ok
    assert "broken" in checks["errorLogs"]["detail"]


async def test_a_flow_answers_for_its_own_time_only(validate, launch, android):
    app = await launch()
    await app.js("console.error('earlier')")
    assert (await validate(flow=FLOW))[0]
    waiting = f"{FLOW}- extendedWaitUntil: {{notVisible: Count, timeout: 20000}}\n"
    call = asyncio.create_task(validate(flow=waiting))
    await eventually(lambda: android.hits == ["count", "count"])
    await app.js("console.error('meanwhile')")
    android.device.show("login")
    ok, checks = await call
    assert (ok, checks["errorLogs"]["detail"]) == (False, "1 error logs: meanwhile")


async def test_only_absence_is_skipped(validate, launch, closed_port):
    ok, checks = await validate(metroPort=closed_port)
    assert (ok, checks["metro"]["skipped"]) == (True, True)
    await (await launch(name="iPhone 16")).js("console.error('on another device')")
    assert (await validate())[1]["metro"]["skipped"]
    await launch(network=NO_NETWORK)
    ok, checks = await validate()
    assert (ok, checks["failedRequests"]["skipped"]) == (True, True)
    assert "skipped" not in checks["errorLogs"]


async def test_a_failed_read_is_never_clean(validate, launch, monkeypatch):
    app = await launch(network={"code": -32603, "message": "There are several hosts"})
    ok, checks = await validate()
    assert not ok
    assert "several hosts" in checks["failedRequests"]["detail"]
    await app.js("deaf = true")
    monkeypatch.setattr(metro_link, "ANSWER_LIMIT_S", 0.2)
    ok, checks = await validate(checkNetwork=False)
    assert (ok, list(checks)) == (False, ["metro"])
