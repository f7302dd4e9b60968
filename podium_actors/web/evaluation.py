"""Running a caller's script in a page."""

from pathlib import Path
from typing import Any

import msgspec

from podium_actors.bridges.cdp import decode_message, script_threw
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.web.page import Page
from podium_actors.web.script import Script

MAX_VALUE = 8 * 2**20  # characters of JSON
_EVALUATION = Script(Path(__file__).with_suffix(".js"))


class Evaluated(msgspec.Struct, frozen=True):
    url: str
    value: Any


class _Answer(msgspec.Struct):
    url: str
    json: str = "null"
    thrown: str | None = None
    unfit: str | None = None
    skipped: str | None = None


async def run_script(page: Page, source: str, *, only_if_shown: bool = False) -> Evaluated:
    text = await _EVALUATION.call(page, "run", source, only_if_shown, MAX_VALUE)
    try:
        answer = msgspec.convert(decode_message(str(text).encode()), _Answer)
    except msgspec.ValidationError:
        raise _unfit("the page has replaced JSON.stringify") from None
    if answer.skipped == "hidden":
        raise UndeliveredError(Code.NOT_ACTIONABLE, "The page is hidden.", "Bring it into view.")
    if answer.skipped:  # its policy forbids `eval`, and the route is bound by that
        return Evaluated(answer.url, await page.evaluate(source))
    if answer.thrown is not None:
        raise script_threw(answer.thrown)
    if answer.unfit is not None:
        raise _unfit(excerpt(answer.unfit, 120))
    wrapped = decode_message(b'{"value":%s}' % answer.json.encode())
    if "value" not in wrapped:
        raise _unfit("it is nested too deeply")
    return Evaluated(answer.url, wrapped["value"])


def _unfit(why: str) -> PodiumError:
    return PodiumError(
        Code.COMMAND_FAILED,
        f"The script ran, but its value cannot be returned: {why}.",
        f"Return plain data of at most {MAX_VALUE >> 20} MiB, without cycles.",
    )
