"""The search for a better description or body. Only its last comparison, on cases that it never used, is the gain."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import Any, NamedTuple

from msgspec.structs import replace

from skilllens_records import Entrant, Optimization, Outcome
from skilllens_schema import Case
from skilllens_scoring._internal import Unreadable, only_object

from .._execution.run import Run
from .._planning.subjects import Subject
from .bench import Bench, Improvement, Version, job_for
from .optimize_plan import PROPOSALS, RETESTS, OptimizationPlan
from .proposer import Proposal, question
from .versions import SkillText, diff, edited, text_of

# Each round has repetitions of its own, so that a leader's luck in one is not carried into the next.
_INDICES_A_ROUND = 100
_LOST = "it did no better on the cases to choose by"
_CLEAR_THEFT = 2


class _Entrant(NamedTuple):
    name: str
    version: Version

    @property
    def arm(self) -> str:
        return f"version-{self.version.digest[-8:]}"


async def optimize(run: Run, design: OptimizationPlan) -> Improvement:
    """The result goes into the run's report."""
    search = _Search(Bench(run, design.max_trials), design)
    best, bench, original = await search.best(), search.bench, design.original
    is_incomplete = bench.is_incomplete or search.proposer_broke
    figures: dict[str, Any] = {"verdict": "incomplete" if is_incomplete else "unchanged"}
    if best.version is not original and not is_incomplete:
        figures = await bench.compare(best.version, original, design.cases.untouched, design.repeats.final)
        figures |= {"diff": diff(original, best.version), "winner": best.name}
        search.fates[best.name] = "it won, and went on to the untouched cases"
    found = Optimization(
        skill_name=design.cases.choose[0].skill_name,
        target=design.target,
        trials=bench.trials,
        is_sound=figures["verdict"] == "better",
        notes=(*bench.notes(), *search.notes),
        entrants=tuple(Entrant(name=name, fate=fate) for name, fate in search.fates.items()),
        split={job: tuple(each.case.name for each in own) for job, own in design.cases._asdict().items()},
        **figures,
    )
    run.conclude(replace(run.plan.facts, optimization=found))
    return Improvement(original, best.version if found.is_sound else None)


class _Search:
    def __init__(self, bench: Bench, design: OptimizationPlan) -> None:
        self.bench, self._design = bench, design
        self.fates: dict[str, str] = {}
        self.notes: list[str] = []
        self.proposer_broke = False
        self._original = _Entrant("the original", design.original)
        self._proposed: dict[str, str] = {}
        """The text of each proposal, by its name."""
        self._seen = {design.original.digest}
        if design.target == "description" and not design.guarded:
            self.notes.append(
                "no other skill has queries, so one that this description takes from them would not be seen"
            )

    async def best(self) -> _Entrant:
        design, leader = self._design, self._original
        field = [
            each
            for name, text in design.tried.items()
            if (each := self._admit(name, text, is_proposed=False))
        ]
        for number in range(max(1, design.rounds)):
            failures = await self._failures(leader, number) if design.rounds else []
            if design.rounds and not failures and not self.bench.is_incomplete:
                self.notes.append(
                    f"{leader.name} fails none of the cases to learn from, so nothing more was proposed"
                )
            field += await self._proposals(leader, failures, number) if failures else []
            if field and not self._is_over:
                leader = await self._winner(leader, field, number)
            if self._is_over or not failures:
                break
            field = []
        return leader

    @property
    def _is_over(self) -> bool:
        return self.bench.is_incomplete or self.proposer_broke

    def _admit(self, name: str, text: SkillText, *, is_proposed: bool) -> _Entrant | None:
        vetter = self._design.vetter
        objection = vetter.objection(text, is_proposed=is_proposed)
        version = edited(self._design.original, text, read=vetter.read(text))
        objection = objection or ("it is the same as another" if version.digest in self._seen else "")
        self._seen.add(version.digest)
        self.fates[name] = f"refused: {objection}" if objection else "it was not tried"
        return None if objection else _Entrant(name, version)

    async def _failures(self, leader: _Entrant, number: int) -> list[tuple[Case, Outcome]]:
        """One of each case to learn from that has any."""
        learn, start = self._design.cases.learn, number * _INDICES_A_ROUND
        repeats = range(start, start + self._design.repeats.learning)
        jobs = [job_for(each, leader.arm, index, leader.version) for index in repeats for each in learn]
        ended = zip(jobs, await self.bench.outcomes(jobs), strict=True)
        return list(
            {
                job.case.name: (job.case, each) for job, each in ended if each and each.status == "failed"
            }.values()
        )

    async def _proposals(
        self, leader: _Entrant, failures: Sequence[tuple[Case, Outcome]], number: int
    ) -> list[_Entrant]:
        design, found, unreadable = self._design, list[_Entrant](), []
        first, text = design.cases.learn[0].candidate, text_of(leader.version)
        for count in range(number * PROPOSALS, (number + 1) * PROPOSALS):
            if self._is_over:
                break
            name, attempts = (
                f"proposal {count + 1}",
                {said: self.fates[each] for each, said in self._proposed.items()},
            )
            asked = question(
                design.target, leader.version, first.rivals, failures, attempts, design.vetter.most_chars
            )
            about = replace(first.id, case_name="proposal", repeat_index=count)
            answer = await self.bench.run.ask(asked, about, "author")
            if answer.fault:
                self.notes.append(f"the proposer gave no edit: {answer.fault.message}")
                self.proposer_broke = True
                break
            try:
                said = self._proposed[name] = only_object(answer.output, Proposal).text
            except Unreadable as reason:
                self.fates[name] = f"refused: {reason}"
                unreadable.append((asked, about))
                continue
            new = text.with_body(said) if design.target == "body" else text.with_description(said)
            found += filter(None, [self._admit(name, new, is_proposed=True)])
        if not (self._proposed or self._is_over):
            self.notes.append("the proposer gave no edit: none of its answers could be read")
            self.proposer_broke = True
            for asked, about in unreadable:
                self.bench.run.discard(asked, about, "author")
        return found

    async def _winner(self, holder: _Entrant, field: list[_Entrant], number: int) -> _Entrant:
        """The best that takes no rival's queries."""
        entrants = [holder, *field]
        self.fates |= {each.name: _LOST for each in entrants if each is not self._original}
        while (leader := await self._heats(entrants, number)) is not holder and not self._is_over:
            if not (robbed := await self._robbed_by(leader)):
                self.fates[leader.name] = "it leads"
                return leader
            self.fates[leader.name] = f"refused: it takes queries from {', '.join(robbed)}"
            entrants.remove(leader)
        if holder is not self._original:
            self.fates[holder.name] = "it leads"
        return holder

    async def _heats(self, entrants: list[_Entrant], number: int) -> _Entrant:
        """The weaker half drops out after each. In a tie, the one that was there first goes on."""
        choose, start, repeats = self._design.cases.choose, number * _INDICES_A_ROUND, 0
        for heat, more in enumerate(self._design.repeats.heats):
            if len(entrants) == 1 or self._is_over:
                break
            repeats += more
            places = [(each, index) for index in range(start, start + repeats) for each in choose]
            jobs = [
                job_for(each, entrant.arm, index, entrant.version)
                for each, index in places
                for entrant in entrants
            ]
            credits = await self.bench.credits(jobs)
            rates = [_mean(credits[at :: len(entrants)]) for at in range(len(entrants))]
            unmeasured = (each.name for each, rate in zip(entrants, rates, strict=True) if rate < 0)
            self.fates |= {
                name: "none of its trials gave a result" for name in unmeasured if name in self.fates
            }
            going_on = (max(2, ceil(len(entrants) / 2)), 2, 1)[heat]
            ranked = sorted(range(len(entrants)), key=lambda at: -rates[at])
            entrants = [entrants[at] for at in sorted(ranked[:going_on])]
        return entrants[0]

    async def _robbed_by(self, entrant: _Entrant) -> list[str]:
        """Each rival's query is asked once. One that goes to this skill is asked again, of both versions."""
        guarded, robbed = self._design.guarded, dict[str, None]()
        for subject, taken in zip(guarded, await self._takes(entrant, guarded, 0), strict=True):
            if taken:
                now, before = [
                    sum([(await self._takes(each, [subject], 1 + index))[0] for index in range(RETESTS)])
                    for each in (entrant, self._original)
                ]
                if now - before >= _CLEAR_THEFT:
                    robbed[subject.skill_name] = None
        return list(robbed)

    async def _takes(self, entrant: _Entrant, subjects: Sequence[Subject], index: int) -> list[bool]:
        """A trial without a result counts against an edit, and not against the original."""
        jobs = [job_for(each, entrant.arm, index, entrant.version, as_rival=True) for each in subjects]
        name, unknown = entrant.version.name, entrant is not self._original
        return [name in each.skills_loaded if each else unknown for each in await self.bench.outcomes(jobs)]


def _mean(credits: Sequence[float | None]) -> float:
    known = [each for each in credits if each is not None]
    return fmean(known) if known else -1.0
