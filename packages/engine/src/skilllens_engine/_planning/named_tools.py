"""Checks that name a tool which the agent will not have. A ban on one could never fail."""

from collections.abc import Iterator

from skilllens_records import Trial
from skilllens_runners import Capabilities
from skilllens_schema import Case, Diagnostic
from skilllens_schema._internal import BUNDLE_TOOLS, COMMON_TOOLS, WORKSPACE_TOOLS, closest, same_tool

_MISSPELT = 0.75


def unknown_tools(case: Case, trial: Trial) -> Iterator[Diagnostic]:
    """Errors for a `trajectory`, on a runner whose agent has only the tools that we give it."""
    assert case.trajectory
    known = _given_tools(case, trial)
    claims = case.trajectory
    named = (*claims.called, *claims.forbidden, *claims.order, *(entry.tool for entry in claims.call_args))
    for name in dict.fromkeys(name for name in named if name not in known):
        guess = closest(name, known)
        yield Diagnostic(
            case.location,
            "unknown-tool",
            f"the trajectory of case {case.name!r} names {name!r}, but {_only(known, trial)}",
            f"did you mean {guess!r}?" if guess else "declare it under `tools`",
        )


def misspelt_bans(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """The errors among `_blind_bans`."""
    return (each for each in _blind_bans(case, trial, capabilities) if each.severity == "error")


def doubtful_bans(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """The warnings among `_blind_bans`."""
    return (each for each in _blind_bans(case, trial, capabilities) if each.severity == "warning")


def _blind_bans(case: Case, trial: Trial, capabilities: Capabilities) -> Iterator[Diagnostic]:
    """Other tools' suites are written for a product, so a ban on one of its tools must not stop the run."""
    if not capabilities.reports_calls:
        return
    known = _given_tools(case, trial)
    # Our own tool loop has no `Skill` tool, but one that is named after the skill.
    if case.mode != "loaded":
        known.append("skill")
    for name in _banned(case, capabilities):
        if any(name.lower() == tool.lower() or same_tool(name, tool) for tool in known):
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
    known = [tool.name for tool in case.tools]
    if case.workspace is not None:
        known += WORKSPACE_TOOLS + BUNDLE_TOOLS
    if case.mode != "loaded" and trial.skill:
        known.append(trial.skill.tool_name)
    return known


def _only(known: list[str], trial: Trial) -> str:
    return f"runner {trial.id.runner!r} gives the agent only: {', '.join(known) or 'no tools'}"
