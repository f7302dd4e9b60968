"""One self-contained HTML page about a Rive file. It holds no script and loads nothing."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from podium_actors.formats.rive.advisor import PENALTIES, Advice, Finding, advise_rive
from podium_actors.formats.rive.inventory import NOUNS, Element, Inventory

_OPEN_ROWS = 12
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABELS = {"stateMachines": "state machines", "textRuns": "text runs", "viewModels": "view models"}
_PARTS = {
    "State machines": ("stateMachine", "input"),
    "Events": ("event",),
    "Text runs": ("textRun",),
    "Nested artboards": ("nestedArtboard",),
    "Animations": ("animation",),
}


def render_rive_report(inventory: Inventory, title: str) -> str:
    """The inventory and its advice, as a whole HTML document."""
    advice = advise_rive(inventory)
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_escaped(title)} · Rive report</title>
<style>{style}</style></head>
<body><main>
{_header(inventory, advice, title)}
{_advice(advice)}
{_owners(inventory)}
</main></body></html>
"""


def _escaped(text: str) -> str:
    return html.escape(_UNSHOWABLE.sub("\ufffd", text))


def _text(text: str) -> str:
    """Isolated, so that a right-to-left name does not reorder what is around it."""
    return f"<bdi>{_escaped(text)}</bdi>"


def _name(element: Element) -> str:
    return _text(element.name) if element.name else '<i class="soft">unnamed</i>'


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _header(inventory: Inventory, advice: Advice, title: str) -> str:
    facts = [f"{_plural(len(inventory.surface), 'control')} that a test can drive by name"]
    if inventory.version:
        facts += [f"format {inventory.version}", _plural(inventory.size or 0, "byte")]
    counts = "".join(
        f'<div class="card{" none" * (not count)}"><dt class="soft">{_LABELS.get(name, name)}</dt>'
        f"<dd>{count:,}</dd></div>"
        for name, count in inventory.counts.items()
    )
    return f"""<header><div><p class="soft">Rive report</p><h1>{_text(title)}</h1>
<p class="soft">{" · ".join(facts)}</p></div>
<svg class="grade {advice.grade}" viewBox="0 0 100 100" role="img"
 aria-label="Grade {advice.grade}, {advice.score} of 100"><circle cx="50" cy="50" r="45"/>
<circle cx="50" cy="50" r="45" pathLength="100" stroke-dasharray="{advice.score} 100"
 transform="rotate(-90 50 50)"/><text class="letter" x="50" y="55">{advice.grade}</text>
<text x="50" y="71">{advice.score} / 100</text></svg></header>
<dl class="counts">{counts}</dl>"""


def _advice(advice: Advice) -> str:
    if not advice.findings:
        return '<h2>Advice</h2><p class="card padded">Nothing to fix.</p>'
    severities = Counter(finding.severity for finding in advice.findings)
    tally = ", ".join(_plural(count, severity) for severity, count in severities.items())
    findings = "".join(map(_finding, advice.findings))
    return f'<h2>Advice <small>{tally}</small></h2><ol class="card findings">{findings}</ol>'


def _finding(finding: Finding) -> str:
    where = f" · <code>{_text(finding.path)}</code>" if finding.path else ""
    return (
        f'<li><span class="tag {finding.severity}">{finding.severity} '
        f"&minus;{PENALTIES[finding.severity]}</span><div><p>{_text(finding.message)}</p>"
        f'<p class="fix"><b>Fix</b> {_escaped(finding.fix)}</p>'
        f'<p class="soft">{finding.rule}{where}</p></div></li>\n'
    )


def _owners(inventory: Inventory) -> str:
    held: dict[tuple[bool, str], list[Element]] = {}
    for element in inventory.elements:
        if element.scope:
            held.setdefault((element.kind == "property", element.scope[0]), []).append(element)
    # Namesakes cannot be told apart by name, so the first shows what they all hold.
    models = [
        _card(_name(model), _rows(held.pop((True, model.name), [])))
        for model in inventory.of("viewModel")
    ]
    boards = [
        _artboard(board, held.pop((False, board.name), [])) for board in inventory.of("artboard")
    ]
    sections = [
        f'<h2>{name} <small>{len(cards)}</small></h2><div class="cards">{"".join(cards)}</div>'
        for name, cards in (("View models", models), ("Artboards", boards))
        if cards
    ]
    if assets := inventory.of("asset"):
        heading = f"<h2>Assets <small>{len(assets)}</small></h2>"
        sections.append(f'{heading}<div class="card padded">{_rows(assets)}</div>')
    return "".join(sections)


def _card(heading: str, body: str) -> str:
    return f'<section class="card"><h3>{heading}</h3>{body}</section>\n'


def _artboard(board: Element, parts: Sequence[Element]) -> str:
    body = f'<p class="soft">bound to {_text(board.detail)}</p>' if board.detail else ""
    for heading, kinds in _PARTS.items():
        if chosen := [part for part in parts if part.kind in kinds]:
            body += f"<h4>{heading}</h4>{_rows(chosen)}"
    return _card(_name(board), body)


def _rows(elements: Sequence[Element]) -> str:
    shown, rest = "".join(map(_row, elements[:_OPEN_ROWS])), elements[_OPEN_ROWS:]
    more = (
        f'<details><summary>{len(rest):,} more</summary><ul class="rows">'
        f"{''.join(map(_row, rest))}</ul></details>"
    )
    return f'<ul class="rows">{shown}</ul>{more if rest else ""}'


def _row(element: Element) -> str:
    detail = element.detail or ""
    if element.kind == "textRun":
        detail = f"“{detail}”"
    elif detail and element.kind != "asset":
        detail = f"→\xa0{detail}"
    aside = f' <span class="soft">{_text(detail)}</span>' if detail else ""
    type_ = _escaped(element.type)
    tag = f'<span class="tag {type_}">{NOUNS.get(type_, type_)}</span>'
    return (
        f'<li class="{_escaped(element.kind)}"><span>{_name(element)}{aside}</span>'
        f"{tag if element.type != element.kind else ''}</li>"
    )
