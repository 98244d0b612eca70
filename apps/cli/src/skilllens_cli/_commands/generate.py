"""`skill-lens generate`."""

import dataclasses
import os
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from cyclopts import Group, Parameter, validators
from msgspec.structs import astuple, replace

import skilllens_authoring as authoring
from skilllens._internal import default_store
from skilllens_authoring import RoutingCase
from skilllens_authoring._internal import (
    DEFAULT_CASES,
    blend,
    check_writable,
    file_stem,
    skill_readiness,
    skill_stats,
    suite_path,
    write_suite,
)
from skilllens_schema import Skill, UserError, find_skills
from skilllens_schema._internal import counted, one_skill
from skilllens_store._internal import prepare_folder

from .._agent import AgentFlags, draft, named_skill
from .._drafting import Drafting
from .._evidence import Evidence, SkillFolders
from .._exit import Exit, Failed
from .._flags import Paths, Switch
from .._stores import AsJson, StoreFlags, StoreFolder
from .._tables import show_json, show_table
from .._terminal import show, tell
from .._unread import refuse_unread

_Kind = Literal["routing", "cases"]

_DEFAULT_MAX = 50
_DEFAULT_SEED = 42
_FEW_POSITIVES = 3
_MODEL_FLAGS = "--synthetic, --auto-synthetic, --blend or --kind cases"


@Parameter(name="*", group=Group("Routing cases", sort_key=1), negative=())
@dataclass(kw_only=True)
class Recipe:
    max: Annotated[int | None, Parameter(metavar="N", validator=validators.Number(gte=1, lte=100_000))] = None
    """The most queries that should trigger, and the most that should not. Default: 50, or 5 cases a skill."""
    seed: Annotated[int | None, Parameter(metavar="N")] = None
    """Another seed picks another sample of the logged queries. Default: 42."""
    no_negatives: bool = False
    """Write only queries that should trigger."""
    no_taxonomy: bool = False
    """Do not label queries as explicit, implicit, contextual or negative."""
    synthetic: bool = False
    """Have a model draft the queries from SKILL.md, and read no log."""
    auto_synthetic: bool = False
    """Like --synthetic, but only if the logs give fewer than 3 queries that should trigger."""
    blend: bool = False
    """Add drafted queries that resemble no logged one."""


def command(
    *paths: Paths,
    skill: Annotated[str | None, Parameter(metavar="NAME")] = None,
    skill_path: Path | None = None,
    output: Annotated[Path | None, Parameter(alias="--out")] = None,
    kind: _Kind | None = None,
    pilot: Switch = False,
    reuse: Switch = False,
    force: Switch = False,
    list_skills: Switch = False,
    stats: Switch = False,
    skills_dir: SkillFolders = None,
    json: AsJson = False,
    recipe: Recipe | None = None,
    evidence: Evidence | None = None,
    agent: AgentFlags | None = None,
    store: StoreFolder = None,
) -> int:
    """Write cases from your agents' logs, or have a model draft them.

    Parameters
    ----------
    skill
        The skill's name, as the logs have it.
    skill_path
        The skill's folder or SKILL.md. The cases go in its evals folder.
    output
        Also write the cases to this file.
    kind
        With cases, a model drafts cases and adds them to the skill's. Default: cases for a PATH or --pilot, else routing.
    pilot
        Run each drafted case with and without the skill, and keep those that tell the two apart.
    reuse
        Take stored drafts and trials that match, as after a pilot that was stopped.
    force
        Overwrite existing files.
    list_skills
        Write nothing; list the skills, and whether the logs hold enough uses of each.
    stats
        Write nothing; describe the sessions that used the skill.
    """
    recipe, evidence, agent = recipe or Recipe(), evidence or Evidence(), agent or AgentFlags()
    if paths:
        refuse_unread("with a PATH", skill=skill, skill_path=skill_path, list_skills=list_skills, stats=stats)
    kind = _kind(kind, recipe, has_paths=bool(paths), pilot=pilot, reuse=reuse)
    drafts = recipe.synthetic + (recipe.auto_synthetic or recipe.blend) + (kind == "cases")
    if drafts + list_skills + stats > 1:
        raise UserError(f"choose one of --list-skills, --stats, {_MODEL_FLAGS}")
    if list_skills or stats:
        when = "with --list-skills or --stats, which write nothing"
        refuse_unread(when, recipe, agent, kind=kind, output=output, force=force, store=store)
    if list_skills:
        refuse_unread("with --list-skills", skill=skill, skill_path=skill_path)
        _list_skills(evidence, skills_dir or [], json)
        return Exit.OK
    refuse_unread("without --list-skills", skills_dir=skills_dir)
    if stats:
        _stats(evidence, named_skill(skill, skill_path)[0], json)
        return Exit.OK
    if drafts and not (paths or skill_path) and (skill or kind != "cases"):
        raise UserError(f"{_MODEL_FLAGS} needs --skill-path")
    _refuse_unread_by_source(kind, recipe, evidence, agent, store)
    if agent.config and not agent.config.exists():
        raise UserError(f"--config {agent.config} does not exist")
    if kind == "cases":
        found = named_skill(skill, skill_path)[1] if skill_path else None
        drafting = Drafting(
            agent=agent,
            storing=StoreFlags(store=store, reuse=reuse),
            most=recipe.max or DEFAULT_CASES,
            pilot=pilot,
            force=force,
            output=output,
        )
        return drafting.run([one_skill(found.folder)] if found else paths, as_json=json)
    skills = [(each.own_name, each) for each in find_skills(paths)] if paths else []
    if len(skills) > 1:
        refuse_unread("with several skills", output=output, json=json)
    for name, found in skills if paths else [named_skill(skill, skill_path)]:
        _write_routing(name, found, recipe, evidence, agent, _Writing(output, store, force, json))
    return Exit.OK


def _kind(given: _Kind | None, recipe: Recipe, *, has_paths: bool, pilot: bool, reuse: bool) -> _Kind | None:
    wants_queries = recipe.synthetic or recipe.auto_synthetic or recipe.blend
    kind = given or ("cases" if (has_paths or pilot) and not wants_queries else None)
    if kind != "cases":
        refuse_unread("without --kind cases", pilot=pilot, reuse=reuse)
    return kind


class _Writing(NamedTuple):
    output: Path | None
    store: Path | None
    force: bool
    json: bool


def _write_routing(
    name: str, found: Skill | None, recipe: Recipe, evidence: Evidence, agent: AgentFlags, writing: _Writing
) -> None:
    output, store, force, json = writing
    own = found and suite_path(found, "routing")
    targets = list({os.path.realpath(path): path for path in (own, output) if path}.values())
    for target in targets:
        check_writable(target, force=force)
    mirror = (store or default_store(agent.config)) / "eval-sets" / f"{file_stem(name)}.json"
    check_writable(mirror, force=True)
    cases = _routing(name, found, recipe, evidence, agent, StoreFlags(store=store))
    prepare_folder(mirror.parent.parent)
    # The mirror is ours, and goes first: it keeps a paid draft if another write fails.
    for target in (mirror, *targets):
        write_suite(target, cases, force=force or target is mirror)
        tell(f"Wrote {target}")
    _show_cases(cases, json)
    line = [
        "skill-lens",
        "run",
        str(found.folder if found else "SKILL_FOLDER"),
        "--evals",
        str([*targets, mirror][0]),
    ]
    return tell(f"Read the queries before you commit them. Then: {shlex.join(line)} --runner RUNNER")


def _refuse_unread_by_source(
    kind: str | None, recipe: Recipe, evidence: Evidence, agent: AgentFlags, store: Path | None
) -> None:
    """Logs and a model each have flags of their own."""
    if kind == "cases":
        why = "with --kind cases, which a PATH implies (for routing cases, use --skill-path)"
        refuse_unread(why, dataclasses.replace(recipe, max=None), evidence)
    elif recipe.synthetic:
        refuse_unread("with --synthetic, which reads no log", evidence, seed=recipe.seed)
    elif not (recipe.auto_synthetic or recipe.blend):
        # The config file still says where the store is, unless --store does.
        refuse_unread(f"without {_MODEL_FLAGS}", dataclasses.replace(agent, config=store and agent.config))


def _routing(
    name: str, skill: Skill | None, recipe: Recipe, evidence: Evidence, agent: AgentFlags, storing: StoreFlags
) -> list[RoutingCase]:
    cases: list[RoutingCase] = []
    negatives, most = not recipe.no_negatives, recipe.max or _DEFAULT_MAX
    seed = _DEFAULT_SEED if recipe.seed is None else recipe.seed
    if not recipe.synthetic:
        with evidence.read([name], queries=True, sessions=False, required=not recipe.auto_synthetic) as usage:
            cases = authoring.routing_from_usage(
                usage, name, most=most, seed=seed, negatives=negatives, pad=not recipe.blend
            )
    positives = sum(case.should_trigger for case in cases)
    replaces = recipe.synthetic or (recipe.auto_synthetic and positives < min(_FEW_POSITIVES, most))
    if not replaces and not (cases if recipe.blend else positives):
        raise Failed(
            f"usage holds no trusted query for {name!r}; see --list-skills, or draft some with --synthetic"
        )
    if skill and (replaces or recipe.blend):
        sent = "SKILL.md and its siblings' descriptions, but no logged query,"
        work = partial(authoring.draft_routing, skill, most=most, negatives=negatives)
        drafted = draft(agent, storing, skill, sent, work)
        cases = drafted if replaces else blend(cases, drafted)
    return [replace(case, invocation_type=None) for case in cases] if recipe.no_taxonomy else cases


def _show_cases(cases: list[RoutingCase], as_json: bool) -> None:
    if as_json:
        return show_json(cases)
    counts = Counter(
        ("yes" if case.should_trigger else "no", case.invocation_type or "", case.source) for case in cases
    )
    rows = [(*key, count) for key, count in counts.items()]
    return show_table(
        ("Should trigger", "Type", "Source", "Queries"), sorted(rows, key=lambda row: (row[0] == "no", row))
    )


def _list_skills(evidence: Evidence, folders: list[Path], as_json: bool) -> None:
    installed = authoring.installed_skills(folders)
    with evidence.read(installed, queries=True, sessions=True) as usage:
        skills = skill_readiness(usage, installed)
    if as_json:
        return show_json({"skills": skills})
    return show_table(("Skill", "Trusted", "Raw", "Readiness"), map(astuple, skills))


def _stats(evidence: Evidence, name: str, as_json: bool) -> None:
    with evidence.read([name], queries=False, sessions=True, required=True) as usage:
        stats = skill_stats(usage, name)
    if as_json:
        return show_json(stats)
    if not stats.turns or not stats.errors:
        return show("No session used this skill.")
    show(f"{counted(stats.sessions, 'session')}, {stats.high_error_sessions} with 3 or more errors\n\n")
    rows = [
        (what, f"{each.mean:.1f}", each.min, each.max)
        for what, each in (("Turns", stats.turns), ("Errors", stats.errors))
    ]
    tools = [(f"Calls of {tool}", f"{mean:.1f}", "", "") for tool, mean in stats.mean_tool_calls.items()]
    return show_table(("Per session", "Mean", "Min", "Max"), [*rows, *tools])
