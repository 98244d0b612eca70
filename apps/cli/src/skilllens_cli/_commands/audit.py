"""`skill-lens audit`."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import trio
from cyclopts import App, Group, Parameter
from msgspec import Struct
from msgspec.structs import asdict

import skilllens_engine as engine
from skilllens._internal import default_store, open_store
from skilllens_authoring._internal import read_text
from skilllens_engine._internal import Sample, graded_samples, judged_samples, measuring_runs, read_samples
from skilllens_records import Report
from skilllens_schema import Case, InvalidInput, load_config, load_suite
from skilllens_schema._internal import counted
from skilllens_store._internal import DATABASE

from .._dry_run import rehearse
from .._exit import Exit
from .._flags import (
    AGENT,
    REPORTS,
    CaseName,
    Evals,
    Paths,
    SettingFlags,
    SkillName,
    Switch,
    Tag,
    with_settings,
)
from .._outputs import Outputs
from .._running import execute, exit_code
from .._stores import AsJson, StoreFlags, origin_of
from .._tables import show_json
from .._terminal import show
from .._trust import with_trust

command = App(
    name="audit",
    group_commands=Group("Commands"),
    group_parameters=Group.create_default_parameters("Options"),
)

_FOR_A_JUDGE = (
    "profile",
    "judge",
    "judge_votes",
    "model",
    "base_url",
    "concurrency",
    "timeout_seconds",
    "max_spend_usd",
    "product_sandbox",
)


@with_settings(
    *_FOR_A_JUDGE, "judge_model", "allow_scripts", "script_sandbox", "image", "allow_hosts", "pass_env"
)
class _SuiteFlags(SettingFlags):
    pass


@with_settings(*_FOR_A_JUDGE)
class _JudgeFlags(SettingFlags):
    pass


@Parameter(name="*")
@dataclass(kw_only=True)
class _Showing:
    dry_run: Switch = False
    """Check everything, say what would be asked, and send no request."""
    html_output: Annotated[Path | None, Parameter(group=REPORTS)] = None
    """Write the result as one HTML page."""
    json: AsJson = False

    def show(self, report: Report, found: Struct, keeping: engine.Keeping) -> None:
        outputs = Outputs(html_output=self.html_output)
        if self.json:
            show_json(asdict(found) | {"run_id": report.run_id})
        else:
            outputs.show(report, keeping.store, full_output=False)
        outputs.write(report, keeping.store, full_output=False)


@command.command(sort_key=1, usage="Usage: skill-lens audit suite [OPTIONS] [PATH...]")
def suite(
    *paths: Paths,
    evals: Evals = None,
    tag: Tag = None,
    case: CaseName = None,
    skill: SkillName = None,
    showing: _Showing | None = None,
    flags: _SuiteFlags | None = None,
    storing: StoreFlags | None = None,
) -> int:
    """Find cases that an idle or echoing agent passes, or that their own solution fails. Only a judge costs anything."""
    showing, flags, storing = showing or _Showing(), flags or _SuiteFlags(), storing or StoreFlags()
    Outputs(html_output=showing.html_output).check()
    config = load_config(flags.config, flags.given())
    loaded = load_suite(config.places(paths), evals=evals, config=config, keep_going=True)
    (selection := engine.Selection(tag=tag, case=case, skill=skill)).refuse_unmatched(loaded)
    with (
        engine.auditing_suite(loaded, with_trust(config, flags.trust), selection, flags.given()) as auditor,
        storing.opened(
            origin_of("audit", flags=flags.given()), flags.config, rehearsal=showing.dry_run
        ) as keeping,
    ):
        if showing.dry_run:
            return rehearse(auditor.plan, keeping, as_json=showing.json)
        _, report = execute(auditor.plan, keeping, auditor.audit, quiet=True)
        assert report.audit
        showing.show(report, report.audit, keeping)
    if loaded.errors or any(each.setup_error for each in report.outcomes):
        return Exit.USAGE
    is_broken = any(each.code == "errored" for each in report.audit.undecided)
    return exit_code(
        report, Exit.FAILED if report.audit.findings else Exit.INFRASTRUCTURE if is_broken else Exit.OK
    )


@command.command(sort_key=2, usage="Usage: skill-lens audit judge [OPTIONS] [PATH...]")
def judge(
    *paths: Paths,
    labels: Annotated[
        Path | None, Parameter(help="A file of labelled replies. Default: the grades in the store.")
    ] = None,
    judge_model: Annotated[
        list[str] | None,
        Parameter(group=AGENT, metavar="MODEL", help="Ask this model anew. Repeat it to compare several."),
    ] = None,
    probe: Annotated[
        Switch, Parameter(help="Also try an empty reply, a bare claim, and one input three times.")
    ] = False,
    showing: _Showing | None = None,
    flags: _JudgeFlags | None = None,
    storing: StoreFlags | None = None,
) -> int:
    """Measure a judge against people's grades or, without any, against replies that deserve no pass."""
    showing, flags, storing = showing or _Showing(), flags or _JudgeFlags(), storing or StoreFlags()
    Outputs(html_output=showing.html_output).check()
    config, cases = load_config(flags.config, flags.given()), dict[tuple[str, str], Case]()
    # Grades can be read without the cases, which only say what else a judge is shown.
    with suppress(*() if paths else (InvalidInput,)):
        skills = () if labels and not paths else load_suite(config.places(paths), config=config).skills
        cases = {(each.skill.name, case.name): case for each in skills for case in each.cases}
    samples = (
        read_samples(read_text(labels), str(labels))
        if labels
        else _stored(storing.store or default_store(flags.config), cases)
    )
    design = engine.plan_judge_audit(
        with_trust(config, flags.trust),
        samples,
        list(cases.values()),
        models=judge_model or (),
        asks_again=bool(flags.given().keys() & {"judge", "judge_votes", "model"}),
        probes=probe,
    )
    with storing.opened(
        origin_of("audit", flags=flags.given()), flags.config, rehearsal=showing.dry_run
    ) as keeping:
        workflow = (
            (lambda _: trio.lowlevel.checkpoint())
            if showing.dry_run
            else partial(engine.audit_judge, design=design)
        )
        _, report = execute(design.plan, keeping, workflow, quiet=True)
        if not (found := report.judge_audit):
            questions = design.questions * len(design.plan.runners)
            show_json({"questions": questions}) if showing.json else show(
                f"It would ask {counted(questions, 'question')}. Nothing was sent."
            )
            return Exit.OK
        showing.show(report, found, keeping)
    return exit_code(
        report, Exit.INFRASTRUCTURE if any(each.unanswered for each in found.judges) else Exit.OK
    )


def _stored(folder: Path, cases: dict[tuple[str, str], Case]) -> list[Sample]:
    """What people graded, and what else the judge decided in the latest run that had one."""
    if not (folder / DATABASE).exists():
        return []
    with open_store(folder) as store:
        graded = graded_samples(store, cases)
        runs = [run.id for run, report in measuring_runs(store) if report.judge]
        names = {each.name for each in graded}
        return graded + [
            each for run in runs[-1:] for each in judged_samples(store, run, cases) if each.name not in names
        ]
