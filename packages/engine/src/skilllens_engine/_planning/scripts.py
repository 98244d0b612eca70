"""Whether bundled scripts can run, and under what isolation."""

import shutil
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from skilllens_records import RunFacts, ScriptNote, ScriptStatus
from skilllens_runners._internal import require_sandbox
from skilllens_sandbox import probe
from skilllens_schema import Config, UserError

from .agents import capabilities_of
from .subjects import Subject, script_rules


def with_script_facts(facts: RunFacts, subjects: Sequence[Subject], config: Config) -> RunFacts:
    """Raises `UserError` if scripts are on and could not run as configured."""
    rules = script_rules(config)
    on_the_host = [each for each in subjects if not each.candidate.container]
    skills = {(trial.id.skill_name, trial.id.arm): trial.skill for each in on_the_host for trial in each.arms}
    scripts = {
        key: [file.path for file in skill.files if rules.interpreter(file.path)]
        for key, skill in skills.items()
        if skill
    }
    if any(each.case.git and not (each.candidate.unconfined or each.case.problem) for each in on_the_host):
        require_sandbox("`git: true`", "--script-sandbox")
    if not config.allow_scripts:
        for each in (each for each in subjects if not each.case.problem):
            if reason := _needs_consent(each):
                raise UserError(
                    f"{each.case.location}: case {each.case.name!r} {reason}; "
                    "read it, then add --allow-scripts, or set `allow_scripts` in the config"
                )
        products = [name for name in config.runner_names if capabilities_of(config, name).own_tools]
        aside = f"{', '.join(products)} can still run them with its own shell" if products else ""
        notes = (
            ScriptNote(skill_name=name, script_count=len(paths), product_note=aside)
            for (name, arm), paths in scripts.items()
            if paths and arm == "candidate"
        )
        return replace(facts, script_notes=tuple(notes))
    for (name, _), paths in scripts.items():
        for path in paths:
            if not shutil.which(program := rules.interpreter(path)[0]):
                raise UserError(
                    f"{name}: {path} needs {program}, which is not on PATH; "
                    "install it, or change [script_interpreters]"
                )
    if config.script_sandbox != "off" and any(_runs_a_script(each, scripts) for each in on_the_host):
        require_sandbox("a script", "--script-sandbox")
    if subjects and not on_the_host:
        return replace(
            facts, scripts=ScriptStatus(sandbox="container", detail="one container for each trial")
        )
    return replace(facts, scripts=_isolation(config))


def _needs_consent(subject: Subject) -> str:
    if subject.candidate.container:
        return "runs in a container"
    if subject.case.runs_commands:
        return "is graded by a script" if subject.case.scripts else "has a `setup`"
    return "gives the agent a shell" if subject.candidate.shell else ""


def _runs_a_script(subject: Subject, scripts: Mapping[tuple[str, str], list[str]]) -> bool:
    """A product runs a skill's scripts with its own shell, in its own sandbox."""
    bundled = any(scripts.get((trial.id.skill_name, trial.id.arm)) for trial in subject.arms)
    has_tool = subject.case.workspace is not None and not subject.candidate.runner.product
    trial = subject.candidate
    return subject.case.runs_commands or trial.shell or bool(trial.requires) or (bundled and has_tool)


def _isolation(config: Config) -> ScriptStatus:
    if config.script_sandbox == "off":
        return ScriptStatus(sandbox="none", detail='script_sandbox is "off"')
    isolation = probe()
    return ScriptStatus(sandbox=isolation.backend, detail=isolation.detail)
