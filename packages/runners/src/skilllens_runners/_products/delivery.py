"""Putting a skill where a product finds it, and telling whether the product used it."""

import json
import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

from skilllens_records import CANDIDATE, File, SkillSnapshot, ToolCall
from skilllens_sandbox import Quota, Workspace

from .._conversation import Conversation
from .._invocation import instructions
from .._protocol import RunnerFault
from .preset import Preset

_BODY_PROOF_CHARS = 200
_EXCLUDE = ".git/info/exclude"
_NO_QUOTA = Quota(max_file_bytes=sys.maxsize, max_files=sys.maxsize, max_total_bytes=sys.maxsize)


def folder_name(skill: SkillSnapshot) -> str:
    return re.sub(r"[^\w.-]+", "-", skill.name).strip(".-")[:64] or "skill"


def deliver(conversation: Conversation, preset: Preset, workspace: Path) -> None:
    """Once for a trial: a later session finds the folder as the earlier one left it."""
    if conversation.harness_paths:
        return
    if not os.path.lexists(workspace / ".git"):
        _start_repository(workspace / ".git")
    files: dict[str, File] = {}
    for skill in filter(None, (*conversation.trial.rivals, conversation.trial.skill)):
        for folder in preset.skills_dirs:
            conversation.harness_paths.append(home := str(Path(folder, folder_name(skill))))
            files |= {f"{home}/{file.path}": file for file in skill.files}
    # A case's `setup` may have left links, which a workspace does not write through.
    ours = Workspace(workspace, _NO_QUOTA)
    ours.write_many(
        {path: file.content or b"" for path, file in files.items()},
        executables={path for path, file in files.items() if file.mode & 0o100},
    )
    # Otherwise `git status` would differ between the arms, and the agent would commit the skill.
    if (workspace / ".git").is_dir():
        earlier = ours.read(_EXCLUDE) if (workspace / _EXCLUDE).exists() else b""
        lines = "".join(f"\n/{path}" for path in conversation.harness_paths)
        ours.write(_EXCLUDE, earlier + f"{lines}\n".encode())


def _start_repository(folder: Path) -> None:
    # Outside a repository, products also load the skills of every parent folder.
    for name in ("objects", "refs/heads"):
        (folder / name).mkdir(parents=True)
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    (folder / "config").write_text("[core]\n\trepositoryformatversion = 0\n\tbare = false\n")


def invokes(conversation: Conversation, preset: Preset) -> bool:
    skill = conversation.trial.skill
    if not skill or not preset.invoke or preset.why_unlisted(skill):
        return False
    return preset.can_invoke(folder_name(skill), f"{skill.body}\n{conversation.prompt}")


def opening_prompt(conversation: Conversation, preset: Preset) -> str:
    trial, task = conversation.trial, conversation.prompt
    if trial.role != "agent":
        return f"{trial.instructions}\n\n{task}"
    if not trial.skill:
        return task
    if trial.mode == "offered":
        if preset.why_unlisted(trial.skill) == "paths":
            conversation.notes.append(
                "the skill is offered only once the agent works on a file in its `paths`"
            )
        return task
    if invokes(conversation, preset):
        return preset.invoke.format(name=folder_name(trial.skill), task=task)
    if key := preset.why_unlisted(trial.skill):
        which, body = f"a skill that sets `{key}`", instructions(trial.skill, conversation)
    else:
        which, body = "a skill", trial.skill.body
    conversation.notes.append(f"this product cannot force-load {which}, so its body was put in the prompt")
    folder = Path(preset.skills_dirs[0], folder_name(trial.skill))
    return f"Follow this skill, whose files are in {folder}.\n\n<skill>\n{body}\n</skill>\n\n{task}"


def check_listing(conversation: Conversation, preset: Preset, listed: Collection[str]) -> None:
    """The skills that the product says it found must be those of the arm, or a rate would mean nothing."""
    trial, runner = conversation.trial, conversation.trial.runner.name
    skill = trial.skill
    if skill and not preset.why_unlisted(skill) and not any(_names(name, skill) for name in listed):
        raise RunnerFault(
            f"setup error: {runner} did not find the skill {skill.name!r}; check the frontmatter of its SKILL.md",
            setup=True,
        )
    if not trial.skill and trial.role == "agent" and trial.id.skill_name in listed:
        raise RunnerFault(
            f"setup error: {runner} has a skill {trial.id.skill_name!r} of its own, so no arm is without it",
            setup=True,
        )


def observe(conversation: Conversation) -> None:
    """Decide from the calls whether the skill was loaded, and whether the baseline stayed clean."""
    trial = conversation.trial
    calls = [event for event in conversation.session().events if isinstance(event, ToolCall)]
    if trial.skill and trial.mode == "offered":
        loads = [call for call in calls if _loads(call, trial.skill)]
        conversation.skill_triggered = any(not call.failed for call in loads)
        conversation.skill_load_failed = any(call.failed for call in loads)
    offered = [skill for skill in (trial.skill, *trial.rivals) if skill]
    conversation.loads += (
        (call.turn, skill.name)
        for call in calls
        for skill in offered
        if not call.failed and _loads(call, skill)
    )
    if trial.id.arm != CANDIDATE and trial.role == "agent":
        copies = trial.hidden if trial.skill else (*trial.hidden, trial.id.skill_name)
        if any(not call.failed and _reads(call, f"{copy}/SKILL.md") for call in calls for copy in copies):
            raise RunnerFault("the baseline read the candidate's SKILL.md, so this pair is invalid")


def _loads(call: ToolCall, skill: SkillSnapshot) -> bool:
    if call.action == "skill":
        return any(_names(name, skill) for name in call.subjects)
    # Listing the file is no load. Some products report no result, and a read may number or cut the lines.
    first_line = skill.body.partition("\n")[0][:_BODY_PROOF_CHARS]
    if _reads(call, f"{folder_name(skill)}/SKILL.md"):
        return call.failed or call.result == "" or (call.result is not None and first_line in call.result)
    return (
        bool(first_line)
        and skill.body[:_BODY_PROOF_CHARS] in (call.result or "")
        and _reads(call, "SKILL.md")
    )


def _reads(call: ToolCall, path: str) -> bool:
    named = re.search(rf"(?<![\w.-]){re.escape(path)}", json.dumps(call.arguments, ensure_ascii=False))
    return bool(named) and call.action != "write"


def _names(name: str, skill: SkillSnapshot) -> bool:
    return bool({name, name.lstrip("/").rpartition(":")[2]} & {skill.name, folder_name(skill)})
