"""Checks that name a tool which the agent will not have. A ban on one could never fail."""

from collections.abc import Iterator

from skilllens_records import Trial
from skilllens_runners import Capabilities, find_runner
from skilllens_runners._internal import action_of
from skilllens_schema import Case, Diagnostic
from skilllens_schema._internal import (
    BUNDLE_TOOLS,
    COMMON_TOOLS,
    SHELL_TOOL,
    WORKSPACE_TOOLS,
    closest,
    same_tool,
)

_MISSPELT = 0.75
_WAYS = {
    "shell": "add `shell: true`",
    "skill": "add `mode: offered`",
    **dict.fromkeys(("read", "write", "search"), "add `workspace: {}`"),
}


def problems(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """Errors and warnings, for the case and each of its turns."""
    for part in case.parts if capabilities.reports_calls and not case.problem else ():
        if part.trajectory and not capabilities.own_tools:
            yield from _unknown_tools(part, trial)
            yield from _impossible_actions(part, trial) if capabilities.reads_model else ()
        yield from _blind_bans(part, trial, capabilities)


def _impossible_actions(case: Case, trial: Trial) -> Iterator[Diagnostic]:
    """On a model API. A ban on one does hold, so that is a warning."""
    assert case.trajectory
    tools = [name for name in _given_tools(case, trial) if name != "run_script" or trial.scripts]
    possible = {None, *map(action_of, tools), *(["web"] if trial.shell else [])}
    possible |= {"skill"} if case.mode != "loaded" or trial.rivals else set()
    claims = case.trajectory
    for steps, is_ban in ((claims.did + claims.in_order, False), (claims.never, True)):
        for action in dict.fromkeys(step.action for step in steps if step.action not in possible):
            fate = "which cannot fail" if is_ban else "which cannot pass"
            message = f"case {case.name!r} checks the action `{action}`, {fate}: {_only(tools, trial)}"
            advice = _WAYS.get(str(action), "run it on a product")
            yield Diagnostic(case.location, "unknown-tool", message, advice, "warning" if is_ban else "error")


def _unknown_tools(case: Case, trial: Trial) -> Iterator[Diagnostic]:
    """Errors for a `trajectory`, on a runner whose agent has only the tools that we give it."""
    assert case.trajectory
    known = _given_tools(case, trial)
    claims = case.trajectory
    named = (*claims.called, *claims.forbidden, *claims.order, *(entry.tool for entry in claims.call_args))
    for name in dict.fromkeys(name for name in named if name not in known):
        if trial.shell and same_tool(name, SHELL_TOOL):
            continue
        guess = closest(name, known)
        yield Diagnostic(
            case.location,
            "unknown-tool",
            f"the trajectory of case {case.name!r} names {name!r}, but {_only(known, trial)}",
            f"did you mean {guess!r}?" if guess else "declare it under `tools`",
        )


def _blind_bans(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """Other tools' suites are written for a product, so a ban on one of its tools must not stop the run."""
    known = _given_tools(case, trial)
    # Our own tool loop has no `Skill` tool, but one that is named after the skill.
    if case.mode != "loaded":
        known.append("skill")
    for name in _banned(case, capabilities):
        if any(name.lower() == tool.lower() or same_tool(name, tool) for tool in known):
            continue
        if (action := action_of(name)) and action in find_runner(trial.runner.plugin).lacks(trial.runner):
            message = f"case {case.name!r} limits calls of {name!r}, which {trial.id.runner} never makes"
            advice = f"write `never: [{{action: {action}}}]`, which holds for any agent"
            is_native = case.trajectory and name in case.trajectory.forbidden
            yield Diagnostic(
                case.location, "unknown-tool", message, advice, "error" if is_native else "warning"
            )
            continue
        guess = None if name.lower() in COMMON_TOOLS else closest(name, [*known, *COMMON_TOOLS], _MISSPELT)
        ban = f"case {case.name!r} limits calls of {name!r}"
        advice = f"did you mean {guess!r}?" if guess else "run it on a product that has this tool"
        if not capabilities.own_tools:
            message = f"{ban}, which cannot fail: {_only(known, trial)}"
            yield Diagnostic(case.location, "unknown-tool", message, advice, "error" if guess else "warning")
        elif guess:
            # A product has tools that we do not know of, so the name may be right.
            yield Diagnostic(case.location, "unknown-tool", f"{ban}, which looks misspelt", advice, "warning")


def _banned(case: Case, capabilities: Capabilities) -> list[str]:
    names = [
        check.value
        for check in case.assertions
        if check.kind == "tool-used" and (check.negated or check.options.get("min") == 0)
    ]
    if case.trajectory and capabilities.own_tools:
        names += case.trajectory.forbidden
    return list(dict.fromkeys(names))


def _given_tools(case: Case, trial: Trial) -> list[str]:
    known = [*(tool.name for tool in case.tools), *dict.fromkeys(each.name for each in case.stand_ins)]
    known += [SHELL_TOOL] if trial.shell else []
    if case.workspace is not None and not trial.runner.product:
        known += WORKSPACE_TOOLS + BUNDLE_TOOLS
    if case.mode != "loaded" and trial.skill:
        known.append(trial.skill.tool_name)
    return known


def _only(known: list[str], trial: Trial) -> str:
    return f"runner {trial.id.runner!r} gives the agent only: {', '.join(known) or 'no tools'}"
