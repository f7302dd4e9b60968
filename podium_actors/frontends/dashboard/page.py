"""The dashboard and an exported trace, each as one HTML document that loads nothing else."""

import base64
import functools
import hashlib
import html
import json
from pathlib import Path

from podium_actors.frontends.dashboard.traces import load_trace

_ASSETS = Path(__file__).with_name("assets")
_VIEWER = ("dom.js", "screen.js", "timeline.js", "viewer.js")
_DASHBOARD = (*_VIEWER, "api.js", "wall.js", "actors.js", "traces.js", "rive.js", "main.js")


def render_trace(path: Path) -> str:
    """A `trace.json`, or its folder, with its screenshots. It blocks."""
    trace = load_trace(path)
    # With no "<" in it, no text can end the element or open a comment.
    data = json.dumps(trace, separators=(",", ":")).replace("<", "\\u003c")
    body = f'<main></main><script type="application/json" id="trace">{data}</script>'
    title = f"{trace['tool']} {trace['status']}".encode(errors="replace").decode()
    return _document(f"{title} · podium-actors", body, (*_VIEWER, "exported.js"), "'none'")


@functools.cache
def render_dashboard() -> str:
    return _document("podium-actors", _asset("dashboard.html"), _DASHBOARD, "'self'")


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _document(title: str, body: str, scripts: tuple[str, ...], connects_to: str) -> str:
    script = '"use strict";\n' + "\n".join(map(_asset, scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"img-src data:; connect-src {connects_to}; base-uri 'none'; form-action 'none'"
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>{_asset("base.css")}{_asset("trace.css")}</style></head>
<body>{body}<script>{script}</script></body></html>
"""
