import subprocess
import sys

import pytest

import podium_actors
from podium_actors import PodiumError, detect_tier, estimate_tokens, recommend_mode


@pytest.mark.parametrize(
    ("model", "configured", "steps", "tier"),
    [
        ("claude-Haiku-4", "opus", 11, "haiku"),
        ("gpt", "claude-sonnet", 11, "sonnet"),
        (None, "other", 11, "opus"),
        (None, "", 10, "sonnet"),
    ],
)
def test_the_tier_comes_from_the_call_the_environment_then_the_plan(
    monkeypatch, model, configured, steps, tier
):
    monkeypatch.setenv("PODIUM_MODEL", configured)
    assert detect_tier(model, steps) == tier


@pytest.mark.parametrize(
    ("tier", "mode", "expected"),
    [
        ("sonnet", "schema-driven", (60, 50, 75, 87, True)),
        ("sonnet", "free-form", (500, 400, 600, 0, True)),
        ("opus", "schema-driven", (125, 100, 150, 85, True)),
        ("opus", "free-form", (875, 750, 1000, 0, True)),
        ("haiku", "schema-driven", (35, 25, 50, 0, True)),
        ("haiku", "free-form", (0, 0, 0, 0, False)),
    ],
)
def test_the_estimates_for_five_steps_are_podiums_and_say_so(tier, mode, expected):
    e = estimate_tokens(tier, mode, 5)
    assert (e.estimated, e.range.min, e.range.max, e.savings, e.supported) == expected
    assert "not measured" in e.basis


def test_only_opus_on_a_long_plan_is_sent_to_free_form():
    plans = [(tier, steps) for tier in ("opus", "sonnet", "haiku") for steps in (10, 11)]
    assert [plan for plan in plans if recommend_mode(*plan) == "free-form"] == [("opus", 11)]


@pytest.mark.parametrize(
    "arguments", [("gpt", "free-form", 1), ("opus", "schema", 1), ("opus", "free-form", -1)]
)
def test_wrong_arguments_are_refused(arguments):
    with pytest.raises(PodiumError):
        estimate_tokens(*arguments)


def test_the_public_names_load_only_when_used():
    probe = "import sys, podium_actors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"pydantic", "msgspec", "lxml"} & set(loaded)
    assert all(getattr(podium_actors, name) for name in podium_actors.__all__)
    assert not hasattr(podium_actors, "nothing")
