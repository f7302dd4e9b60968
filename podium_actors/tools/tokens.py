"""What this server costs a model in input tokens, by rule of thumb."""

import json
from collections.abc import Sequence

from pydantic import Field

from podium_actors.models import Output
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Effect, Result, Toolset
from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Layer, LayerKind, Role, Screen
from podium_actors.ui.snapshot.json_form import element_list

CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
MAX_IMAGE_TOKENS = 2048
PROMPT_TOKENS = 12  # that go with each screenshot
_ROW_HEIGHT = 44
tools = Toolset("diagnostics")


class TokenQuestion(Arguments):
    steps: int = Field(8, ge=1, le=200)
    screenshot_width: int = Field(1179, ge=1)
    screenshot_height: int = Field(2556, ge=1)
    elements_per_step: int = Field(20, ge=1, le=500)
    tool_count: int | None = Field(None, ge=1, le=500)


class ScreenshotCost(Output):
    width: int
    height: int
    tokens: int


class StepCost(Output):
    elements: int
    tokens: int


class TokenBreakdown(Output):
    no_vision_steps: int
    vision_steps: int
    no_vision_text_tokens: int
    vision_text_tokens: int
    vision_image_tokens: int


class FlowCost(Output):
    no_vision_tokens: int
    vision_tokens: int
    savings_ratio: float
    percent_fewer_tokens: float
    breakdown: TokenBreakdown


class ListingCost(Output):
    tool_count: int
    estimated_overhead_tokens: int
    avg_per_tool_tokens: int


class TokenReport(Result):
    method: str = (
        f"estimate: {CHARACTERS_PER_TOKEN} characters or {PIXELS_PER_TOKEN} pixels a token, "
        f"{MAX_IMAGE_TOKENS} at most an image; a made-up screen in inspect_screen's JSON; "
        "this server's own tool listing"
    )
    steps: int
    screenshot: ScreenshotCost
    structured_step: StepCost
    flow: FlowCost
    tool_defs: ListingCost
    summary: str


@tools.tool(Effect.READS)
async def podium_token_report(args: TokenQuestion, ctx: Context) -> TokenReport:
    """Estimates the tokens of a flow read as elements or as screenshots, and of this tool list."""
    width, height = args.screenshot_width, args.screenshot_height
    image = min(-(-width * height // PIXELS_PER_TOKEN), MAX_IMAGE_TOKENS)
    elements, _ = element_list(_list_screen(args.elements_per_step), compact=True)
    step = _tokens(elements)
    flow = _flow(args.steps, step, image)
    listing = ctx.services.listing()
    count = args.tool_count or len(listing)
    per_tool = _tokens(listing) / len(listing)
    overhead = round(per_tool * count)
    verdict = "fewer" if flow.savings_ratio >= 1 else "more"
    return TokenReport(
        steps=args.steps,
        screenshot=ScreenshotCost(width=width, height=height, tokens=image),
        structured_step=StepCost(elements=args.elements_per_step, tokens=step),
        flow=flow,
        tool_defs=ListingCost(
            tool_count=count,
            estimated_overhead_tokens=overhead,
            avg_per_tool_tokens=round(per_tool),
        ),
        summary=f"{args.steps} steps take about {flow.no_vision_tokens} tokens as elements, "
        f"{abs(flow.percent_fewer_tokens):g}% {verdict} than {flow.vision_tokens} as screenshots. "
        f"{count} tools add about {overhead} to each request.",
    )


def _tokens(payload: Sequence[object]) -> int:
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def _flow(steps: int, step_tokens: int, image_tokens: int) -> FlowCost:
    as_elements, as_images = steps * step_tokens, steps * (image_tokens + PROMPT_TOKENS)
    return FlowCost(
        no_vision_tokens=as_elements,
        vision_tokens=as_images,
        savings_ratio=round(as_images / as_elements, 2),
        percent_fewer_tokens=round(100 * (1 - as_elements / as_images), 1),
        breakdown=TokenBreakdown(
            no_vision_steps=steps,
            vision_steps=steps,
            no_vision_text_tokens=as_elements,
            vision_text_tokens=steps * PROMPT_TOKENS,
            vision_image_tokens=steps * image_tokens,
        ),
    )


def _list_screen(rows: int) -> Screen:
    bounds = Rect(0, 0, 393, rows * _ROW_HEIGHT)
    elements = [
        Element(
            index=n,
            end=n + 1,
            type="Button",
            role=Role.BUTTON,
            rect=bounds._replace(top=n * _ROW_HEIGHT, bottom=(n + 1) * _ROW_HEIGHT),
            label=f"Open item {n + 1}",
        )
        for n in range(rows)
    ]
    return Screen(elements=elements, layers=[Layer(LayerKind.APP, bounds)], bounds=bounds)
