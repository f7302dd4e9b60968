"""The scorer, and the faults of podium's that it must not have."""

import itertools

import pytest

from podium_actors.ui.canvas.ranking import DISABLED, Aim, decide, rank
from podium_actors.ui.canvas.scene import Input, Scene, SceneObject

_handles = itertools.count(1)


def thing(text="", name="", *, left=0, top=0, parent=None, **traits):
    usual = {"own_id": "", "type": "Sprite", "role": "", "visible": True, "disabled": False}
    return SceneObject(
        handle=next(_handles),
        parent=parent.handle if parent else 0,
        framework="pixi",
        name=name,
        text=text,
        box=(left, top, left + 50, top + 20),
        **{**usual, "input": Input.CONTROL, **traits},
    )


def verdict(intent, *objects, obstacles=None):
    scene = Scene(["pixi"], 1, list(objects))
    aims = {each.handle: Aim(point=each.center) for each in objects}
    aims |= {each.handle: Aim(obstacle=why) for each, why in (obstacles or {}).items()}
    return decide(scene, rank(scene, intent), aims)


def test_a_synonym_matches_whole_words_only():
    near_misses = (
        thing("Next"),
        thing(name="box"),
        thing(type="PIXI.Sprite"),
        thing(name="exitless"),
    )
    assert verdict("close", *near_misses).candidates == []


def test_the_corner_lifts_only_what_matched():
    coins, low, high = thing("Coins", left=300), thing("X", top=300), thing("X", left=240)
    assert [c.object for c in verdict("close", coins, low, high).candidates] == [high, low]


def test_what_is_invisible_is_not_ranked():
    found = verdict("play", thing("Play", visible=False), shown := thing("Play", top=50))
    assert (found.confident, [c.object for c in found.candidates]) == (True, [shown])


@pytest.mark.parametrize(
    ("intent", "drawn"),
    [
        ("dismiss", thing("Close")),
        ("play", thing("Start")),
        ("settings", thing("⚙️")),
        ("STRASSE", thing("Straße")),
        ("Total (3)", thing("Total (3)")),
        ("door", thing(name="Door", input=Input.TOUCHABLE)),
        ("play", thing(name="btn_play")),
        ("playButton", thing(name="playButton")),
    ],
)
def test_these_are_beyond_doubt(intent, drawn):
    found = verdict(intent, thing("Other", top=90), drawn)
    assert (found.confident, found.best.object) == (True, drawn)
    assert found.best.reasons


def test_a_word_among_others_is_not_enough():
    found = verdict("play", thing("How to play"))
    assert (len(found.candidates), found.confident) == (1, False)


def test_a_button_its_label_and_the_labels_shadow_are_one():
    button = thing(name="b1")
    labels = [thing("Play", parent=button, input=Input.INERT, left=n) for n in (0, 2)]
    assert [c.object for c in verdict("play", button, *labels).candidates] == [button]


def test_a_control_inside_another_is_its_rival():
    card = thing(name="delete")
    assert verdict("delete", card, thing("Delete", parent=card)).contested


def test_a_covered_match_steps_aside_but_a_disabled_one_does_not():
    first, second = thing("Next"), thing("Continue", top=90)
    found = verdict("next", first, second, obstacles={first: "is covered by"})
    assert (found.confident, found.best.object) == (True, second)
    assert not verdict("next", first, second, obstacles={first: DISABLED}).confident


def test_a_match_too_far_down_to_be_aimed_at_is_still_a_rival():
    rows = [thing("Buy", top=30 * n) for n in range(100)]
    assert verdict("buy", *rows, obstacles=dict.fromkeys(rows[1:64], "is covered by")).contested
