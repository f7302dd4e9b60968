"""Recording a journey with its traffic, and asserting on that. The work loads on first use."""

from podium_actors.runtime.threads import preload
from podium_actors.tools.capture.forms import Asserted, Assertions, Capture, Captured
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, Toolset

tools = Toolset("network")


@tools.tool(Effect.ACTS)
async def capture_session(args: Capture, ctx: Context) -> Captured:
    """Records a device's actions (ours or by hand) and traffic. stop compiles a Maestro flow and
    stubs, which run_flow replays. mockingConfig: {mode: include|exclude, routes, proxyBaseUrl}.
    """  # noqa: D205 - it is the listing
    await preload("podium_actors.tools.capture.capturing")
    from podium_actors.tools.capture import capturing  # noqa: PLC0415 - start-up is timed

    return await capturing.capture_session(args, ctx)


@tools.tool(Effect.READS)
async def network_assert(args: Assertions, ctx: Context) -> Asserted:
    """Checks a session's traffic.

    Each has type: on_screen(expectedCalls), absent(forbiddenCalls), sequence(expectedOrder),
    error_handling(expectedErrors), parallelism(matcher,maxWindowMs,minExpectedCount),
    performance(matcher,maxIndividualMs), deduplication, sdui(url,expectedFields),
    payload(url,responseAssertions:[{path,equals}]).
    Window: afterAction{kind:index|elementText,value},withinMs.
    Matcher: pathContains,method,statusCode,bodyContains,operationMatches.
    """
    await preload("podium_actors.tools.capture.capturing")
    from podium_actors.tools.capture import capturing  # noqa: PLC0415 - start-up is timed

    return await capturing.network_assert(args, ctx)
