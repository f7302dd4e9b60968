"""Docs, skills and prompts name only what exists."""

import json
import re
from pathlib import Path

import pytest

from podium_actors.frontends.commands import COMMANDS
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import TOOLS

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    path
    for pattern in ("*.md", "docs/*.md", "skills/*/SKILL.md", "podium_actors/**/*.md")
    for path in ROOT.glob(pattern)
    if path.name not in ("migrating.md", "CONTRIBUTING.md")  # others' tools, and a made-up one
)
SOURCE = "\n".join(
    path.read_text("utf-8")
    for path in (*ROOT.glob("podium_actors/**/*.*"), ROOT / "docs/tools.md")
    if path.suffix in (".py", ".js", ".mjs", ".json") or path.name == "tools.md"
)
WORDS = {word.replace("_", "").lower() for word in re.findall(r"\w+", SOURCE)}
# Other projects' names, and the ids of the examples' apps.
FOREIGN = {
    "access_token", "btn_play", "disableAnimations", "hitSlop", "ic_close", "input_unlabeled_2",
    "connectionProxyDictionary", "labelFor", "playButton", "supportsMultipleDebuggers",
}  # fmt: skip
FAMILIES = {name.partition("_")[0] for name in TOOLS}
CALL = re.compile(
    r"(?:^|`)([a-z]+(?:_[a-z0-9]+)+|screenshot|swipe|project) +(?=\{[\"}])", re.MULTILINE
)

pages = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def _without_gaps(call):
    """An example may leave something out with an ellipsis, and call a device U."""
    call = call.replace(": U", ': "U"')
    return re.sub(r"(?<=[\[{])(?:…|\.\.\.)(?=[\]}])|, (?:…|\.\.\.)(?=[\]}])", "", call)


def mistakes_in(text):
    for call in CALL.finditer(text):
        if call[1] not in TOOLS:
            yield f"the tool {call[1]}"
            continue
        known = {field.alias for field in TOOLS[call[1]].arguments.model_fields.values()}
        arguments, _ = json.JSONDecoder().raw_decode(_without_gaps(text[call.end() :]))
        yield from (f"{call[1]}'s argument {name}" for name in arguments.keys() - known)
    for name in re.findall(r"`([a-z]+(?:_[a-z0-9]+)+|[a-z]+(?:[A-Z][a-z]+)+)`", text):
        like_a_tool = name.partition("_")[0] in FAMILIES and "_" in name
        real = name in SOURCE if like_a_tool else name.replace("_", "").lower() in WORDS
        if not real and name not in FOREIGN:
            yield f"the name {name}"
    settings = {field.alias for field in Settings.model_fields.values()}
    for name in re.findall(r"\bPODIUM_[A-Z_]*[A-Z]\b", text):
        if name not in settings and name not in SOURCE:
            yield f"the setting {name}"
    code = "\n".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    for word in re.findall(r"(?:^|`|bin/)podium-actors ([a-z][a-z-]+)", code, re.MULTILINE):
        if word not in COMMANDS:
            yield f"the command {word}"


def test_each_kind_of_mistake_is_seen():
    text = '`tap_it {}` `tap_on {"txt": 1}` `app_erase` `madeUp` PODIUM_NO `podium-actors no`'
    assert len(list(mistakes_in(text))) == 6


@pages
def test_a_page_names_only_what_exists(page):
    assert list(mistakes_in(page.read_text("utf-8"))) == []


@pages
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], anchor
