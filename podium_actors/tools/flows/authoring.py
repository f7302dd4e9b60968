"""Writing Maestro flows."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationInfo, WithJsonSchema, field_validator

from podium_actors.automation.app_steps import BundleId
from podium_actors.automation.steps import Artifact
from podium_actors.automation.vocabulary import AnyStep
from podium_actors.formats.project_config import Config
from podium_actors.formats.short_steps import in_long_form, is_on_the_app, is_short
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Effect, Result, Toolset
from podium_actors.tools.exports import save_export

_SHEET = Path(__file__).parents[2] / "automation" / "flow" / "maestro" / "cheat_sheet.yaml"
MAX_EXPORTED = 2_000
_A_FLOW = re.compile(rb"appId: ")
_INLINE_BYTES = 6_500
_SHOWN_WARNINGS = 20
tools = Toolset("flows")


class Export(Arguments):
    bundle_id: BundleId
    steps: list[Annotated[AnyStep, WithJsonSchema({"type": "object"})]] = Field(
        min_length=1, max_length=MAX_EXPORTED
    )
    save_to: Artifact | None = None

    @field_validator("steps", mode="before")
    @classmethod
    def _in_either_form(cls, steps: object, info: ValidationInfo) -> object:
        if not isinstance(steps, list):
            return steps
        written = [in_long_form(step, Config()) if is_short(step) else step for step in steps]
        app = {"bundleId": info.data.get("bundle_id")}
        return [app | s if isinstance(s, dict) and is_on_the_app(s) else s for s in written]


class Exported(Result):
    yaml: str
    warnings: list[str]
    lossy_steps: int
    saved_to: str | None


@tools.tool(Effect.ACTS)
async def export_flow(args: Export, ctx: Context) -> Exported:
    """Writes the steps of run_steps as a Maestro flow."""
    await preload("podium_actors.automation.flow.maestro.export")
    from podium_actors.automation.flow.maestro.export import export  # noqa: PLC0415 - loaded

    flow = await offload(lambda: export(args.bundle_id, args.steps), owner="flows")
    text, data = flow.yaml, flow.yaml.encode()
    path = user_path(args.save_to) if args.save_to else None
    if len(data) > _INLINE_BYTES:
        path = path or ctx.host.artifacts.new_path("flow", ".yaml")
        # Not its beginning, which would pass for a whole flow.
        text = "# Too long to show: read the file at savedTo.\n"
    if path:
        await offload(partial(save_export, path, data, _A_FLOW), owner="flows")
    return Exported(
        yaml=text,
        warnings=flow.warnings[:_SHOWN_WARNINGS],
        lossy_steps=flow.lossy_steps,
        saved_to=path and str(path),
    )


class Sheet(Result):
    yaml: str

    def plain_text(self) -> str:
        return self.yaml


@tools.tool(Effect.READS)
async def cheat_sheet(_: Arguments, _ctx: Context) -> Sheet:
    """Every command of a Maestro flow, by example."""
    return Sheet(yaml=await offload(lambda: _SHEET.read_text("utf-8")))
