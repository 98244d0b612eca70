"""Hands scored trials to a thread that sends them, so that no trial waits for the collector."""

import threading
import time
from queue import SimpleQueue

from msgspec.structs import replace

from skilllens_engine import Plan, Sink
from skilllens_records import Outcome, Recording, Trial, TrialId
from skilllens_schema._internal import counted
from skilllens_store import Store

from .collector import Collector
from .spans import Scored

_PATIENCE_SECONDS = 3
_TRIALS_IN_A_REQUEST = 50


class TraceSink(Sink):
    def __init__(self, collector: Collector, store: Store) -> None:
        self._collector, self._store = collector, store
        self._run_id = ""
        self._earlier: set[TrialId] = set()
        self._unscored: dict[TrialId, tuple[Trial, Recording, int]] = {}
        self._queue: SimpleQueue[Scored | None] = SimpleQueue()
        self._due = self._sent = 0
        self._failure = ""
        # A daemon, so that a request that hangs does not hold the process.
        self._sender = threading.Thread(target=self._send_all, daemon=True)
        self._sender.start()

    def started(self, plan: Plan) -> None:
        self._run_id = plan.facts.run_id
        # A resumed run scores these again.
        self._earlier = {each.id for each in self._store.outcomes(self._run_id) if each.status != "errored"}

    def recorded(self, trial: Trial, recording: Recording) -> None:
        # To send a stored trial again would count its tokens twice.
        if not recording.reused_from and trial.id not in self._earlier:
            light = replace(recording, files=(), repository=(), exchanges=())
            self._unscored[trial.id] = replace(trial, workspace=None), light, time.time_ns()

    def scored(self, outcome: Outcome) -> None:
        if recorded := self._unscored.pop(outcome.id, None):
            self._due += 1
            self._queue.put(Scored(self._run_id, outcome, *recorded))

    def close(self) -> str:
        """Wait for as long as traces keep arriving. The result is a warning, or empty."""
        self._queue.put(None)
        sent = -1
        while self._sent > sent:
            sent = self._sent
            self._sender.join(_PATIENCE_SECONDS)
        if sent == self._due:
            return ""
        why = self._failure or self._collector.complaints.first or f"no answer in {_PATIENCE_SECONDS} s"
        return (
            f"--otel: the collector did not take all of {self._due - sent} of {counted(self._due, 'trace')}: {why.rstrip('.')}. "
            "The results are not affected; check OTEL_EXPORTER_OTLP_ENDPOINT"
        )

    def _send_all(self) -> None:
        while True:
            taken = [self._queue.get()]
            while len(taken) < _TRIALS_IN_A_REQUEST and not self._queue.empty():
                taken.append(self._queue.get())
            trials = [each for each in taken if each]
            try:
                if self._collector.send(trials):
                    self._sent += len(trials)
            except Exception as error:
                # Whatever breaks here, the run's results stand.
                self._failure = f"{type(error).__name__}: {error}"
            if taken[-1] is None:
                return
