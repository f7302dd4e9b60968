"""The verbs that read the screen and the log."""

import time
from argparse import Namespace

from podium_actors.errors import Code, PodiumError
from podium_actors.frontends.outcomes import EXIT_UNSATISFIED, CallFailedError, Payload
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.advice import in_our_words
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import one_line, say, say_table, warn
from podium_actors.frontends.terminal.verb import arg, flag, verb

_FOLLOW_GAP_S = 0.2
_WARNINGS_SHOWN = 10


@verb(
    arg("--grep", metavar="TEXT", help="only the lines that hold this"),
    flag("--brief", "without rectangles, ids and warnings about the layout"),
)
def snapshot(args: Namespace, session: Session) -> None:
    """A line is `[ref] kind states: label`. A ref lasts while its element stays in view."""
    wish = {"format": "text", "filter": args.grep, "frames": not args.brief}
    lines: list[str] = []
    for page in session.pages("inspect_screen", **wish):
        # Each page starts with the header, and all but the last end with a note of the next.
        lines += page["text"].split("\n")[bool(lines) : -1 if "nextCursor" in page else None]
    result = {"status": "ok", "text": "\n".join(lines)}
    if not (args.brief or args.grep):
        result |= _lint(session)
    session.show(result, _snapshot)


def _lint(session: Session) -> Payload:
    try:
        audited = session.call("screen_audit", limit=_WARNINGS_SHOWN)
    except CallFailedError as error:  # the snapshot is still worth having
        return {"warning": f"The layout was not checked. {error.message}"}
    return {"findings": audited["findings"], "totalFindings": audited["total"]}


def _snapshot(result: Payload) -> None:
    say(result["text"])
    findings = result.get("findings", ())
    for finding in findings:
        say("! " + one_line(" ".join(map(str, _finding(finding)))), "yellow")
    if more := result.get("totalFindings", 0) - len(findings):
        say(f"! and {more} more: see `podium-actors audit`", "yellow")
    results.warnings_of(result)


def _finding(finding: Payload) -> tuple[object, ...]:
    rest = (f"{key} {finding[key]}" for key in ("with", "count") if key in finding)
    detail = ", ".join(filter(None, (finding.get("label"), finding.get("detail"), *rest)))
    return finding["code"], finding.get("target", ""), detail


@verb(arg("target", metavar="TARGET", help="a selector"))
def find(args: Namespace, session: Session) -> None:
    session.show(session.call("view:find", target=args.target), _elements)


@verb()
def controls(_: Namespace, session: Session) -> None:
    session.show(session.call("view:controls"), _elements)


def _elements(result: Payload) -> None:
    keys = ("ref", "kind", "id", "label", "value")
    say_table(
        ("REF", "KIND", "ID", "LABEL", "VALUE", "FRAME", "STATE"),
        (
            (*map(one.get, keys), _frame(one), "" if one["enabled"] else "disabled")
            for one in result["elements"]
        ),
    )


def _frame(element: Payload) -> str:
    return "{x},{y} {width}x{height}".format_map(element["frame"])


@verb()
def tree(_: Namespace, session: Session) -> None:
    session.show(session.call("view:tree"), lambda r: say("\n".join(map(_node, r["elements"]))))


def _node(element: Payload) -> str:
    forms = {"kind": "{}", "ref": "[{}]", "id": "id={}", "label": '"{}"', "value": 'value="{}"'}
    parts = [form.format(one_line(element[key])) for key, form in forms.items() if element[key]]
    return "  " * int(element["depth"]) + " ".join([*parts, _frame(element)])


@verb(arg("file", nargs="?", metavar="FILE", help=".png or .jpg; default: in the state folder"))
def screenshot(args: Namespace, session: Session) -> None:
    session.show(session.call("screenshot", saveTo=args.file), lambda result: say(result["path"]))


@verb(arg("target", metavar="TARGET"), arg("other", nargs="?", metavar="OTHER"))
def measure(args: Namespace, session: Session) -> None:
    """One selector gives its rectangle and margins; two give their gaps and alignment."""
    measured = session.call("screen_audit", targets=[*filter(None, (args.target, args.other))])
    session.show(measured, lambda result: results.facts(result["measures"]))


@verb(flag("--strict", "exit with 4 if anything is found"))
def audit(args: Namespace, session: Session) -> int:
    result = session.whole("screen_audit", "findings")
    session.show(result, _findings)
    return EXIT_UNSATISFIED if args.strict and result["total"] else 0


def _findings(result: Payload) -> None:
    say_table(("CODE", "TARGET", "DETAIL"), map(_finding, result["findings"]))
    warn(f"{result['total']} found")


@verb(
    arg("action", nargs="?", choices=("start", "read", "stop"), default="read"),
    arg("-f", "--follow", action="store_true", help="start if need be, and print until Ctrl-C"),
    arg("--app", metavar="ID", help="default: the project's, else the one in front"),
    flag("--raw", "not only the app's own lines"),
    flag("--network", "only lines that match the project's logs.network_pattern"),
    flag("--crash", "Android's crash buffer; needs no start"),
    arg("--grep", metavar="PATTERN", help="only lines that match"),
    arg("--level", choices=("verbose", "debug", "info", "warning", "warn", "error", "fatal")),
    arg("--since", type=float, metavar="MINUTES", help="read the past; needs no start"),
    arg("-n", "--lines", type=int, metavar="N", help="how many of the newest (100)"),
)
def logs(args: Namespace, session: Session) -> None:
    wish = {"bundleId": args.app, "raw": args.raw, "network": args.network, "level": args.level}
    wish |= {"pattern": args.grep, "maxLines": args.lines}
    past = {"sinceMinutes": args.since, "crash": args.crash}
    try:
        result = session.call("device_logs", action=args.action, **wish, **past)
    except CallFailedError as error:
        if not (args.follow and error.code is Code.NOT_FOUND):
            raise
        result = {}
    if args.follow and not result.get("collecting"):
        if result.get("lines") and (args.since or args.crash):
            session.show(result, lambda page: _log(page, args))
        result = session.call("device_logs", action="start", **wish)
    session.show(result, lambda page: _log(page, args, quiet=args.follow))
    while args.follow:
        if not result.get("more"):
            time.sleep(_FOLLOW_GAP_S)
        result = session.call("device_logs", **wish, cursor=result["cursor"])
        if result["lines"] or result.get("dropped"):
            session.show(result, lambda page: _log(page, args))
        if not result["collecting"]:
            raise PodiumError(Code.LINK_LOST, "The log has ended.", "Run the command again.")


def _log(result: Payload, args: Namespace, *, quiet: bool = False) -> None:
    if lines := result.get("lines"):
        say("\n".join(lines))
    elif "lines" not in result and not quiet:
        say(f"collecting the log of {result.get('bundleId') or 'the whole device'}")
    if dropped := result.get("dropped"):
        warn(f"({dropped} lines were dropped)")
    if earlier := result.get("omitted"):
        warn(f"({earlier} earlier lines{' are in ' + result['path'] if 'path' in result else ''})")
    if result.get("collecting") is False:
        for note in result.get("next", ()):
            warn(in_our_words(note, args))
