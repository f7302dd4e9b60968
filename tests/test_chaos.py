import pytest

from tests import chaos


@pytest.mark.timeout(600)
async def test_under_chaos_every_answer_is_true_and_nothing_is_left():
    verdict = await chaos.run(calls=1500, seed=1)
    assert verdict.wrongs == []
    assert len(verdict.faults) >= 6
    assert verdict.outcomes["ok"] > 500
    assert verdict.outcomes["OUTCOME_UNKNOWN"]
