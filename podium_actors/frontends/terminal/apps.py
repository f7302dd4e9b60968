"""The verbs for apps and for a device's conditions."""

from argparse import Namespace

from podium_actors.errors import invalid
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.calling import typed
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import say_table
from podium_actors.frontends.terminal.verb import TIMEOUT, arg, flag, need, verb

_APP = arg("--app", metavar="ID", help="default: the project's, else the one in front")


@verb(
    arg("action", choices=("install", "launch", "terminate", "state", "list", "uninstall")),
    arg(
        "app", nargs="?", metavar="APP", help="its id (default: the project's), or what to install"
    ),
    flag("--launch", "with install: then launch it"),
    flag("--restart", "with launch: stop it first"),
    flag("--system", "with list: the system's apps too"),
    TIMEOUT,
)
def app(args: Namespace, session: Session) -> None:
    if args.action == "list":
        listed = session.whole("app_list", "apps", includeSystem=args.system)
        rows = [(one["bundleId"], one.get("name"), one.get("type")) for one in listed["apps"]]
        session.show(listed, lambda _: say_table(("ID", "NAME", "TYPE"), rows))
        return
    if args.action == "install":
        wish = {"path": need(args.app, "a file", "app install"), "launch": args.launch}
    elif args.action == "uninstall":  # too much to lose by a default
        wish = {"bundleId": need(args.app, "the app's id", "app uninstall")}
    else:
        wish = {"bundleId": args.app, "restart": args.restart or None}
    result = session.call(f"app_{args.action}", **wish, timeoutMs=args.timeout)
    session.show(result, results.facts if args.action in ("install", "state") else results.done)


@verb(
    arg("conditions", nargs="*", metavar="NAME[=VALUE]", help="sets it, or with no value reads it"),
    flag("--restore", "put back everything that was set"),
    _APP,
)
def settings(args: Namespace, session: Session) -> None:
    """As in `settings appearance=dark fontScale=1.5`. `tools device_set` lists the names."""
    wish = typed("device_set", [word for word in args.conditions if "=" in word])
    read = [word for word in args.conditions if "=" not in word]
    asked = {"read": read or None, "restore": args.restore or None, "bundleId": args.app}
    session.show(session.call("device_set", **{**asked, **wish}), results.facts)


@verb(
    arg("action", choices=("grant", "revoke", "reset", "accept", "dismiss")),
    arg("names", nargs="*", metavar="NAME", help="such as camera or location"),
    _APP,
)
def permission(args: Namespace, session: Session) -> None:
    """accept and dismiss answer the alert that asks for one."""  # noqa: D403 - they are words to type
    answers = args.action in ("accept", "dismiss")
    if answers == bool(args.names):
        raise invalid(
            f"permission {args.action} {'takes no' if answers else 'needs a'} name.",
            "See `podium-actors permission -h`.",
        )
    if answers:
        result = session.call("handle_alert", action=args.action)
    else:
        wish = dict.fromkeys(args.names, args.action)
        result = session.call("device_set", permissions=wish, bundleId=args.app)
    session.show(result, results.facts)
