"""An eval file and its cases."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ..._diagnostics import nearest
from ..._loading.places import unread
from ..._model.case import (
    BUNDLE_TOOLS,
    MAX_REPEAT,
    NO_SKILL,
    SHELL_TOOL,
    WORKSPACE_TOOLS,
    Case,
    Mode,
    PassRule,
    Solution,
    Threshold,
)
from ..._model.suite import Skill
from ..._model.tools import MockTool
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import Node
from ..dialects import CASE, FILE
from ..foreign import ForeignReader
from ..recognise import entries_have, top_of
from ..variables import read_variables
from .assertions import read_assertions
from .disk import read_environment, read_scripts
from .expansion import NOT_FOR_DEFAULTS, expanded
from .files import WORKSPACE_KEYS, Targets, read_seeds
from .library import Libraries
from .rubric import read_rubric
from .surroundings import read_requirements, read_stand_ins, read_user
from .tools import read_tools
from .trajectory import read_budget, read_trajectory
from .turns import read_turns

_TOP_KEYS = ("cases", "defaults", "tool_libraries")
_PROMPT_KEYS = ("task", "turns", "sessions")
_CHECKS = ("assertions", "trajectory", "budget", "judge", "script")
_RULE_KEYS = ("repeat", "threshold", "pass_rule")
_SETTING_KEYS = (
    "label",
    "skills",
    "env",
    "max_turns",
    "timeout_seconds",
    "cannot_run",
    "skip",
    "xfail",
    "solution",
)
_SURROUNDING_KEYS = ("user", "shell", "commands", "requires", "environment")
_FIRST_KEYS = ("name", *_PROMPT_KEYS, "each", "tags", "mode", "workspace", "tools")
_CASE_KEYS = dict.fromkeys((*_FIRST_KEYS, *_SETTING_KEYS, *_SURROUNDING_KEYS, *_RULE_KEYS, *_CHECKS))
_PASS_RULES: tuple[PassRule, ...] = ("all-graders", "weighted")
_MODES: tuple[Mode, ...] = ("loaded", "offered", "installed")
_BUILT_INS = dict.fromkeys(WORKSPACE_TOOLS + BUNDLE_TOOLS, "a built-in workspace tool")


def recognises(root: Node, path: Path) -> bool:
    """A native file with a mistake must get the strict reader, and not pass for a dialect."""
    top, own = top_of(root), set(_PROMPT_KEYS)
    if path.suffix.startswith(".json"):
        return False
    if path.stem.endswith(".eval") or "tool_libraries" in top:
        return True
    if any(entries_have(node, own) and key not in FILE["cases"] for key, node in top.items()):
        return True
    foreign = {*CASE["fires"], *CASE["winner"], *CASE["expected"], "expectations", "id"}
    return "cases" in top and (entries_have(top["cases"], own) or not entries_have(top["cases"], foreign))


def read(reader: ForeignReader, root: Node) -> None:
    # Drafts and old versions are kept in folders below `evals/`.
    if not reader.is_expected and (holder := reader.ties.holding()) and reader.ties.by_place() == holder:
        if reader.takes(holder, root):
            reader.problems[:] = [
                unread(reader.path, "it is not directly in the `evals` folder", "move it there")
            ]
    elif reader.takes(reader.ties.usual(), root):
        _read_cases(reader, root)


def _read_cases(reader: ForeignReader, root: Node) -> None:
    top = {key: node for key, node in reader.mapping(root, "an eval file").items() if not node.is_null}
    for key, node in top.items():
        if key not in _TOP_KEYS and not node.anchored and not key.startswith(("x-", ".", "_")):
            advice = "indent it under a case" if key in _CASE_KEYS else nearest(key, _TOP_KEYS)
            reader.warn(root.key(key), "ignored-key", f"the top-level key {key!r} is ignored", advice)
    if "cases" not in top and isinstance(root.value, dict):
        reader.error(root, "missing-key", "an eval file needs `cases`", "list the cases under `cases:`")
    libraries = reader.shared.memory.setdefault(Libraries, Libraries())
    library, imported = libraries.imported(reader, top.get("tool_libraries"))
    reader.private += imported
    defaults = _read_defaults(reader, top.get("defaults"))
    for written in reader.items(top.get("cases"), "`cases`"):
        for node in expanded(reader, written, defaults):
            reader.keep(_read_case(reader, node, reader.skill, library, reader.private))


def _read_defaults(reader: Reader, node: Node | None) -> Fields:
    """With an anchor it is a block for the cases that merge it, and for no others."""
    if node is None or node.anchored:
        return {}
    return reader.fields(node, "`defaults`", tuple(key for key in _CASE_KEYS if key not in NOT_FOR_DEFAULTS))


def _read_case(
    reader: Reader,
    node: Node,
    skill: Skill | None,
    library: Mapping[str, MockTool] | None,
    private: list[Path],
) -> Case:
    before = len(reader.problems)
    fields = reader.fields(node, "a case", _CASE_KEYS, ("name",))
    if len(reader.problems) == before and len(fields.keys() & _PROMPT_KEYS) != 1:
        message = "a case needs exactly one of `task`, `turns` and `sessions`"
        reader.error(node, "conflict", message, "give it one `task`")
    mode = reader.choice(fields.get("mode"), "`mode`", _MODES)
    is_contained = "environment" in fields
    shell = "auto" if is_contained and "shell" not in fields else _read_shell(reader, fields.get("shell"))
    place = reader.fields(fields["workspace"], "`workspace`", WORKSPACE_KEYS) if "workspace" in fields else {}
    workspace = read_seeds(reader, place) if "workspace" in fields or shell or is_contained else None
    targets = Targets(reader, workspace, skill.own_name if skill else None, is_prepared="setup" in place)
    reserved = {} if workspace is None else _BUILT_INS | ({SHELL_TOOL: "the shell"} if shell else {})
    if skill and mode not in (None, "loaded"):
        if skill.tool_name in reserved:
            message = f"the skill would be offered as {skill.tool_name!r}, the name of a workspace tool"
            reader.error(node, "duplicate-tool", message, "rename the skill")
        reserved = {**reserved, skill.tool_name: "the offered skill"}
    # After a misspelt mode, nobody knows whether `skill_triggered` is wrong too.
    maybe_offered = "mode" in fields and mode != "loaded"
    turns = read_turns(reader, fields["turns"], offered=maybe_offered) if "turns" in fields else ()
    case = Case(
        name=reader.words(fields.get("name"), "`name`"),
        prompts=(turns[0].say,) if turns else _read_prompts(reader, fields),
        turns=turns,
        tags=tuple([reader.text(tag, "a tag") for tag in reader.items(fields.get("tags"), "`tags`")]),
        mode=mode or "loaded",
        workspace=workspace,
        git=bool(reader.flag(place.get("git"), "`git`")),
        setup=reader.text(place.get("setup"), "`setup`"),
        shell=shell,
        tools=tuple([tool for _, tool in read_tools(reader, fields.get("tools"), library, reserved)]),
        assertions=read_assertions(reader, fields.get("assertions"), targets),
        trajectory=read_trajectory(reader, fields.get("trajectory"), offered=maybe_offered),
        budget=read_budget(reader, fields.get("budget")),
        judge=read_rubric(reader, fields.get("judge"), targets),
        scripts=read_scripts(reader, fields.get("script"), private),
        location=reader.at(node),
    )
    if not fields.keys().isdisjoint(_SURROUNDING_KEYS):
        case = _with_surroundings(reader, fields, case)
    if not fields.keys().isdisjoint(_SETTING_KEYS):
        case = _with_settings(reader, fields, case)
    if not fields.keys().isdisjoint(_RULE_KEYS):
        case = _with_rule(reader, fields, case)
    if case.trajectory or case.turns:
        case = _with_expected_skills(reader, node, case, skill)
    if case.judge or case.scripts:
        _check_decisive(reader, node, case)
    if not (case.has_checks or case.problem or case.skip) and len(reader.problems) == before:
        message = f"case {case.name!r} has no check, so it passes whatever the agent does"
        reader.warn(node, "no-checks", message, "add `assertions`, `trajectory` or `judge`")
    return case


def _with_settings(reader: Reader, fields: Fields, case: Case) -> Case:
    others = fields.get("skills")
    with_all = bool(others and others.value == "all")
    return replace(
        case,
        label=reader.text(fields.get("label"), "`label`"),
        rivals=with_all,
        skills=() if with_all else reader.texts(others, "`skills`"),
        env=read_variables(reader, fields.get("env")),
        max_turns=reader.integer(fields.get("max_turns"), "`max_turns`", 1),
        timeout_seconds=reader.number(fields.get("timeout_seconds"), "`timeout_seconds`", 0.001),
        problem=reader.text(fields.get("cannot_run"), "`cannot_run`"),
        skip=_read_reason(reader, fields.get("skip"), "`skip`"),
        xfail=_read_reason(reader, fields.get("xfail"), "`xfail`"),
        solution=_read_solution(reader, fields["solution"], case) if "solution" in fields else None,
    )


def _read_solution(reader: Reader, node: Node, case: Case) -> Solution:
    fields = reader.fields(node, "`solution`", ("reply", "files", "run"))
    if case.workspace is None and fields.keys() & {"files", "run"}:
        reader.error(
            node,
            "needs-workspace",
            "the solution works in a workspace, and the case has none",
            "add `workspace: {}`",
        )
    return Solution(
        reader.text(fields.get("reply"), "`reply`"),
        read_seeds(reader, fields),
        reader.text(fields.get("run"), "`run`"),
    )


def _read_reason(reader: Reader, node: Node | None, what: str) -> str:
    """`false` undoes a default."""
    if node is None or node.data() is False:
        return ""
    return "no reason is given" if node.data() is True else reader.words(node, what)


def _read_shell(reader: Reader, node: Node | None) -> bool | Literal["auto"]:
    return "auto" if node and node.value == "auto" else bool(reader.flag(node, "`shell`"))


def _with_surroundings(reader: Reader, fields: Fields, case: Case) -> Case:
    requires, hosts = read_requirements(reader, fields.get("requires"))
    return replace(
        case,
        user=read_user(reader, fields.get("user")),
        stand_ins=read_stand_ins(reader, fields.get("commands")),
        requires=requires,
        hosts=hosts,
        environment=read_environment(reader, fields["environment"]) if "environment" in fields else None,
    )


def _with_expected_skills(reader: Reader, node: Node, case: Case, skill: Skill | None) -> Case:
    """A skill that must be chosen is there, whether or not `skills` lists it."""
    claims = {part.trajectory.skill_triggered for part in case.parts if part.trajectory}
    names, own = sorted(each for each in claims if isinstance(each, str)), skill and skill.own_name
    others = [name for name in names if name not in (NO_SKILL, own, *case.skills)]
    if case.mode == "loaded" and (own in names or (NO_SKILL in names and not (case.skills or case.rivals))):
        message = "`skill_triggered` means nothing when the skill is always loaded"
        reader.error(node, "needs-offered", message, "add `mode: offered` to the case")
    return replace(case, skills=(*case.skills, *others)) if others else case


def _with_rule(reader: Reader, fields: Fields, case: Case) -> Case:
    node = fields.get("threshold")
    bar: Threshold | None = (
        "majority" if node and node.value == "majority" else reader.number(node, "`threshold`", 0, 1)
    )
    if node and bar == 0:
        reader.warn(node, "empty-check", "a threshold of 0 is always met", "raise it")
    return replace(
        case,
        repeat=reader.integer(fields.get("repeat"), "`repeat`", 1, MAX_REPEAT),
        threshold=1.0 if bar is None else bar,
        pass_rule=reader.choice(fields.get("pass_rule"), "`pass_rule`", _PASS_RULES),
    )


def _check_decisive(reader: Reader, node: Node, case: Case) -> None:
    weighted = [*case.scripts, *(case.judge.criteria if case.judge else ())]
    counts = any(each.weight if case.pass_rule == "weighted" else each.required for each in weighted)
    if weighted and not (counts or case.assertions or case.trajectory or case.budget or case.turns):
        reader.warn(
            node,
            "no-checks",
            f"no check of case {case.name!r} counts towards its result",
            "make one critical",
        )


def _read_prompts(reader: Reader, fields: Fields) -> tuple[str, ...]:
    if (node := fields.get("sessions")) is None:
        task = reader.text(fields.get("task"), "`task`")
        if "task" in fields and fields["task"].value == task and not task.strip():
            reader.warn(fields["task"], "blank", "`task` is blank", "write what the user asks")
        return (task,)
    prompts = reader.texts(node, "`sessions`")
    if isinstance(node.value, list) and len(prompts) < 2:
        reader.error(node, "bad-value", "`sessions` needs two or more prompts", "use `task` for one")
    if fields.keys().isdisjoint(("workspace", "environment")):
        reader.error(
            node,
            "needs-workspace",
            "sessions share only a workspace, and this case has none",
            "add `workspace: {}`",
        )
    return prompts
