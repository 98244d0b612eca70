"""`run --watch`: after each save, a run of what the edit can affect. The store spares every trial that it can."""

import dataclasses
import threading
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue

import watchfiles
from msgspec.structs import replace

from skilllens._internal import default_store
from skilllens_engine import Plan
from skilllens_engine._internal import Signatures, affected, signatures
from skilllens_records import Origin, Report
from skilllens_schema import InvalidInput, UserError, find_config
from skilllens_schema._internal import counted, first_error, listing, repository_root

from . import _collector
from ._exit import Exit
from ._request import Request, narrowed
from ._running import exit_code, report_on
from ._terminal import tell

# An editor saves in several steps, and these are the quiet that ends them and the longest wait for it.
_QUIET_MS, _LONGEST_MS = 25, 400


class Watch:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._storing = dataclasses.replace(request.storing, reuse=True)
        self._known: Signatures = {}
        self._failed: set[tuple[str, str]] | None = None
        self._left_open: set[tuple[str, str]] = set()
        self._complaint = ""
        self._spent = 0.0

    def run(self) -> int:
        """Until Ctrl-C or the ceiling."""
        request = self._request
        config_file = request.flags.config or find_config()
        named = (*request.flags.load().places(request.paths), request.evals, config_file)
        folders = {repository_root(Path(path)) for path in named if path and Path(path).exists()}
        store = request.storing.store or default_store(config_file)
        with closing(_saves(folders or {Path.cwd()}, store.resolve())) as saves:
            for _ in saves:
                try:
                    if (code := self._after_a_save()) is not None:
                        return code
                except (UserError, ExceptionGroup) as error:
                    if not isinstance(cause := first_error(error), UserError):
                        raise
                    self._complain(str(cause) if isinstance(cause, InvalidInput) else f"error: {cause}")
                _collector.release()
        return Exit.OK

    def _after_a_save(self) -> int | None:
        """The exit code, if the watch is over."""
        whole, origin = self._request.plan()
        now = signatures(whole)
        if not (edited := {key for key in now if now[key] != self._known.get(key)}):
            self._known = now
            self._complain(
                "\n".join(whole.facts.unreadable) or ("" if now else "There is no case to run yet.")
            )
            return None
        plan = affected(whole, edited | self._left_open)
        report = self._run(
            plan, origin if len(plan.subjects) == len(whole.subjects) else narrowed(origin, plan.cases)
        )
        # What an outage or a stop left open goes along with the next edit.
        self._left_open = {
            (case.skill_name, case.case_name) for case in report.cases if case.errored or case.not_run
        }
        self._known = now
        self._complaint = "\n".join(whole.facts.unreadable)
        if code := exit_code(report, 0):
            return code
        ceiling = whole.config.max_spend_usd
        spent = f"${self._spent:.4f} spent so far" + (f", of ${ceiling:g}" if ceiling else "")
        if ceiling and self._spent >= ceiling:
            tell(f"The watch has ended at --max-spend: {spent}.")
            return Exit.FAILED
        failing = len((self._failed or set()) & now.keys())
        tell(f"\nWatching; {failing} of {counted(len(now), 'case')} failing; {spent}. Ctrl-C ends it.")
        return None

    def _run(self, plan: Plan, origin: Origin) -> Report:
        request = self._request
        if self._failed is None:
            self._failed = request.failed_last_time(plan.config)
        notes = plan.facts.notes
        if others := sorted((self._failed & self._known.keys()) - plan.cases.keys()):
            notes += (
                f"only what the edit can affect was run; these still fail: {listing([*map(' :: '.join, others)])}",
            )
        plan = replace(plan, spent_usd=self._spent, facts=replace(plan.facts, notes=notes))
        with self._storing.opened(origin, request.flags.config) as keeping:
            report = report_on(
                plan, keeping, request.outputs, as_json=False, first=self._failed, otel=request.otel
            )
        self._spent += report.spend_usd
        self._failed -= plan.cases.keys()
        self._failed |= {(case.skill_name, case.case_name) for case in report.cases if case.needs_attention}
        return report

    def _complain(self, problem: str) -> None:
        """Once, however many other files are saved meanwhile."""
        if problem != self._complaint:
            tell(f"{problem or 'That is mended.'}\nWatching. Ctrl-C ends it.")
        self._complaint = problem


def _saves(folders: set[Path], store: Path) -> Generator[None, None, None]:
    """Once when the watch has begun, and then whenever files have changed since it last yielded."""
    news: SimpleQueue[OSError | None] = SimpleQueue()
    ended = threading.Event()

    def listen() -> None:
        changes = watchfiles.watch(
            *folders,
            watch_filter=watchfiles.DefaultFilter(ignore_paths=[store]),
            step=_QUIET_MS,
            debounce=_LONGEST_MS,
            stop_event=ended,
            rust_timeout=_QUIET_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            for count, changed in enumerate(changes):
                if changed or not count:
                    news.put(None)
        except OSError as error:
            news.put(error)

    listener = threading.Thread(target=listen)
    listener.start()
    try:
        while not (failure := news.get()):
            while not news.empty():
                failure = news.get() or failure
            if failure:
                break
            yield
        raise UserError(f"the files cannot be watched: {failure}; set WATCHFILES_FORCE_POLLING=1")
    finally:
        ended.set()
        listener.join()
