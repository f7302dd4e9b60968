import pytest

from podium_actors import UISchema
from podium_actors.ui.forms.generate import generate_schema
from podium_actors.ui.forms.plan import plan, present_id
from tests.ui.screens import node, screen


def form(*labels, **attributes):
    """As Compose draws it: nameless fields, each with its label inside."""
    return screen(
        *(
            node(
                "EditText",
                "",
                (0, 200 * n, 1000, 200 * n + 100),
                node("TextView", label, (0, 200 * n, 300, 200 * n + 40)),
                **{key: value.format(label) for key, value in attributes.items()},
            )
            for n, label in enumerate(labels)
        )
    )


def controls(shown):
    schema = generate_schema(shown)
    return [fill.control for fill in plan(schema, {f.name: "x" for f in schema.fields}, 10)]


@pytest.mark.parametrize(
    ("still_there", "ids"),
    [
        (
            ("Street", "City", "Zip"),
            ["input_unlabeled_0", "input_unlabeled_1", "input_unlabeled_2"],
        ),
        (("City", "Zip"), [None, "input_unlabeled_0", "input_unlabeled_1"]),
        (("City", "Zip", "Phone"), [None, "input_unlabeled_0", "input_unlabeled_1"]),
        (
            ("Street!", "City", "Zip"),
            ["input_unlabeled_0", "input_unlabeled_1", "input_unlabeled_2"],
        ),
    ],
)
def test_a_position_never_names_the_field_that_scrolled_into_its_place(still_there, ids):
    planned = controls(form("Street", "City", "Zip"))
    assert [present_id(control, form(*still_there)) for control in planned] == ids


def test_nameless_fields_are_refused_once_one_has_left():
    planned = controls(form("", "", ""))
    assert [present_id(control, form("", "")) for control in planned] == [None] * 3


def test_an_apps_own_numbered_identifiers_are_not_positions():
    planned = controls(form("1", "2", "3", id="code_{}"))
    ids = [present_id(control, form("2", id="code_{}")) for control in planned]
    assert ids == ["code_1", "code_2", "code_3"]


@pytest.mark.parametrize(
    ("value", "typed"), [(12, "12"), (12.0, "12"), (0.5, "0.5"), (1e21, "1" + "0" * 21), ("", "")]
)
def test_a_number_is_typed_as_a_person_would(value, typed):
    schema = UISchema.model_validate({"fields": [{"name": "n", "type": "text", "semanticId": "n"}]})
    assert plan(schema, {"n": value}, 30)[0].text == typed
