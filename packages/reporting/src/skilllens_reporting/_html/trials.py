"""One trial as the page shows it. A text that many trials share, such as the skill, is held once."""

import base64
import difflib
import json
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import asdict

from skilllens_records import File, Message, Outcome, Recording, SkillSnapshot, ToolCall, Trial, TrialId

from .._excerpt import denials, missed
from .._trial_folder import looks_like_credentials

Captures = Callable[[TrialId], tuple[Trial, Recording] | None]

MAX_TEXT_CHARS = 100_000
MAX_IMAGE_BYTES = 2_000_000
MAX_FILES_A_TRIAL = 100
MAX_FILE_BYTES_A_PAGE = 50_000_000
_ACTION_CHARS = 120
_EXPORT = "`skill-lens runs export`"
_TOO_LARGE = f"too large for this page; {_EXPORT} writes it"
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}


class TrialViews:
    def __init__(self, captures: Captures) -> None:
        self.texts: dict[str, int] = {}
        self._captures = captures
        self._versions: dict[tuple[str, str], SkillSnapshot | None] = {}
        self._room = MAX_FILE_BYTES_A_PAGE

    def of(self, outcome: Outcome) -> dict[str, Any]:
        scores = [score for score in outcome.scores if score.checks or not score.passed]
        view = asdict(outcome) | {
            "scores": scores,
            "output": self._text(outcome.output),
            "tool_calls": len(outcome.tool_calls),
            "cause": _cause(outcome),
            "notes": [*denials(outcome), *outcome.notes],
        }
        if not (captured := self._captures(outcome.id)):
            return view
        trial, recording = captured
        self._versions.setdefault((outcome.skill_name, outcome.arm), trial.skill)
        return view | {
            "prompts": [self._text(prompt) for prompt in trial.prompts],
            "sessions": [[self._event(event) for event in session.events] for session in recording.sessions],
            "files": [self._file(file) for file in recording.produced[:MAX_FILES_A_TRIAL]],
            "more_files": max(0, len(recording.produced) - MAX_FILES_A_TRIAL),
            "git_changes": self._text(recording.git_changes) if recording.git_changes else None,
            "stderr": recording.stderr,
        }

    def diffs(self) -> dict[str, dict[str, list[str]]]:
        """For each compared skill: the change of `SKILL.md`, and the other files that differ."""
        return {
            skill: _diff(before, self._versions[skill, "candidate"])
            for (skill, arm), before in self._versions.items()
            if arm == "baseline" and (skill, "candidate") in self._versions
        }

    def _text(self, text: str) -> int:
        return self._held(_cut(text))

    def _held(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def _event(self, event: Message | ToolCall) -> dict[str, Any]:
        if isinstance(event, Message):
            return {"turn": event.turn, "role": event.role, "text": self._text(event.text)}
        arguments = self._text(json.dumps(event.arguments, indent=2, ensure_ascii=False))
        result = None if event.result is None else self._text(event.result)
        action = event.action and f"{event.action} {' '.join(event.subjects)}".strip()[:_ACTION_CHARS]
        view = {"turn": event.turn, "tool": event.name, "action": action}
        return view | {"arguments": arguments, "result": result, "failed": event.failed}

    def _file(self, file: File) -> dict[str, Any]:
        view = {"path": file.path, "size": file.size}
        kind = _IMAGES.get(PurePosixPath(file.path).suffix.lower())
        if file.target:
            return view | {"unshown": f"a link to {file.target}"}
        if file.content is None or looks_like_credentials(file.path):
            return view | {"unshown": file.unread or "it is named like a credential"}
        if file.document and (problem := file.document.damage or file.document.unread):
            return view | {"unshown": problem}
        if kind and file.size > MAX_IMAGE_BYTES:
            return view | {"unshown": _TOO_LARGE}
        try:
            shown = (
                f"data:image/{kind};base64,{base64.b64encode(file.content).decode()}"
                if kind
                else _cut(file.document.text if file.document else file.content.decode("utf-8-sig"))
            )
        except UnicodeDecodeError:
            return view | {"unshown": f"not UTF-8 text or an image; {_EXPORT} writes it"}
        if shown not in self.texts:
            size = file.size if kind else len(shown.encode())
            if size > self._room:
                return view | {"unshown": _TOO_LARGE}
            self._room -= size
        return view | {"image" if kind else "text": self._held(shown)}


def _cause(outcome: Outcome) -> str:
    """What decided the trial, short enough for a row of the grid."""
    undecided = [score.detail for score in outcome.scores if score.errored]
    misses = [f"Not met: {check.text}" if check.text else check.evidence for _, check in missed(outcome)[:1]]
    return next(filter(None, [outcome.error, outcome.stop_note, *undecided, *misses]), "")


def _cut(text: str) -> str:
    excess = len(text) - MAX_TEXT_CHARS
    return (
        f"{text[:MAX_TEXT_CHARS]}\n[{excess:,} more characters; {_EXPORT} writes them]"
        if excess > 0
        else text
    )


def _diff(before: SkillSnapshot | None, after: SkillSnapshot | None) -> dict[str, list[str]]:
    old, new = (
        {file.path: file.content or b"" for file in skill.files} if skill else {} for skill in (before, after)
    )
    texts = (files.get("SKILL.md", b"").decode("utf-8-sig", "replace").splitlines() for files in (old, new))
    lines = list(difflib.unified_diff(next(texts), next(texts), lineterm=""))[2:]
    return {
        "lines": lines,
        "others": sorted(
            path for path in old.keys() | new.keys() if path != "SKILL.md" and old.get(path) != new.get(path)
        ),
    }
