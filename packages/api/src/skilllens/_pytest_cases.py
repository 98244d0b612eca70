"""Each eval case as a pytest item. One open run serves the session, so they share a store entry and a spend ceiling."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from skilllens_engine import Job, Plan, Run, plan
from skilllens_engine._internal import retry_expected_failures
from skilllens_records import Origin, Report, RunFacts
from skilllens_reporting import render_console
from skilllens_schema import Case, Config, Suite, UserError, find_config, load_config, load_suite
from skilllens_scoring import build_report

from ._blocking import BlockingRun, blocking_run
from ._storing import Storing


class CaseItem(pytest.Item):
    """A case with all its repetitions, on every runner."""

    def __init__(self, *, cases: "SkillCases", skill_name: str, case: Case, **options: Any) -> None:
        super().__init__(**options)
        self.key = (skill_name, case.name)
        self.extra_keyword_matches |= {skill_name, *case.tags}
        self._cases, self._case = cases, case

    def runtest(self) -> None:
        if self._case.skip:
            pytest.skip(self._case.skip)
        report = self._cases.run(self)
        if not report.gate.passed:
            pytest.fail(
                render_console(report, full_output=self._cases.config.full_output, color=False), pytrace=False
            )
        if self._case.xfail:
            pytest.xfail(self._case.xfail)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.location.line - 1, " :: ".join(self.key)


class SkillCases:
    """The plug-in's hooks, once the flag is given."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths, self._stack = paths, ExitStack()
        with _as_usage_error():
            self._config_file = find_config()
            # A test has one verdict of its own, so there is no second arm and no allowance for failures.
            alone = load_config(self._config_file).without_baseline()
            self.config: Config = replace(alone, min_pass_rate=None, per_skill_min={}, fail_on_error=True)
            self._suite = load_suite(paths, config=self.config)
        if not any(evals.cases for evals in self._suite.skills):
            raise pytest.UsageError(f"--skill-lens found no eval case in {', '.join(paths)}")
        self._jobs: dict[tuple[str, str], list[Job]] = {}
        self._opened: BlockingRun | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """First, so that `-k` and its kin then see these items."""
        for evals in self._suite.skills:
            for case in evals.cases:
                path = Path(case.location.path).absolute()
                place = {
                    "path": path,
                    "nodeid": f"{os.path.relpath(path, session.config.rootpath)}::{case.name}",
                }
                own = {"cases": self, "skill_name": evals.skill.name, "case": case}
                items.append(CaseItem.from_parent(session, name=case.name, **place, **own))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Iterator[None]:
        """What would make a run fail is found before the first test, as by `skill-lens run`."""
        chosen = {item.key for item in session.items if isinstance(item, CaseItem)}
        with self._stack:
            if chosen and not session.config.option.collectonly:
                with _as_usage_error():
                    self._open(plan(_only(self._suite, chosen), self.config))
            return (yield)

    def run(self, item: CaseItem) -> Report:
        """The report on one case. Its gate passes only if every trial was run and scored."""
        assert self._opened
        run, jobs = self._opened.run, self._jobs.pop(item.key, None) or self._jobs_by_case()[item.key]
        skipped = len(run.not_run)
        outcomes = self._opened.do(partial(Run.trials, jobs=jobs))
        outcomes += self._opened.do(partial(retry_expected_failures, among=[item.key]))
        facts = RunFacts(run_id=run.plan.facts.run_id, not_run=tuple(run.not_run[skipped:]))
        return build_report(outcomes, facts, self.config, run.plan.cases)

    def _open(self, planned: Plan) -> None:
        origin = Origin(
            command=("pytest", "--skill-lens"), cwd=str(Path.cwd()), options={"paths": self._paths}
        )
        self._opened = self._stack.enter_context(blocking_run(planned, Storing(), origin, self._config_file))
        self._stack.callback(self._opened.do, self._write_off_the_rest)
        self._jobs = self._jobs_by_case()

    def _jobs_by_case(self) -> dict[tuple[str, str], list[Job]]:
        assert self._opened
        jobs: dict[tuple[str, str], list[Job]] = {}
        for job in self._opened.run.plan.first_round():
            jobs.setdefault((job.trial.id.skill_name, job.case.name), []).append(job)
        return jobs

    async def _write_off_the_rest(self, run: Run) -> None:
        """After `-x`, the stored run must not look complete."""
        if left := [job for jobs in self._jobs.values() for job in jobs]:
            run.stop("caller", "pytest ended before these cases")
            await run.trials(left)


def _only(suite: Suite, chosen: set[tuple[str, str]]) -> Suite:
    """Every skill stays, since one may be another's rival."""
    skills = (
        replace(evals, cases=tuple(case for case in evals.cases if (evals.skill.name, case.name) in chosen))
        for evals in suite.skills
    )
    return replace(suite, skills=tuple(skills))


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise pytest.UsageError(str(error)) from None
