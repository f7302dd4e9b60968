import msgspec

from podium_actors.automation.acting.oracle import CssMatch
from podium_actors.ui.select.selector import Selector
from tests.ui.screens import node, screen


def test_a_css_match_holds_only_the_texts_in_or_on_its_elements():
    def row(name):
        return node("View", "", (0, 0, 99, 99), node("View"), node(text="Saved", id=name))

    page = screen(row("before"), row("within"), row("after"), node(text="Saved", id="itself"))
    named = {element.short_id: element for element in page.elements}
    outer = named["within"].parent
    page = msgspec.structs.replace(page, matched={outer, outer + 1, named["itself"].index})
    found = CssMatch(".ok", Selector(text="Saved")).find(page)
    assert [element.short_id for element in found] == ["within", "itself"]
