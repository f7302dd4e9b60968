"""Changing what a device's requests are answered with."""

from typing import Annotated, Any, Literal, Self

from pydantic import WithJsonSchema, model_validator

from podium_actors.automation.network.forms import Mock
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Done, Effect, Toolset
from podium_actors.ui.text import quoted

tools = Toolset("network")


class MockWish(Arguments):
    action: Literal["set", "list", "clear"] = "set"
    udid: str | None = None
    session_id: str | None = None
    mock: Annotated[Mock, WithJsonSchema({"type": "object"})] | None = None
    mock_id: str | None = None
    all_standalone: bool = False
    cursor: str | None = None

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        named = self.udid or self.session_id
        if (self.action == "set") != bool(self.mock) and not self.cursor:
            raise ValueError("set needs mock, and only set takes it")
        if self.mock and not named:
            raise ValueError("set needs udid or sessionId")
        if self.action == "clear" and not (named or self.mock_id or self.all_standalone):
            raise ValueError("clear needs mockId, sessionId, udid or allStandalone")
        return self


class Mocks(Done):
    mock_id: str | None = None
    scope: str | None = None
    removed: int | None = None
    remaining: int | None = None
    mocks: list[dict[str, Any]] | None = None
    total: int | None = None
    warnings: list[str] | None = None
    next_cursor: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.ACTS)
async def network_mock(args: MockWish, ctx: Context) -> Mocks:
    """Mocks a device's HTTP(S) through mitmdump, for a capture session or (udid) until cleared.

    mock: {id?, matcher:{pathContains, urlPathEquals, method, requestBodyContains,
    graphqlQueryName}, delayMs?, times?, and one of staticResponse:{status, jsonBody|body, headers},
    responseTransform:{jsonPatch:[{op,path,value}]}, failure:"reset"|"timeout"}. The newest match
    wins. list shows hits. As steps: {action:"mock", mock}, {action:"clearMocks"}.
    """
    network, pages = ctx.services.network, ctx.services.pages
    if args.mock and not args.cursor:
        return await _set(args, args.mock, ctx)
    chosen = [
        armed
        for armed in network.mocks(args.udid, args.session_id)
        if args.mock_id in (None, armed.id)
        and (armed.scope == "standalone" or not args.all_standalone)
    ]
    if args.action == "clear" and not args.cursor:
        if args.mock_id and not chosen:
            message = f"No mock has the id {quoted(args.mock_id)}."
            raise PodiumError(Code.NOT_FOUND, message, "See action list.")
        problems = await network.clear(chosen)
        return Mocks(removed=len(chosen), remaining=len(network.mocks()), warnings=problems or None)
    rows = [armed.listed() for armed in chosen]
    page = pages.follow("mocks", args.cursor) if args.cursor else pages.first("mocks", rows)
    refusals = [w for p in network.proxies(args.udid) for w in network.distrust(p, p.distrusting)]
    return Mocks(
        mocks=list(page.items),
        total=page.total,
        warnings=refusals[:2] or None,
        next_cursor=page.next_cursor,
        next=page.hints,
    )


async def _set(args: MockWish, mock: Mock, ctx: Context) -> Mocks:
    network = ctx.services.network
    udid = network.device_of(args.session_id) if args.session_id else args.udid or ""
    if args.session_id and args.udid and ctx.services.directory.bare(args.udid) != udid:
        raise invalid(f"That session records {udid}.", "Leave out udid.")
    async with ctx.operate(udid) as operator:
        if args.session_id:
            network.device_of(args.session_id)  # it may have ended during the wait
        is_new = not network.proxies(operator.device.id)
        name = await network.add_mock(operator, mock, args.session_id)
        notes = [note for proxy in network.proxies(operator.device.id) for note in proxy.notes]
    scope = "session" if args.session_id else "standalone"
    return Mocks(mock_id=name, scope=scope, next=notes if is_new else None)
