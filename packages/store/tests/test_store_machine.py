"""Any order of recording, crashing, resuming, reusing and pruning loses and doubles nothing."""

import hashlib
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from skilllens_records import File, Origin, Outcome, Recording, RunnerSettings, Trial, TrialId
from skilllens_store import Store, prune, repair

CASES = st.sampled_from("abcd")


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.store = Store(self.folder, create=True)
        self.journal = None
        self.serial = count()
        self.kept = {}
        """For each run, the content of each committed trial."""
        self.paid = {}

    def teardown(self):
        self.die()
        self.store.__exit__()
        self.stack.close()

    def die(self):
        if self.journal:
            self.journal.close()
        self.store.__exit__()
        self.store, self.journal = Store(self.folder), None

    def record(self, case):
        content = f"{next(self.serial) % 3}".encode()
        file = File(path="out", content=content, digest=hashlib.sha256(content).hexdigest())
        trial = Trial(id=TrialId("s", case, "r"), runner=RunnerSettings(name="r"), prompts=(case,))
        return self.journal.record(trial, Recording(files=(file,)), case.encode()), content

    def score(self, case, key):
        self.journal.score(Outcome(skill_name="s", case_name=case, runner="r", status="passed"), key)

    @precondition(lambda self: not self.journal)
    @rule()
    def begin(self):
        self.journal = self.store.begin(f"run{next(self.serial)}", "plan", Origin())
        self.kept[self.journal.run_id], self.paid[self.journal.run_id] = {}, []

    @precondition(lambda self: not self.journal and self.kept)
    @rule()
    def resume(self):
        self.journal = self.store.resume("plan")
        assert self.journal.run_id == list(self.kept)[-1]

    @precondition(lambda self: self.journal)
    @rule(case=CASES, scored=st.booleans())
    def pay(self, case, scored):
        if case not in self.kept[self.journal.run_id]:
            key, self.kept[self.journal.run_id][case] = self.record(case)
            self.paid[self.journal.run_id].append(case)
            if scored:
                self.score(case, key)
            self.journal.commit()

    @precondition(lambda self: self.journal)
    @rule(case=CASES)
    def reuse_or_rescore(self, case):
        own = self.store.trials(self.journal.run_id).get(TrialId("s", case, "r"))
        if entry := own or next(iter(self.store.matching(case.encode(), 0)), None):
            self.score(case, entry.key)
            self.journal.commit()
            self.kept[self.journal.run_id][case] = self.store.recording(entry.key).files[0].content

    @precondition(lambda self: self.journal)
    @rule(case=CASES)
    def crash_before_a_commit(self, case):
        self.score(case, self.record(case)[0])
        self.die()

    @precondition(lambda self: not self.journal and self.kept)
    @rule(data=st.data(), repaired=st.booleans())
    def prune_a_run(self, data, repaired):
        if repaired:
            repair(self.store)
        run_id = data.draw(st.sampled_from(list(self.kept)))
        prune(self.store, [run_id])
        del self.kept[run_id], self.paid[run_id]

    @invariant()
    def every_committed_trial_is_there_once(self):
        assert [run.id for run in self.store.runs()] == list(self.kept)[::-1]
        for run_id, expected in self.kept.items():
            trials = self.store.trials(run_id)
            assert {
                id.case_name: self.store.recording(entry.key).files[0].content for id, entry in trials.items()
            } == expected
            assert [entry.id.case_name for entry in self.store.paid_for(run_id)] == self.paid[run_id]
            scored = [outcome.case_name for outcome in self.store.outcomes(run_id)]
            assert len(scored) == len(set(scored))


TestStore = Machine.TestCase
TestStore.settings = settings(max_examples=40, stateful_step_count=25)
