"""What the store costs, and how it scales."""

import time

from skilllens_engine import Keeping, plan
from skilllens_engine._history.ledger import Ledger
from skilllens_records import Message, Origin, Outcome, Recording, Session
from skilllens_schema import Config, load_suite
from skilllens_store import Store

from . import suites
from .harness import Metric, expect, timed
from .solo import Figure

CASES = 100
PAID_TRIALS = 5_000
LONG_BODY = "A line that only the transcript holds. " * 500


def benchmark(project, model):
    suites.write_skill(project, "orders", range(CASES))
    small, large = (run(project, trials) for trials in (10_000, 100_000))
    yield Figure("100,000 stored trials against 10,000", large[Metric.WALL] / small[Metric.WALL], "times", 11)
    yield Figure("The store, per trial committed on its own", commit_milliseconds(project), "ms", 1)

    project.skill(
        "long",
        body=LONG_BODY,
        cases=[{"name": "c", "task": "t", "assertions": [{"kind": "contains", "value": "done"}]}],
    )
    few, many = (
        timed(project, "run", "long", *model.flags, "--repeat", n, "--concurrency", 16).cost[Metric.RSS]
        for n in (200, 1_200)
    )
    yield Figure(
        f"Memory per further trial, each with a {len(LONG_BODY) / 1000:.0f} kB transcript",
        many - few,
        "kB",
        len(LONG_BODY) / 2000,
    )


def run(project, trials):
    done = timed(project, "run", "orders", "--repeat", trials // CASES, "--store", f"store-{trials}")
    expect("trials passed", suites.passed(done), trials)
    return done.cost


def commit_milliseconds(project):
    """Through the engine's own keeper: fingerprint, recording, outcome and two commits."""
    planned = plan(load_suite([project.root / "skills/orders"]), Config())
    trials = [job.trial for subject in planned.subjects for job in subject.jobs(range(PAID_TRIALS // CASES))]
    recording = Recording(sessions=(Session(events=(Message("system", LONG_BODY[:4000]),), output="done"),))
    with Store(project.root / "paid", create=True) as store:
        journal = store.begin("run", "plan", Origin())
        keeper, started = (
            Ledger(Keeping(store=store), journal, {}, spends=True, is_resumed=False),
            time.perf_counter(),
        )
        for trial in trials:
            keeper.keep(trial, recording)
            id = trial.id
            outcome = Outcome(
                skill_name=id.skill_name,
                case_name=id.case_name,
                runner=id.runner,
                repeat_index=id.repeat_index,
                status="passed",
            )
            keeper.keep_outcome(outcome, has_checks=True)
        seconds = time.perf_counter() - started
        journal.close()
        expect("trials stored", store.run().trials, PAID_TRIALS)
    return 1000 * seconds / PAID_TRIALS
