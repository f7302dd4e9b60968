import json
import math

from podium_actors.tools.catalogue import listing


async def test_the_report_adds_up_and_prices_the_real_listing(server):
    report = await server.ok("podium_token_report")
    listed = listing(server.services.host.settings)
    characters = len(json.dumps(listed, ensure_ascii=False, separators=(",", ":")))
    assert report["toolDefs"]["toolCount"] == len(listed)
    assert report["toolDefs"]["estimatedOverheadTokens"] == math.ceil(characters / 4)
    flow = report["flow"]
    assert (report["screenshot"]["tokens"], flow["visionTokens"]) == (2048, 8 * (2048 + 12))
    assert flow["noVisionTokens"] == 8 * report["structuredStep"]["tokens"]
    assert flow["savingsRatio"] == round(flow["visionTokens"] / flow["noVisionTokens"], 2)
    assert "fewer" in report["summary"]


async def test_the_report_says_when_screenshots_are_cheaper(server):
    report = await server.ok(
        "podium_token_report",
        screenshotWidth=100,
        screenshotHeight=100,
        elementsPerStep=500,
        toolCount=1,
    )
    assert report["screenshot"]["tokens"] == 14
    assert report["flow"]["percentFewerTokens"] < 0
    assert "% more than" in report["summary"]
    costs = report["toolDefs"]
    assert costs["estimatedOverheadTokens"] == costs["avgPerToolTokens"]
