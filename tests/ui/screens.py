"""Small hand-made Android screens."""

from xml.sax.saxutils import quoteattr

from podium_actors.ui.trees.android import parse_dump


def node(kind="TextView", text="", box=(0, 0, 100, 50), *children, **attributes):
    named = {"id": "resource-id", "desc": "content-desc", "order": "drawing-order"}
    written = {
        "class": f"android.widget.{kind}",
        "text": text,
        "bounds": "[{},{}][{},{}]".format(*box),
        **{named.get(k, k): "true" if v is True else str(v) for k, v in attributes.items()},
    }
    pairs = " ".join(f"{name}={quoteattr(value)}" for name, value in written.items())
    return f"<node {pairs}>{''.join(children)}</node>"


def window(*children, box=(0, 0, 1000, 2000), package="app"):
    return node("FrameLayout", "", box, *children, package=package)


def dump(*windows):
    return f'<hierarchy rotation="0">{"".join(windows)}</hierarchy>'


def screen(*children):
    return parse_dump(dump(window(*children)))


def rows(*labels):
    return [
        node("TextView", label, (0, 50 * n, 500, 50 * n + 50)) for n, label in enumerate(labels)
    ]
