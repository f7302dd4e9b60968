"""Model tiers, and what podium-mcp claims that each spends on a step. None of it is measured."""

import os
from collections.abc import Iterable
from typing import Literal, get_args

from podium_actors.errors import invalid
from podium_actors.models import Output

Tier = Literal["opus", "sonnet", "haiku"]
Mode = Literal["free-form", "schema-driven"]

_LONG_PLAN = 10
_PER_STEP: dict[tuple[Tier, Mode], tuple[int, int]] = {
    ("opus", "free-form"): (150, 200),
    ("opus", "schema-driven"): (20, 30),
    ("sonnet", "free-form"): (80, 120),
    ("sonnet", "schema-driven"): (10, 15),
    ("haiku", "schema-driven"): (5, 10),
}


class TokenRange(Output):
    min: int
    max: int


class TokenEstimate(Output):
    estimated: int
    range: TokenRange
    savings: int  # percent, against free-form on the same tier
    supported: bool
    basis: str = "podium-mcp's claim, not measured"


def tier_among(models: Iterable[str | None], steps: int) -> Tier:
    """That of the first model whose name holds one, else by the length of the plan."""
    tiers: tuple[Tier, ...] = get_args(Tier)
    named = (tier for model in models for tier in tiers if tier in (model or "").lower())
    return next(named, "opus" if steps > _LONG_PLAN else "sonnet")


def detect_tier(model: str | None = None, steps: int = 0) -> Tier:
    """From the model's name, then `PODIUM_MODEL`; else opus for over 10 steps, else sonnet."""
    _check("sonnet", steps)
    if not isinstance(model, str | None):
        raise invalid(f"{model!r} is not a model's name.", "Pass a string, or None.")
    return tier_among((model, os.environ.get("PODIUM_MODEL")), steps)


def estimate_tokens(tier: Tier, mode: Mode, steps: int) -> TokenEstimate:
    """What podium-mcp's README claims that a model of this tier spends on so many steps."""
    _check(tier, steps)
    if mode not in get_args(Mode):
        raise invalid(f"{mode!r} is not a mode.", 'Pass "free-form" or "schema-driven".')
    low, high = _PER_STEP.get((tier, mode), (0, 0))
    free_form = sum(_PER_STEP.get((tier, "free-form"), ()))
    return TokenEstimate(
        estimated=steps * ((low + high) // 2),
        range=TokenRange(min=steps * low, max=steps * high),
        savings=100 * (free_form - low - high) // free_form if free_form else 0,
        supported=(tier, mode) in _PER_STEP,
    )


def recommend_mode(tier: Tier, steps: int = 0) -> Mode:
    """Schema-driven, except for opus on a complex form, which is one of over 10 steps."""
    _check(tier, steps)
    return "free-form" if tier == "opus" and steps > _LONG_PLAN else "schema-driven"


def _check(tier: Tier, steps: int) -> None:
    if tier not in get_args(Tier):
        raise invalid(f"{tier!r} is not a tier.", "Get one from a model's name with detect_tier.")
    if not isinstance(steps, int) or steps < 0:
        raise invalid(f"A plan cannot have {steps!r} steps.", "Pass a whole number from 0.")
