"""Two stored runs as the arms of one comparison. No agent is called."""

from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import BASELINE, CANDIDATE, NotRun, Outcome, Report, RunFacts, TrialId
from skilllens_schema import Case, Config, UserError
from skilllens_schema._internal import counted, listing
from skilllens_scoring import build_report
from skilllens_store import Store

from .differences import setup_differences, task_differences
from .outline import Outline, PlannedCase, stored_report

_OTHER_TIMES = "the runs are from different times, so they also differ by whatever else changed between them"


class RunComparison(Struct, frozen=True, kw_only=True):
    """The new run is the candidate, and the old one its baseline."""

    old: str
    new: str
    report: Report
    """Its gate is that of `--fail-on-regression`."""
    differences: tuple[str, ...]


class _Side:
    """One run's candidate trials."""

    def __init__(self, store: Store, name: str) -> None:
        self.run = store.run(name)
        self.report: Report = stored_report(store, self.run.id)
        self.entries = store.trials(self.run.id)
        outline = store.outline(self.run, Outline)
        cases = outline.cases if outline else ()
        self.planned: Mapping[TrialId, PlannedCase] = {
            TrialId(each.skill_name, each.case["name"], each.runner): each for each in cases
        }
        self.trials: dict[TrialId, list[Outcome | NotRun]] = {}
        results: list[Outcome | NotRun] = [*self.report.outcomes, *self.report.not_run]
        for trial in (each for each in results if each.arm == CANDIDATE):
            self.trials.setdefault(replace(trial.id, repeat_index=0), []).append(trial)
        self.runners = list(dict.fromkeys(id.runner for id in self.trials))

    def first_round(self, id: TrialId) -> int:
        """Later rounds went to the cases that looked extreme, and would bias a comparison."""
        return self.planned[id].repeat if id in self.planned else len(self.trials[id])

    def served(self, runner: str) -> list[str]:
        outcomes = (each for each in self.report.outcomes if each.runner == runner and each.arm == CANDIDATE)
        return sorted({each.model for each in outcomes if each.model})

    def version(self, runner: str) -> str:
        return next((each.version for each in self.report.products if each.name == runner), "")

    def check_ids(self, id: TrialId) -> set[str]:
        outcomes = (each for each in self.trials[id] if isinstance(each, Outcome))
        return {check.id for each in outcomes for score in each.scores for check in score.checks}


def compare_runs(store: Store, old: str, new: str) -> RunComparison:
    """Only cases that both runs asked and graded alike are compared. Raises `UserError` if there is none."""
    before, after = _Side(store, old), _Side(store, new)
    if before.run.id == after.run.id:
        raise UserError(f"both names are of the run {after.run.id}")
    pairing = _Pairing(store, before, after)
    if not pairing.trials:
        raise UserError(
            f"the runs have no case in common that can be compared: {'; '.join(pairing.differences())}"
        )
    facts = RunFacts(
        run_id="",
        partial=_gap(before, after, pairing),
        not_run=tuple(each for each in pairing.trials if isinstance(each, NotRun)),
    )
    outcomes = [replace(each, reused_from="") for each in pairing.trials if isinstance(each, Outcome)]
    config = Config(baseline="previous", fail_on_regression=True, fail_on_error=False)
    return RunComparison(
        old=before.run.id,
        new=after.run.id,
        report=build_report(outcomes, facts, config, pairing.cases),
        differences=(*pairing.differences(), _OTHER_TIMES),
    )


def _gap(before: _Side, after: _Side, pairing: "_Pairing") -> str:
    """Why a regression could have gone unseen."""
    if after.report.partial:
        return after.report.partial
    in_both = {id.skill_name for id in before.trials} & {id.skill_name for id in after.trials}
    unseen = sorted(in_both - {each.skill_name for each in pairing.trials})
    return f"no case of {listing(unseen)} could be compared" if unseen else ""


class _Pairing:
    def __init__(self, store: Store, before: _Side, after: _Side) -> None:
        self.trials: list[Outcome | NotRun] = []
        self.cases: dict[tuple[str, str], Case] = {}
        self._store, self._before, self._after = store, before, after
        self._setup: dict[str, dict[str, None]] = {}
        self._left_out: dict[str, list[str]] = {}
        self._shared = 0
        # One runner on each side is one agent that changed, whatever it is called.
        one_each = len(before.runners) == len(after.runners) == 1
        self._then = {name: before.runners[0] if one_each else name for name in after.runners}
        earlier = {id: replace(id, runner=self._then[id.runner]) for id in after.trials}
        for id, then in earlier.items():
            if why := self._objection(then, id):
                self._left_out.setdefault(why, []).append(f"{id.skill_name} :: {id.case_name}")
            else:
                self._add(then, id)
        for id in sorted(before.trials.keys() - earlier.values(), key=repr):
            self._left_out.setdefault("only in the old run", []).append(f"{id.skill_name} :: {id.case_name}")

    def differences(self) -> Iterator[str]:
        before, after = self._before, self._after
        for now, then in self._then.items():
            parts = {
                "the runner": (then, now),
                f"the served model of {now}": (", ".join(before.served(then)), ", ".join(after.served(now))),
                f"the version of {now}": (before.version(then), after.version(now)),
            }
            for what, (old, new) in parts.items():
                if old != new and then in before.runners:
                    yield f"{what} differs: {old or 'unknown'}, and then {new or 'unknown'}"
        yield from (f"{skill} differs in {'; '.join(found)}" for skill, found in self._setup.items() if found)
        yield from (
            f"run {side.run.id} is partial: {side.report.partial}"
            for side in (before, after)
            if side.report.partial
        )
        judges = [side.report.judge for side in (before, after)]
        if judges[0] != judges[1]:
            old, new = (f"{each.runner} {each.model}".strip() if each else "none recorded" for each in judges)
            yield f"the judges differ, which can move any rubric's result: {old}, and then {new}"
        yield from (
            f"cases {why}, and not compared: {listing(names)}" for why, names in self._left_out.items()
        )
        if self._shared:
            yield f"both runs have the same recording for {counted(self._shared, 'trial')}, which can show no change"

    def _objection(self, then: TrialId, now: TrialId) -> str:
        before, after = self._before, self._after
        if then not in before.trials:
            return "only in the new run"
        digests = [
            side.planned[id].checks if id in side.planned else ""
            for side, id in ((before, then), (after, now))
        ]
        ids = before.check_ids(then), after.check_ids(now)
        if digests[0] != digests[1] if all(digests) else all(ids) and ids[0] != ids[1]:
            return "with other checks"
        if then in before.entries and now in after.entries:
            old, new = (
                self._store.trial(each.key, contents=False)
                for each in (before.entries[then], after.entries[now])
            )
            if task_differences(old, new):
                return "with another task"
            self._setup.setdefault(now.skill_name, {}).update(dict.fromkeys(setup_differences(old, new)))
        return ""

    def _add(self, then: TrialId, now: TrialId) -> None:
        before, after = self._before, self._after
        rounds = min(before.first_round(then), after.first_round(now))
        old, new = (
            [each for each in trials if each.repeat_index < rounds]
            for trials in (before.trials[then], after.trials[now])
        )
        self.trials += [*new, *(replace(each, arm=BASELINE, runner=now.runner) for each in old)]
        keys = [
            {side.entries[each.id].key for each in own if each.id in side.entries}
            for side, own in ((before, old), (after, new))
        ]
        self._shared += len(keys[0] & keys[1])
        if planned := after.planned.get(now):
            self.cases[now.skill_name, now.case_name] = msgspec.convert(planned.case, Case)
