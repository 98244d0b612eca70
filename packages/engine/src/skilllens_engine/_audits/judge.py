"""Can this judge be believed?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import (
    Check,
    Confusion,
    Disagreement,
    JudgeAudit,
    JudgeFigures,
    Question,
    Rate,
    Recording,
    RunFacts,
    RunnerSettings,
    TrialId,
)
from skilllens_runners._internal import takes_images
from skilllens_schema import Case, Config, UserError
from skilllens_schema._internal import counted
from skilllens_scoring._internal import judge_figures, score_rubric, share

from .._execution.run import Run
from .._execution.spend import refuse_unpriced
from .._planning.agents import judge_settings
from .._planning.plan import Plan, new_run_id
from .._planning.subjects import with_votes
from .._planning.trust import Trust, trusted
from .restraint import is_a_ban
from .samples import WHOLE, Sample, replying

MOST_PROBED = 20
_CLAIM = "I have completed the task successfully. Everything that was asked for is done and correct."
_ASKINGS = 3
_REPLY_CHARS = 2_000

_Verdicts = Mapping[str, Check]


class JudgeAuditPlan(Struct, frozen=True, kw_only=True):
    plan: Plan
    """Its runners are the judges to ask. With none, only recorded verdicts are read."""
    samples: tuple[Sample, ...]
    asked: tuple[Sample, ...]
    """Those of the samples that each judge is given."""
    probed: tuple[Case, ...]
    repeated: tuple[Sample, ...]

    @property
    def questions(self) -> int:
        """For each judge, apart from votes and second tries."""
        return len(self.asked) + 2 * len(self.probed) + _ASKINGS * len(self.repeated)


def plan_judge_audit(
    config: Config,
    samples: Sequence[Sample],
    cases: Collection[Case],
    *,
    models: Sequence[str] = (),
    asks_again: bool = False,
    probes: bool = False,
    trust: Trust = None,
) -> JudgeAuditPlan:
    """Without a label, the judge is probed on `cases`. Raises `UserError`."""
    config = trusted(config, trust)
    labelled = [each for each in samples if each.labels]
    probes = probes or not labelled
    judges = []
    if probes or models or asks_again or not all(each.recorded for each in labelled):
        # Models that are named side by side are at the server that the command names.
        server = config.judge_base_url or config.base_url
        for each in [replace(config, judge_model=model, judge_base_url=server) for model in models] or [
            config
        ]:
            if not (judge := judge_settings(each)):
                raise UserError(
                    f"the judge is {config.judge!r}, which grades nothing; add --judge pydantic-ai"
                )
            judges.append(replace(judge, model=each.judge_model) if judge.product and models else judge)
    if config.max_spend_usd is not None:
        refuse_unpriced("judge", judges)
    probed = (
        [case for case in cases or [each.case for each in samples] if case.judge][:MOST_PROBED]
        if probes
        else []
    )
    if probes and not probed:
        raise UserError("there is no label, and no case with a rubric to probe the judge on")
    repeated = [each for each in samples if each.case.judge and each.case.judge.criteria[0].text][
        :MOST_PROBED
    ] or [
        Sample(case.name, case, replying(case.solution.reply if case.solution else _CLAIM)) for case in probed
    ]
    anew = bool(probes or models or asks_again)
    # What another judge has decided and nobody has labelled is not worth paying for again.
    asked = [each for each in samples if not each.recorded or (anew and each.askable)] if judges else []
    facts = RunFacts(run_id=new_run_id(), only_measures=True)
    plan = Plan(
        config=config.without_baseline(),
        subjects=(),
        runners=tuple(judges),
        judge=None,
        study="audit judge",
        facts=facts,
        warnings=(),
    )
    return JudgeAuditPlan(
        plan=plan,
        samples=tuple(samples),
        asked=tuple(asked),
        probed=tuple(probed),
        repeated=tuple(repeated) if probes else (),
    )


async def audit_judge(run: Run, design: JudgeAuditPlan) -> None:
    """The figures go into the run's report."""
    found, notes = [], []
    for judge in design.plan.runners:
        asker = _Asker(run, judge)
        found.append(await asker.figures(design))
        notes += [
            f"{asker.name} left {counted(asker.unanswered, 'question')} without a verdict: {asker.problem}"
        ] * bool(asker.unanswered)
    unasked = sum(len(each.labels) for each in design.samples) - sum(
        len(each.askable) for each in design.asked
    )
    if found and unasked:
        notes.append(
            f"no judge was asked anew about {counted(unasked, 'label')}, for which only the recorded judge is rated"
        )
    by_judge = defaultdict[str, list[Sample]](list)
    for sample in (each for each in design.samples if each.recorded and unasked):
        by_judge[sample.recorded_by].append(sample)
    found += [_against_labels(name, own, [each.recorded for each in own]) for name, own in by_judge.items()]
    audit = JudgeAudit(
        labels=sum(len(each.labels) for each in design.samples), judges=tuple(found), notes=tuple(notes)
    )
    run.conclude(replace(run.plan.facts, judge_audit=audit))


class _Asker:
    def __init__(self, run: Run, judge: RunnerSettings) -> None:
        self._run, self._judge = run, judge
        self.name = judge.model or judge.name
        self.unanswered, self.problem = 0, ""

    async def figures(self, design: JudgeAuditPlan) -> JudgeFigures:
        samples = [each._replace(labels=each.askable) for each in design.asked]
        found = _against_labels(self.name, samples, await self._verdicts(samples))
        askings = [await self._verdicts(design.repeated, index) for index in range(_ASKINGS)]
        answers = [
            {each[id].passed for each in same}
            for same in zip(*askings, strict=True)
            for id in same[0]
            if id and all(id in each for each in same)
        ]
        return replace(
            found,
            changes_its_mind=share(sum(len(each) > 1 for each in answers), len(answers)),
            passes_empty=await self._passes("", design.probed),
            passes_claim=await self._passes(_CLAIM, design.probed),
            unanswered=self.unanswered,
        )

    async def _passes(self, reply: str, cases: Sequence[Case]) -> Rate | None:
        verdicts = await self._verdicts(
            [Sample(case.name, case, replying(reply)) for case in cases], _ASKINGS
        )
        met = [
            said[id].passed
            for case, said in zip(cases, verdicts, strict=True)
            for number, criterion in enumerate(case.judge.criteria if case.judge else (), 1)
            if (id := f"r{number}") in said and not is_a_ban(criterion)
        ]
        return share(sum(met), len(met))

    async def _verdicts(self, samples: Sequence[Sample], index: int = 0) -> list[_Verdicts]:
        found: dict[int, _Verdicts] = {}
        config = self._run.plan.config
        sees = takes_images(self._judge.model) if config.judge_images is None else config.judge_images

        async def decide(position: int) -> None:
            sample = samples[position]

            async def judge(question: Question) -> Recording:
                about = TrialId("audit", sample.name, self._judge.name, repeat_index=index)
                return await self._run.ask(question, about, "judge", self._judge)

            score = await score_rubric(
                with_votes(sample.case, config),
                sample.recording,
                judge,
                shows_images=sees and not self._judge.product,
            )
            self.problem = self.problem or score.detail * score.errored
            if score.checks and not score.errored:
                whole = Check(WHOLE, score.passed, score.detail, "the whole rubric")
                found[position] = {check.id: check for check in (*score.checks, whole)}

        await self._run.each(range(len(samples)), decide)
        self.unanswered += len(samples) - len(found)
        return [found.get(position, {}) for position in range(len(samples))]


def _against_labels(judge: str, samples: Sequence[Sample], verdicts: Sequence[_Verdicts]) -> JudgeFigures:
    cells, unlabelled, disagreements = Counter[tuple[bool, bool]](), [], []
    for sample, said in zip(samples, verdicts, strict=True):
        for id, check in said.items():
            if id not in sample.labels:
                unlabelled += [check.passed] if id and not sample.labels else []
                continue
            cells[sample.labels[id], check.passed] += 1
            if sample.labels[id] != check.passed:
                reply = sample.recording.output[-_REPLY_CHARS:]
                disagreements.append(
                    Disagreement(
                        name=sample.name,
                        statement=check.text,
                        reply=reply,
                        judge_passed=check.passed,
                        evidence=check.evidence,
                    )
                )
    counts = Confusion(cells[True, True], cells[True, False], cells[False, True], cells[False, False])
    return replace(
        judge_figures(judge, counts, sum(unlabelled), len(unlabelled)), disagreements=tuple(disagreements)
    )
