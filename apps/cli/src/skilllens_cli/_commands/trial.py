"""`skill-lens trial`."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from skilllens._internal import TrialCapture, default_store
from skilllens_engine import plan_trial, repeat_cases
from skilllens_reporting import plain_text
from skilllens_reporting._internal import json_text
from skilllens_schema import UserError, load_suite
from skilllens_schema._internal import one_skill, with_providers

from .._agent import AgentFlags
from .._exit import Exit
from .._flags import FOR_CASES, Evals, PathOrName, Runner, Switch, with_settings
from .._running import execute, exit_code
from .._stores import STORE, StoreFlags, StoreFolder, origin_of
from .._terminal import show
from .._trust import with_trust

_TIMEOUT_SECONDS = 300
_EXITS = {"passed": Exit.OK, "ungraded": Exit.OK, "failed": Exit.FAILED, "errored": Exit.INFRASTRUCTURE}


@with_settings(
    "judge",
    "permissive",
    "timeout_seconds",
    *FOR_CASES,
    defaults={"judge": "none, and a rubric is listed as ungraded", "timeout_seconds": str(_TIMEOUT_SECONDS)},
)
class _Flags(AgentFlags):
    runner: Annotated[Runner, Parameter(alias="--provider")] = None
    """The agent. Default: the configured one, else claude-code."""


def command(
    skill: PathOrName,
    /,
    *,
    case: Annotated[str, Parameter(alias="--fixture", metavar="NAME")],
    flags: _Flags | None = None,
    evals: Evals = None,
    output: Path | None = None,
    store: StoreFolder = None,
    no_store: Annotated[
        bool, Parameter(group=STORE, negative=(), help="Keep nothing but the trial's folder.")
    ] = False,
    json: Switch = False,
) -> int:
    """Run one case once, and keep everything that happened.

    Parameters
    ----------
    skill
        A skill's folder or name, or the slug of a skillmaker bundle.
    case
        The case's name, or a part of it that no other has.
    output
        Make the trial's folder in this one.
    json
        Print the result as JSON.
    """
    flags = flags or _Flags()
    config = flags.read(timeout_seconds=_TIMEOUT_SECONDS)
    suite = load_suite([one_skill(skill)], evals=evals, config=config)
    if bundle := next((each.skill.bundle for each in suite.skills), None):
        config = with_trust(with_providers(config, bundle), flags.trust)
    plan = plan_trial(suite, case, flags.with_model(config), flagged=flags.given())
    (subject,) = plan.subjects
    if flags.model is not None and not subject.candidate.runner.model:
        raise UserError(f"runner {subject.candidate.runner.name!r} takes no --model")

    trials = bundle / "runs" if bundle else (store or default_store(flags.config)) / "trials"
    folder = (output or trials) / plan.facts.run_id
    origin = origin_of(
        "trial",
        paths=[skill],
        evals=evals and str(evals),
        case=[f"={subject.case.name}"],
        config=flags.config and str(flags.config),
        flags=flags.given() | {"timeout_seconds": subject.candidate.limits.timeout_seconds},
    )
    origin = replace(origin, folder=os.path.abspath(folder), ungraded=bool(plan.facts.ungraded))
    capture = TrialCapture(folder, bundle)
    with StoreFlags(store=store, no_store=no_store).opened(origin, flags.config) as keeping:
        _, report = execute(plan, keeping, repeat_cases, sinks=[capture], quiet=True)

    if not report.outcomes:
        with capture.writing():
            capture.folder.abandon(report.partial)
        return exit_code(report, Exit.INFRASTRUCTURE)
    if capture.failure:
        raise UserError(f"{folder} cannot be written: {capture.failure.strerror}") from capture.failure
    show(json_text(capture.result()) if json else plain_text(capture.summary()))
    return _EXITS[report.outcomes[0].status]
