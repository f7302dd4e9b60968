"""The verbs that touch the screen."""

from argparse import Namespace

from podium_actors.errors import invalid
from podium_actors.frontends.outcomes import Payload
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.verb import TIMEOUT, arg, flag, is_number, text_in, verb

_DIRECTIONS = ("up", "down", "left", "right")
_SNAPSHOT = arg("-s", "--snapshot", action="store_true", help="print what changed, with new refs")
_WATCHED = (_SNAPSHOT, arg("--expect", metavar="TARGET", help="then wait for this"), TIMEOUT)
_AIMED = (
    arg("--index", type=int, metavar="N", help="which of several matches, from 0"),
    flag("--scroll", "scroll to it if need be"),
)
_UNTIL = arg("--until", metavar="TARGET", help="repeat until this shows")


def _act(tool: str, args: Namespace, session: Session, **arguments: object) -> None:
    watched = {"snapshot": args.snapshot, "expect": args.expect, "timeoutMs": args.timeout}
    session.show(session.call(tool, **arguments, **watched), results.done)


def _aim(target: str | None, args: Namespace) -> Payload:
    chosen = {"index": args.index, "scroll": args.scroll or None}
    return (
        {"ref": int(target), **chosen}
        if target and is_number(target)
        else {"target": target, **chosen}
    )


@verb(
    arg("target", metavar="TARGET", help="a ref from snapshot, a selector, or a point's X"),
    arg("y", nargs="?", type=float, metavar="Y"),
    flag("--double", "tap twice"),
    flag("--long", "press and hold"),
    *_AIMED,
    *_WATCHED,
)
def tap(args: Namespace, session: Session) -> None:
    """A bare number is a ref; for a number on the screen write text:42."""
    aim = _aim(args.target, args)
    if args.y is not None:
        if not is_number(args.target.replace(".", "", 1)):
            raise invalid("Two words are a point, X Y.", "Put a selector in quotes.")
        aim = {"x": float(args.target), "y": args.y}
    _act("tap_on", args, session, **aim, double=args.double or None, long=args.long or None)


@verb(
    arg("text", nargs="?", metavar="TEXT"),
    arg("--into", metavar="TARGET", help="a ref or a selector; default: the focused field"),
    flag("--stdin", "read the text from stdin, which keeps it out of the shell's history"),
    flag("--clear", "replace what is there"),
    flag("--submit", "then press enter"),
    *_AIMED,
    *_WATCHED,
)
def type_text(args: Namespace, session: Session) -> None:
    """Put -- before a text that starts with a dash."""
    if args.stdin == (args.text is not None):
        raise invalid("type needs either TEXT or --stdin.", "Give one of them.")
    text = text_in("-").removesuffix("\n").removesuffix("\r") if args.stdin else args.text
    typed = {"text": text, "clear": args.clear, "submit": args.submit}
    _act("input_text", args, session, **typed, **_aim(args.into, args))


@verb(
    arg("way", nargs="+", metavar="WAY", help="the finger's direction, or X1 Y1 X2 Y2"),
    _UNTIL,
    arg("--duration", type=int, metavar="MS", help="of the gesture"),
    *_WATCHED,
)
def swipe(args: Namespace, session: Session) -> None:
    """The directions are up, down, left and right. A coordinate may be a share, as in 80%."""
    if len(args.way) == 4:
        # The tool wants a direction, and prefers the points.
        way = dict(zip(("startX", "startY", "endX", "endY"), args.way, strict=True), direction="up")
    elif len(args.way) == 1:
        way = {"direction": args.way[0]}
    else:
        raise invalid("swipe takes a direction or four numbers.", "Try `swipe left`.")
    _act("swipe", args, session, **way, until=args.until, durationMs=args.duration)


@verb(arg("direction", nargs="?", choices=_DIRECTIONS, default="down"), _UNTIL, _SNAPSHOT)
def scroll(args: Namespace, session: Session) -> None:
    """The direction is the view's. --until gives up after the project's scroll.max_swipes."""
    step = {"scroll": args.direction, **({"until": args.until} if args.until else {})}
    session.show(session.call("run_steps", steps=[step], snapshot=args.snapshot), results.done)


@verb(*_WATCHED)
def back(args: Namespace, session: Session) -> None:
    _act("press_key", args, session, key="back")


@verb(arg("key", metavar="KEY"), *_WATCHED)
def key(args: Namespace, session: Session) -> None:
    """The keys: enter, home, lock, backspace, volume-up, volume-down, back, power, tab, hide."""
    _act("press_key", args, session, key=args.key.lower().replace("-", " "))


@verb(arg("url", metavar="URL"), *_WATCHED)
def open_url(args: Namespace, session: Session) -> None:
    _act("open_url", args, session, url=args.url)


@verb(arg("target", metavar="TARGET"), flag("--gone", "until it has gone instead"), TIMEOUT)
def wait(args: Namespace, session: Session) -> None:
    """TARGET is a selector or screen:NAME. The usual limit is timeouts.wait_seconds."""
    limit = args.timeout
    if limit is None:
        limit = round(session.call("view:project")["waitSeconds"] * 1000)
    tool = "assert_not_visible" if args.gone else "wait_for_element"
    session.show(session.call(tool, target=args.target, timeoutMs=limit), results.done)


@verb(
    arg("action", nargs="?", choices=("list", "accept", "dismiss"), default="list"),
    arg("--button", metavar="LABEL", help="the one to press"),
)
def alert(args: Namespace, session: Session) -> None:
    session.show(
        session.call("handle_alert", action=args.action, button=args.button), results.facts
    )
