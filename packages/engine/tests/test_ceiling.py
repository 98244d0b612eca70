"""The ceiling under any prices, durations and concurrency."""

from pathlib import Path

import trio
import trio.testing
from hypothesis import given
from hypothesis import strategies as st

from skilllens_engine import plan
from skilllens_engine._loop import Loop
from skilllens_engine._planners import FixedRepeats
from skilllens_records import Recording, Usage
from skilllens_schema import Config, load_suite

SUITE = load_suite([Path(__file__).parents[3] / "docs/examples/offline"])


class Shop:
    """An executor that bills whole dollars, and notes how much was billed when each trial began."""

    abandoned = ()

    def __init__(self, trials):
        self.due, self.billed, self.billed_at_start = list(trials), 0, []

    async def execute(self, trial):
        dollars, seconds = self.due.pop()
        self.billed_at_start.append(self.billed)
        await trio.sleep(seconds)
        self.billed += dollars
        return Recording(usage=Usage(cost_usd=dollars))


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=20, max_size=20),
    st.integers(1, 60),
    st.integers(1, 8),
)
def test_spend_passes_the_ceiling_only_by_what_was_in_flight(trials, ceiling, concurrency):
    planned = plan(SUITE, Config(repeat=10, max_spend_usd=ceiling, concurrency=concurrency))
    shop = Shop(trials)
    loop = Loop(planned, shop, [])
    trio.run(loop.run, FixedRepeats(planned), clock=trio.testing.MockClock(autojump_threshold=0))
    report = loop.report()

    assert max(shop.billed_at_start) < ceiling
    assert report.spend_ceiling.spent_usd == shop.billed < ceiling + 9 * concurrency
    assert len(report.outcomes) + len(report.not_run) == 20
    assert shop.billed >= ceiling or not report.not_run
