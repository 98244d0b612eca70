"""What holds of an open run under any prices, durations and concurrency."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import trio
import trio.testing
from hypothesis import given, settings
from hypothesis import strategies as st

from skilllens_engine import plan, run
from skilllens_records import Usage
from skilllens_runners import Capabilities, RunnerPlugin, registered
from skilllens_schema import Config, load_suite

SUITE = load_suite([Path(__file__).parents[3] / "docs/examples/offline"])


class Shop:
    """A runner that bills whole dollars, and notes how much was billed when each trial began."""

    def __init__(self, trials):
        self.due, self.billed, self.billed_at_start = list(trials), 0, []

    async def converse(self, conversation):
        dollars, seconds = self.due.pop()
        self.billed_at_start.append(self.billed)
        await trio.sleep(seconds)
        self.billed += dollars
        conversation.spend(Usage(cost_usd=dollars))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=20, max_size=20),
    st.integers(1, 60),
    st.integers(1, 8),
)
def test_spend_passes_the_ceiling_only_by_what_was_in_flight(trials, ceiling, concurrency):
    shop = Shop(trials)
    with registered(RunnerPlugin(Capabilities(), lambda _: nullcontext(shop))) as name:
        config = Config(default_runner=name, repeat=10, max_spend_usd=ceiling, concurrency=concurrency)
        report = trio.run(
            partial(run, plan(SUITE, config)), clock=trio.testing.MockClock(autojump_threshold=0)
        )

    assert max(shop.billed_at_start) < ceiling
    assert report.spend_ceiling.spent_usd == shop.billed < ceiling + 9 * concurrency
    assert len(report.outcomes) + len(report.not_run) == 20
    assert shop.billed >= ceiling or not report.not_run
