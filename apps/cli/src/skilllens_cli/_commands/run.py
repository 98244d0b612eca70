"""`skill-lens run`."""

from typing import Annotated

from cyclopts import Parameter

import skilllens_engine as engine
from skilllens_schema import find_config, load_suite

from .._dry_run import rehearse
from .._flags import CaseName, ConfigFlags, Evals, Paths, SkillName, Switch, Tag
from .._outputs import Outputs
from .._running import exit_code, offer_resume, report_on, withholding
from .._stores import AsJson, StoreFlags, origin_of
from .._trust import with_trust


def command(
    *paths: Paths,
    evals: Evals = None,
    tag: Tag = None,
    case: CaseName = None,
    skill: SkillName = None,
    dry_run: Annotated[
        Switch,
        Parameter(help="Check everything, show the trials and their likely cost, and send no request."),
    ] = False,
    flags: ConfigFlags | None = None,
    outputs: Outputs | None = None,
    storing: StoreFlags | None = None,
    json: AsJson = False,
) -> int:
    flags, outputs, storing = flags or ConfigFlags(), outputs or Outputs(), storing or StoreFlags()
    config = flags.load()
    outputs.check()
    suite = load_suite(paths or ["."], evals=evals, config=config, keep_going=True)
    suite = withholding(suite, outputs.paths().values())
    selection = engine.Selection(tag=tag, case=case, skill=skill)
    selection.refuse_unmatched(suite)
    config = with_trust(config, flags.trust)
    plan = engine.plan(suite, config, selection, flags.given(), flags.config or find_config())
    origin = origin_of(
        "run",
        paths=paths,
        evals=evals and str(evals),
        tag=tag,
        case=case,
        skill=skill,
        config=flags.config and str(flags.config),
        flags=flags.given(),
    )
    with storing.opened(origin, flags.config, rehearsal=dry_run) as keeping:
        if dry_run:
            return rehearse(plan, keeping, as_json=json)
        report = report_on(plan, keeping, outputs, as_json=json)
    offer_resume(report, storing)
    return exit_code(report, report.gate.exit_code)
