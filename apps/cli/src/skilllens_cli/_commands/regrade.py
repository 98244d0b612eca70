"""`skill-lens regrade`."""

import os
from pathlib import Path

from msgspec.structs import replace

import skilllens_engine as engine
from skilllens._internal import open_store
from skilllens_schema import UserError, load_config, load_suite
from skilllens_schema._internal import BASELINE_KEYS, sensitive_flags

from .._flags import EVERY_SETTING, CaseName, Evals, SettingFlags, Tag, with_settings
from .._outputs import Outputs
from .._running import exit_code, report_on
from .._stores import AsJson, RunName, StoreFlags, StoreFolder, latest_with_trials, origin_of
from .._trust import flags_source, inheritable_flags, with_trust

# The stored trials have fixed these. They are left out of the help, and parsed only to be refused with the reason.
_OF_THE_TRIALS = ("default_runner", "repeat", "max_repeat", "changed", "timeout_seconds", *BASELINE_KEYS)
_NOT_OF_THE_CASES = ("audit", "ablate", "optimize", "pilot")


@with_settings(*EVERY_SETTING, hidden=_OF_THE_TRIALS)
class _Flags(SettingFlags):
    pass


def command(
    run: RunName = None,
    /,
    *,
    evals: Evals = None,
    tag: Tag = None,
    case: CaseName = None,
    flags: _Flags | None = None,
    outputs: Outputs | None = None,
    store: StoreFolder = None,
    json: AsJson = False,
) -> int:
    flags, outputs = flags or _Flags(), outputs or Outputs()
    if fixed := sorted(flags.given().keys() & _OF_THE_TRIALS):
        raise UserError(f"regrade runs no agent, so it cannot change `{fixed[0]}`")
    outputs.check()
    with open_store(store, flags.config) as opened:
        before = opened.run(run or latest_with_trials(opened, apart_from=_NOT_OF_THE_CASES))
        then = before.origin.options
        # A store may have been copied from another checkout.
        home = Path(os.path.relpath(before.origin.cwd)) if os.path.isdir(before.origin.cwd) else Path()
        inherited = {
            key: value for key, value in inheritable_flags(before.origin).items() if key not in flags.given()
        }
        given = inherited | flags.given()
        config = load_config(flags.config or (home / then["config"] if then.get("config") else None), given)
        # A store may have come with a clone, so its flags are not the user's own.
        stored = sensitive_flags(inherited, flags_source(opened, before.id))
        config = with_trust(replace(config, needs_trust=(*config.needs_trust, *stored)), flags.trust)
        paths = [home / path if os.path.exists(home / path) else path for path in then.get("paths") or ["."]]
        evals = evals or (home / then["evals"] if then.get("evals") else None)
        suite = load_suite(paths, evals=evals, config=config, keep_going=True)
        selection = engine.Selection(
            tag=tag or then.get("tag"),
            case=case or then.get("case"),
            skill=then.get("skill"),
            skip_tag=then.get("skip_tag"),
            skip_case=then.get("skip_case"),
            among=then.get("among") and {(skill, name) for skill, name in then["among"]},
        )
        plan = engine.plan_regrade(opened, before.id, suite, config, selection, given)
    if plan.judge and then.get("had_base_url") and not (config.base_url or config.judge_model):
        raise UserError(
            f"run {before.id} had a --base-url, which its import dropped; give one, or name a --judge-model"
        )
    origin = replace(
        origin_of("regrade", **then | {"flags": given, "regrades": then.get("regrades", before.id)}),
        label=before.origin.label,
        cwd=before.origin.cwd,
        skills=before.origin.skills,
    )
    with StoreFlags(store=store, reuse=True).opened(origin, flags.config) as keeping:
        report = report_on(plan, keeping, outputs, as_json=json)
    return exit_code(report, report.gate.exit_code)
