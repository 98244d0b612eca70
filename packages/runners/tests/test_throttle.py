"""The throttle against several kinds of rate limit, on a simulated clock."""

import random
from collections import Counter, deque

import pytest
import trio
import trio.testing

from skilllens_records import RunnerSettings
from skilllens_runners import RunnerFault
from skilllens_runners._models.endpoint import RequestFailed
from skilllens_runners._models.retry import Retrier

CASES, RATE = 1_000, 20


def sliding_window(requests=RATE, seconds=1):
    admitted = deque(maxlen=requests)

    def admits(now):
        if is_free := len(admitted) < requests or admitted[0] <= now - seconds:
            admitted.append(now)
        return is_free

    return admits


def fixed_window():
    admitted = Counter()

    def admits(now):
        admitted[int(now)] += 1
        return admitted[int(now)] <= RATE

    return admits


def token_bucket(size):
    full_at = 0

    def admits(now):
        nonlocal full_at
        if is_free := full_at - now <= (size - 1) / RATE + 1e-9:
            full_at = max(full_at, now) + 1 / RATE
        return is_free

    return admits


def simulate(admits, latency, retry_after, cases=CASES, concurrency=256):
    """When each request was answered, and how many were refused."""
    answered, refused = [], []

    async def request():
        await trio.sleep(0.002)
        if not admits(trio.current_time()):
            refused.append(trio.current_time())
            raise RequestFailed("slow down", 429, retry_after)
        await trio.sleep(latency)

    async def work(retrier, queue):
        for _ in queue:
            await retrier.send(request)
            answered.append(trio.current_time())

    async def main():
        retrier, queue = Retrier(RunnerSettings(name="model")), iter(range(cases))
        async with trio.open_nursery() as nursery:
            for _ in range(concurrency):
                nursery.start_soon(work, retrier, queue)

    random.seed(0)
    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
    return answered, len(refused)


@pytest.mark.parametrize(("latency", "retry_after"), [(0, 0), (0.2, None), (2, 1)])
@pytest.mark.parametrize(
    "limit",
    [sliding_window, fixed_window, lambda: token_bucket(RATE), lambda: token_bucket(3)],
    ids=["sliding", "fixed", "bucket", "small bucket"],
)
def test_a_rate_limit_is_used_well_and_not_hammered(limit, latency, retry_after):
    answered, refused = simulate(limit(), latency, retry_after)
    assert len(answered) == CASES
    assert answered[-1] <= 1.3 * CASES / RATE
    assert refused < CASES / 2


def test_it_recovers_when_the_limit_lifts():
    limited = sliding_window()
    answered, _ = simulate(lambda now: now > 10 or limited(now), 1, 1, cases=10_000)
    last_seconds = [time for time in answered if answered[-1] - 6 < time <= answered[-1] - 1]
    assert len(last_seconds) > 5 * 240
    assert answered[-1] < 80


@pytest.mark.parametrize("concurrency", [1, 8, 64])
def test_a_limit_by_the_minute_is_waited_out_with_no_retry_after(concurrency):
    answered, refused = simulate(sliding_window(20, 60), 0.05, None, 100, concurrency)
    assert len(answered) == 100
    assert answered[-1] <= 5 * 60
    assert refused < 2 * answered[-1]


@pytest.mark.parametrize("share", [0.02, 0.05])
def test_stray_refusals_cost_little_more_than_their_own_pauses(share):
    answered, refused = simulate(lambda _: random.random() > share, 0.2, None, 2_000, 16)
    assert answered[-1] <= 1.2 * (2_000 * 0.2 + refused) / 16


def test_refusals_that_never_end_become_faults():
    with pytest.RaisesGroup(RunnerFault, flatten_subgroups=True):
        simulate(lambda now: now < 1, 0.2, None, 100, 1)
