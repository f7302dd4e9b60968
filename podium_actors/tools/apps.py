"""Installing, starting and stopping apps, and opening links."""

from typing import Any

from podium_actors.automation import app_control
from podium_actors.automation.conditions.forms import BundleId, Starting
from podium_actors.automation.conditions.setting import foreground
from podium_actors.automation.reports import Acted
from podium_actors.automation.setup_steps import MAX_OUTPUT, Installation, Installing, install
from podium_actors.automation.steps import Url, Watched
from podium_actors.automation.trail import trail_of
from podium_actors.devices.device import Operator
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Result, Toolset

tools = Toolset("apps")


class OnApp(OnDevice):
    bundle_id: BundleId


class Managed(Done):
    udid: str
    stdout: str


class AppDone(Managed):
    bundle_id: str


class Install(Installing, OnDevice):
    pass


class Installed(Installation, Managed):
    path: str


@tools.tool(Effect.ACTS)
async def app_install(args: Install, ctx: Context) -> Installed:
    """Installs or replaces an app from a file on this machine. Its data is kept."""
    async with ctx.operate(args.udid) as operator:
        done = await install(operator, args, ctx.host)
    return Installed(udid=args.udid, path=args.path, **vars(done))


class Launch(Starting, Watched, OnApp):
    pass


class Launched(Acted, AppDone):
    pass


@tools.tool(Effect.SETS)
async def app_launch(args: Launch, ctx: Context) -> Launched:
    """Starts an app, or brings it to the front if it runs. Any launch option restarts it."""

    async def act(operator: Operator) -> Launched:
        work = app_control.launch(operator, args.bundle_id, ctx.host, args.options)
        afresh = args.options is not None
        said = await trail_of(operator).launching(args.bundle_id, work, afresh=afresh)
        return Launched(udid=args.udid, bundle_id=args.bundle_id, stdout=said[:MAX_OUTPUT])

    return await ctx.act(args.udid, args, act)


@tools.tool(Effect.ACTS)
async def app_terminate(args: OnApp, ctx: Context) -> AppDone:
    """Stops an app."""
    async with ctx.operate(args.udid) as operator:
        served = await app_control.terminate(operator, args.bundle_id)
    return AppDone(udid=args.udid, bundle_id=args.bundle_id, stdout=served.value[:MAX_OUTPUT])


@tools.tool(Effect.ACTS)
async def app_uninstall(args: OnApp, ctx: Context) -> AppDone:
    """Removes an app with its data."""
    async with ctx.operate(args.udid) as operator:
        served = await operator.write(operator.driver.apps, lambda b: b.uninstall(args.bundle_id))
    return AppDone(udid=args.udid, bundle_id=args.bundle_id, stdout=served.value[:MAX_OUTPUT])


class ListApps(OnDevice):
    include_system: bool = True
    cursor: str | None = None


class AppList(Result):
    count: int
    total: int
    apps: list[dict[str, Any]]
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.READS)
async def app_list(args: ListApps, ctx: Context) -> AppList:
    """Lists the installed apps, the user's first."""
    subject = f"apps of {args.udid}"
    if args.cursor:
        page = ctx.services.pages.follow(subject, args.cursor)
    else:
        observer = await ctx.observe(args.udid)
        apps = (await observer.read(observer.driver.apps, lambda b: b.list_apps(), "apps")).value
        apps = [app for app in apps if args.include_system or app.type == "User"]
        entries = [{"bundleId": a.bundle_id, "name": a.name, "type": a.type} for a in apps]
        page = ctx.services.pages.first(subject, sorted(entries, key=lambda e: e["type"] != "User"))
    return AppList(
        count=len(page.items),
        total=page.total,
        apps=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
    )


class OnAnyApp(OnDevice):
    bundle_id: BundleId | None = None


class StateOfApp(Result):
    udid: str
    bundle_id: str
    installed: bool
    running: bool
    foreground: bool | None = None


@tools.tool(Effect.READS)
async def app_state(args: OnAnyApp, ctx: Context) -> StateOfApp:
    """Whether an app is installed, and whether it runs. With no bundleId: the app in front."""
    observer = await ctx.observe(args.udid)
    if (bundle_id := args.bundle_id) is None:
        app = await foreground(observer)
        return StateOfApp(
            udid=args.udid, bundle_id=app, installed=True, running=True, foreground=True
        )
    state = (await observer.read(observer.driver.apps, lambda b: b.app_state(bundle_id))).value
    return StateOfApp(
        udid=args.udid, bundle_id=bundle_id, installed=state.installed, running=state.running
    )


class OpenUrl(Watched, OnDevice):
    url: Url


class Opened(Acted, Managed):
    url: str


@tools.tool(Effect.ACTS)
async def open_url(args: OpenUrl, ctx: Context) -> Opened:
    """Opens a URL or deep link. Pass it as it is, with no escaping."""

    async def act(operator: Operator) -> Opened:
        served = await app_control.open_url(operator, args.url)
        return Opened(udid=args.udid, url=args.url, stdout=served.value[:MAX_OUTPUT])

    return await ctx.act(args.udid, args, act)
