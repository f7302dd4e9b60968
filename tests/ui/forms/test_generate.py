import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium_actors import PodiumError, UISchema, generate_schema
from podium_actors.ui.forms import generate as forms
from podium_actors.ui.snapshot.json_form import element_list
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import parse_xctest
from tests import needs
from tests.ui.forms.labels import FORMS, IOS_FORMS, sample_path
from tests.ui.screens import dump, node, screen, window


def sample(name):
    return needs.shared(sample_path(name)).read_text("utf-8")


def schema_of(*nodes):
    schema = forms.generate_schema(screen(*nodes))
    return schema and schema.as_json()


def text(label, top, left=0):
    return node("TextView", label, (left, top, left + 300, top + 40))


def field(top, left=0, **attributes):
    value = attributes.pop("value", "")
    return node("EditText", value, (left, top, 1000, top + 100), clickable=True, **attributes)


def buttons(top, *labels, kind="Button", **attributes):
    width = 1000 // len(labels)
    boxes = [(n * width, top, (n + 1) * width - 10, top + 100) for n in range(len(labels))]
    return "".join(
        node(kind, label, box, clickable=True, **attributes)
        for label, box in zip(labels, boxes, strict=True)
    )


def radios(top, *labels):
    return buttons(top, *labels, kind="RadioButton", checkable=True)


def choices(schema):
    found = [f for f in schema["fields"] if f["type"] == "choice"] if schema else []
    return {f["name"]: [option["value"] for option in f["options"]] for f in found}


@pytest.mark.parametrize("name", FORMS)
def test_every_field_of_a_real_form_is_found_in_its_tree_and_in_its_element_list(name):
    tree = sample(name)
    schema = generate_schema(tree)
    assert [(f.semantic_id, f.type) for f in schema.fields] == FORMS[name]
    parsed = (parse_xctest if name in IOS_FORMS else parse_dump)(tree)
    listed, _ = element_list(parsed, compact=True)
    for source in (listed, {"elements": listed}, json.dumps(listed).encode()):
        from_list = generate_schema(source)
        assert (from_list.fields, from_list.submit) == (schema.fields, schema.submit)


@pytest.mark.parametrize(
    ("name", "submit", "secure"),
    [
        ("native-shop-login.xml", "loginBtn", ["passwordET"]),
        ("rn-bengali-login.xml", "element_লগইন-করুন_0", ["পাসওয়ার্ড"]),
        ("native-shop-address-form.xml", "paymentBtn", []),
        ("native-shop-payment-form.xml", "paymentBtn", []),
        ("native-tv-form.xml", "saveButton", []),
        ("rn-login.xml", "element_loginbtn_1", ["password"]),
    ],
)
def test_a_real_forms_submit_and_secrets(name, submit, secure):
    schema = generate_schema(sample(name))
    assert schema.submit == submit
    assert [f.name for f in schema.fields if f.secure] == secure


def test_captions_beat_example_placeholders_and_say_what_is_required():
    fields = generate_schema(sample("native-shop-address-form.xml")).fields
    assert [f.label for f in fields if not f.required] == ["Address Line 2", "State/Region"]
    assert fields[-1].label == "Country*"


@pytest.mark.parametrize(
    "path",
    [
        *needs.samples("uiautomator"),
        *needs.samples("wda-source"),
        *needs.samples("idb-describe-all"),
    ],
)
def test_on_real_screens_only_the_equaliser_presets_are_a_choice(path):
    schema = generate_schema(path.read_bytes())
    described = schema and schema.as_json()
    presets = (
        [["平直", "低音增强", "人声清晰"]] if path.name == "flutter-chinese-player.xml" else []
    )
    assert list(choices(described).values()) == presets
    if schema:
        assert UISchema.model_validate(json.loads(json.dumps(described))) == schema


def test_a_name_comes_from_the_id_the_label_or_the_nearest_text_and_is_unique():
    schema = schema_of(
        field(300, id="app:id/city", hint="Town"),
        field(500, hint="Phone number"),
        text("Straße", 660),
        field(700),
        text("名前", 930),
        field(900, left=320),
        field(1200, hint="Phone number"),
        field(1400, id="phone_number_2"),
    )
    names = ["city", "phone_number", "strasse", "名前", "phone_number_3", "phone_number_2"]
    assert [f["name"] for f in schema["fields"]] == names


@pytest.mark.parametrize(
    ("label", "required"),
    [
        ("Name *", True),
        ("* Name", True),
        ("Name*:", True),
        ("Name (required)", True),
        ("氏名（必須）", True),
        ("Name (not required)", False),
        ("Required skills", False),
        ("Code ****", False),
    ],
)
def test_required(label, required):
    assert schema_of(field(300, hint=label))["fields"][0].get("required", False) is required


def test_a_value_is_never_part_of_a_schema():
    mirror = text("hunter2", 320)
    composed = node("EditText", "hunter2", (0, 300, 1000, 400), mirror, clickable=True)
    assert "hunter2" not in json.dumps(schema_of(composed, field(500, value="hunter2")))


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (
            [field(300), text("Size", 450), buttons(500, "S", "M", "L"), buttons(700, "Save")],
            {"size": ["S", "M", "L"]},
        ),
        ([text("Size", 450), buttons(500, "S", "L", "Submit")], {"size": ["S", "L"]}),
        ([field(300), text("Size", 450), buttons(500, "S", "L")], {"size": ["S", "L"]}),
        ([field(300), buttons(500, "A", "A"), field(700)], {"choice": ["A", "A_2"]}),
        ([field(300), text("Sure?", 450), buttons(500, "Cancel", "OK")], {}),
        (
            [field(300), buttons(500, "Log in"), text("Or", 650), buttons(700, "Google", "Apple")],
            {},
        ),
        ([field(300), text("Ready", 1850), buttons(1900, "Home", "Feed", "Me")], {}),
        ([buttons(0, "Bold", "Italic"), field(300), buttons(500, "Save")], {}),
        ([field(300), text("Go to", 450), buttons(500, "A", "B"), buttons(620, "C", "D")], {}),
        (
            [
                text("Tea", 250),
                radios(300, "Yes", "No"),
                text("Milk", 450),
                radios(500, "Yes", "No"),
            ],
            {"tea": ["Yes", "No"], "milk": ["Yes", "No"]},
        ),
        (
            [
                node("RadioGroup", "", (0, 300, 1000, 400), radios(300, "A", "B"), id="first"),
                node("RadioGroup", "", (0, 400, 1000, 500), radios(400, "C", "D"), id="second"),
            ],
            {"first": ["A", "B"], "second": ["C", "D"]},
        ),
    ],
)
def test_choices(nodes, expected):
    assert choices(schema_of(*nodes)) == expected


@pytest.mark.parametrize(
    ("below", "submit"),
    [
        ([buttons(500, "Continue with Google"), buttons(700, "Sign in")], "button_sign-in_0"),
        ([buttons(500, "Create account"), buttons(700, "Log in")], "button_create-account_0"),
        ([buttons(0, "Cancel", "Done")], "button_done_0"),
        ([buttons(500, "Anmelden")], "button_anmelden_0"),
        ([buttons(500, "Delete account")], None),
        ([buttons(500, "Eins"), buttons(700, "Zwei")], None),
    ],
)
def test_submit(below, submit):
    assert schema_of(field(300), *below).get("submit") == submit


def test_composes_toggles_are_typed_and_labelled_by_their_children():
    def toggle(kind, label, top):
        box = (0, top, 1000, top + 100)
        inner = node(kind, "", (0, top, 100, top + 100)) + text(label, top + 30, 120)
        return node("View", "", box, inner, checkable=True, clickable=True)

    bare = node("Switch", "", (800, 900, 1000, 1000), checkable=True)
    schema = schema_of(
        toggle("CheckBox", "Agree", 300),
        toggle("RadioButton", "Tea", 500),
        toggle("RadioButton", "Coffee", 600),
        text("Wi-Fi", 930),
        bare,
    )
    found = [(f["name"], f["type"]) for f in schema["fields"]]
    assert found == [("agree", "checkbox"), ("choice", "choice"), ("wi_fi", "switch")]
    assert choices(schema) == {"choice": ["Tea", "Coffee"]}


def test_only_the_dialog_in_front_counts():
    dialog = window(
        field(900, left=100, id="reason"),
        node(id="android:id/alertTitle"),
        box=(100, 800, 900, 1200),
    )
    schema = generate_schema(dump(window(field(300, id="behind")), dialog))
    assert [f.name for f in schema.fields] == ["reason"]


def test_no_field_is_no_schema_and_no_tree_is_an_error():
    assert generate_schema(dump(window(text("Hello", 0), buttons(300, "A", "B")))) is None
    assert generate_schema([]) is None
    for nonsense in ("", "hello", "{", "[1]", 7, None, {"a": 1}):
        with pytest.raises(PodiumError):
            generate_schema(nonsense)


_NODES = st.recursive(
    st.just(""),
    lambda inner: st.builds(
        lambda kind, label, box, children, **flags: node(kind, label, box, *children, **flags),
        st.sampled_from(["EditText", "RadioButton", "Button", "TextView", "Switch", "View"]),
        st.sampled_from(["", "A", "a", "A_2", "Save", "*", "名前", "\ue5cd"]),
        st.tuples(*[st.sampled_from([-100, 0, 100, 200, 300])] * 4),
        st.lists(inner, max_size=5),
        id=st.sampled_from(["", "a", "a_2"]),
        clickable=st.booleans(),
        checkable=st.booleans(),
    ),
    max_leaves=30,
)


@given(_NODES)
def test_any_tree_gives_unique_names_and_real_choices(tree):
    fields = schema_of(field(1500), tree)["fields"]
    assert len({f["name"] for f in fields}) == len(fields)
    assert all(
        len(set(values)) == len(values) > 1 for values in choices({"fields": fields}).values()
    )


def test_the_work_grows_with_the_tree_and_no_faster():
    def lines_run(groups):
        rows = [
            text("Q", top)
            + field(top + 50)
            + radios(top + 160, "A", "B")
            + buttons(top + 270, "C", "D")
            for top in range(0, groups * 400, 400)
        ]
        shown, count = screen(*rows), 0

        def trace(*_):
            nonlocal count
            count += 1
            return trace

        tracing = sys.gettrace()
        sys.settrace(trace)
        try:
            assert len(forms.generate_schema(shown).fields) >= 2 * groups
        finally:
            sys.settrace(tracing)
        return count

    assert lines_run(830) <= 12 * lines_run(83)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_dump_that_a_windows_shell_saved_gives_the_same_form(encoding):
    xml = dump(window(node("EditText", hint="Straße")))
    listed = json.dumps(element_list(parse_dump(xml), compact=True)[0], ensure_ascii=False)
    for text in (xml, listed):
        assert generate_schema(text.encode(encoding)).fields[0].label == "Straße"
