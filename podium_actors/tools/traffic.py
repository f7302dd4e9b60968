"""What the network tools share: redaction, JSON or HAR, pages, and `saveTo`."""

import re
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import msgspec

from podium_actors.automation.steps import Artifact
from podium_actors.formats.abridge import abridged
from podium_actors.formats.redaction import redact
from podium_actors.formats.traffic.exchange import Exchange, network_entry
from podium_actors.formats.traffic.har import har_entry, har_of_entries
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Result
from podium_actors.tools.exports import check_replaceable, save_export
from podium_actors.tools.paging import Page

_MAX_ENTRY = 8_000  # in a result; a saved file has it whole
_EXPORT = re.compile(rb'\[\]\s*$|\[\s*\{\s*"requestId"|\{\s*"log":[^\[]*"name": "podium')


class TrafficArguments(Arguments):
    format: Literal["json", "har"] = "json"
    save_to: Artifact | None = None
    redact: bool = True
    cursor: str | None = None


class TrafficReport(Result):
    count: int
    total: int
    redacted: bool
    saved_to: str | None = None
    dropped: int | None = None
    format: str | None = None
    requests: list[dict[str, Any]] | None = None
    har: dict[str, Any] | None = None  # each page is an archive by itself
    next_cursor: str | None = None
    next: list[str] | None = None


R = TypeVar("R", bound=TrafficReport)


async def check_save_to(args: TrafficArguments) -> None:
    """Before a capture, so that a wrong path does not waste it."""
    if args.save_to:
        path = user_path(args.save_to)
        await offload(lambda: check_replaceable(path, _EXPORT), owner="traffic")


async def report_traffic(
    model: type[R],
    exchanges: Sequence[Exchange],
    args: TrafficArguments,
    ctx: Context,
    **about: object,
) -> R:
    """The first page. `about` holds the model's other fields, as JSON, for every page."""
    as_har = args.format == "har"
    path = user_path(args.save_to) if args.save_to else None

    def render() -> list[dict[str, Any]]:
        ordered = sorted(exchanges, key=lambda exchange: exchange.started_ms)
        shown = map(redact, ordered) if args.redact else ordered
        entries = list(map(har_entry if as_har else network_entry, shown))
        if path:
            text = msgspec.json.encode(har_of_entries(entries) if as_har else entries)
            save_export(path, msgspec.json.format(text, indent=1) + b"\n", _EXPORT)
        return [_fitted(entry) if as_har else abridged(entry, _MAX_ENTRY) for entry in entries]

    entries = await offload(render, owner="traffic")
    about |= {
        "redacted": args.redact,
        "saved_to": path and str(path),
        "format": "har" if as_har else None,
    }
    page = ctx.services.pages.first(model.__name__, entries, at_least=1, beside=None, **about)
    return _report(model, page)


def later_traffic(model: type[R], cursor: str, ctx: Context) -> R:
    return _report(model, ctx.services.pages.follow(model.__name__, cursor))


def _report(model: type[R], page: Page) -> R:
    as_har = page.about["format"] == "har"
    return model(
        count=len(page.items),
        total=page.total,
        requests=None if as_har else list(page.items),
        har=har_of_entries(page.items) if as_har else None,
        next_cursor=page.next_cursor,
        next=page.hints,
        **page.about,
    )


def _fitted(entry: dict[str, Any]) -> dict[str, Any]:
    """Cuts only where the archive stays valid: inside texts, and off the ends of lists."""

    def cut(value: Any, chars: int) -> Any:  # noqa: ANN401 - any JSON
        if isinstance(value, dict):
            return {key: cut(item, chars) for key, item in value.items()}
        if isinstance(value, list):
            return [cut(item, chars) for item in value[: chars // 12]]
        return value[:chars] if isinstance(value, str) else value

    fitted, chars = entry, 4096
    while len(msgspec.json.encode(fitted)) > _MAX_ENTRY and chars >= 32:
        fitted = {**cut(entry, chars), "comment": "cut to fit: saveTo keeps it whole"}
        chars //= 2
    return fitted
