"""Finds, before any request, what a runner could not serve or a trial could not measure."""

import shlex
from collections.abc import Iterator

from skilllens_records import DOCUMENT_SUFFIXES, Trial
from skilllens_runners import Capabilities
from skilllens_runners._internal import maker_of, missing_extra
from skilllens_sandbox import Network
from skilllens_schema import Case, Diagnostic
from skilllens_schema._internal import schema_objections


def problems(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """Why the candidate `trial` of `case` cannot run."""
    runner = trial.id.runner
    assertions = [check for part in case.parts for check in part.assertions]
    bans_a_tool = any(check.kind == "tool-used" and check.negated for check in assertions)
    needs = {
        "tools": case.tools and not capabilities.mock_tools,
        "trajectory": not capabilities.reports_calls and any(part.trajectory for part in case.parts),
        "tool_not_called": bans_a_tool and capabilities.spends and not capabilities.reports_calls,
        "mode: offered": case.mode == "offered" and not capabilities.offered_mode,
        "turns": trial.follow_ups and not capabilities.continues,
        "user": case.user and not capabilities.continues,
        "shell": case.shell is True and trial.shell and not capabilities.gives_shell,
    }
    for feature in (feature for feature, unmet in needs.items() if unmet):
        message = f"case {case.name!r} uses `{feature}`, which runner {runner!r} cannot serve"
        yield Diagnostic(
            case.location, "unsupported-feature", message, "use another runner, or filter it out"
        )
    if case.problem:
        return
    yield from _hosts_not_granted(case, trial, capabilities)
    yield from _variables_not_granted(case, trial)
    yield from _lacking(case, trial, capabilities)
    if capabilities.reads_model:
        yield from _rejected_tools(case, trial)
    if trial.workspace:
        yield from _oversized_seeds(case, trial)


def _hosts_not_granted(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """Without them the case would fail, and blame the skill."""
    if not case.hosts or not (capabilities.is_product or trial.scripts):
        return
    granted = Network(hosts=trial.runner.allow_hosts)
    if missing := [host for host in case.hosts if not granted.allows(host)]:
        message = f"case {case.name!r} requires {', '.join(missing)}, which the run does not allow"
        flags = " ".join(f"--allow-host {shlex.quote(host)}" for host in missing)
        yield Diagnostic(case.location, "host-not-allowed", message, f"add {flags}")


def _variables_not_granted(case: Case, trial: Trial) -> Iterator[Diagnostic]:
    runner = trial.runner
    granted = (*runner.pass_env, *trial.env, *((runner.product and runner.product.pass_env) or ()))
    if missing := [name for name in (trial.requires.env if trial.requires else ()) if name not in granted]:
        message = f"case {case.name!r} requires {', '.join(missing)}, which the run does not pass on"
        flags = " ".join(f"--pass-env {name}" for name in missing)
        yield Diagnostic(case.location, "variable-not-passed", message, f"add {flags}")


def _lacking(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    def problem(what: str, fix: str) -> Diagnostic:
        return Diagnostic(case.location, "unsupported-feature", f"case {case.name!r} {what}", fix)

    if case.user and case.user.is_played and not trial.user_runner:
        yield problem(
            "has a played user, and no model to play them", "add --judge pydantic-ai, or --user-model"
        )
    if trial.container and trial.runner.product and trial.runner.product.sandbox == "off":
        yield problem("runs in a container, which must not get your login", "leave out --product-sandbox off")
    if trial.container and any(check.folder or check.output_files for check in case.scripts):
        yield problem(
            "has a check that runs in a copy of the skill, and so in no container", "leave out --image"
        )
    runs_scripts = trial.scripts and trial.workspace is not None
    if case.stand_ins and capabilities.reads_model and not (trial.shell or runs_scripts):
        yield problem("has `commands`, and its agent has no shell", "add `shell: true`")
    patterns = (each.lower() for target in case.file_targets for each in target.patterns)
    if any(each.endswith(DOCUMENT_SUFFIXES) for each in patterns) and (advice := missing_extra()):
        yield problem("checks a document", advice)


def _rejected_tools(case: Case, trial: Trial) -> Iterator[Diagnostic]:
    for tool in case.tools:
        for objection in schema_objections(tool.input_schema):
            if objection.provider == maker_of(trial.runner.model):
                message = f"tool {tool.name!r} of case {case.name!r} cannot be offered: {objection}"
                yield Diagnostic(case.location, "rejected-schema", message, objection.fix)


def _oversized_seeds(case: Case, trial: Trial) -> Iterator[Diagnostic]:
    sizes = [file.size for file in trial.workspace or ()]
    for key, used in {
        "max_file_bytes": max(sizes),
        "max_files": len(sizes),
        "max_total_bytes": sum(sizes),
    }.items():
        if used > (limit := getattr(trial.limits, key)):
            message = f"the workspace of case {case.name!r} starts at {used:,}, over {key} ({limit:,})"
            yield Diagnostic(case.location, "workspace-too-large", message, f"raise {key} in skill-lens.toml")


def unreachable_files(case: Case, trial: Trial, capabilities: Capabilities) -> Diagnostic | None:
    """A warning if the skill points to a bundled file that the agent has no tool to read."""
    skill = trial.skill
    if not skill or case.workspace is not None or case.mode == "offered":
        return None
    if capabilities.own_tools or not capabilities.spends:
        return None
    mentioned = next((f.path for f in skill.files if f.path != "SKILL.md" and f.path in skill.body), None)
    if mentioned is None:
        return None
    message = f"{skill.name} refers to {mentioned}, which the agent cannot read in case {case.name!r}"
    return Diagnostic(case.location, "unreachable-bundle", message, "add `workspace: {}`", "warning")
