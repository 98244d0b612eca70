"""One trial as the page shows it. A text that many trials share, such as the skill, is held once."""

import base64
import difflib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from msgspec.structs import asdict

from skilllens_records import (
    File,
    Grade,
    Message,
    Outcome,
    Recording,
    SkillSnapshot,
    ToolCall,
    Trial,
    TrialId,
)

from .._excerpt import denials, missed
from .._trial_folder import looks_like_credentials

Captures = Callable[[TrialId], tuple[Trial, Recording] | None]

MAX_TEXT_CHARS = 100_000
MAX_IMAGE_BYTES = 2_000_000
MAX_FILES_A_TRIAL = 100
MAX_FILE_BYTES_A_PAGE = 50_000_000
_ACTION_CHARS = 120
_LINE_CHARS = 80
_EXPORT = "`skill-lens runs export`"
_TOO_LARGE = f"too large for this page; {_EXPORT} writes it"
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_SVG_TAG = re.compile(rb"<svg(?=[\s>/])[^>]*")
_SVG_NAMESPACES = {b"xmlns": b"http://www.w3.org/2000/svg", b"xmlns:xlink": b"http://www.w3.org/1999/xlink"}


class Version(NamedTuple):
    """A version of a skill, on one runner and model."""

    skill_name: str
    digest: str
    runner: str
    model: str


class TrialViews:
    def __init__(self, captures: Captures, grades: Mapping[TrialId, Sequence[Grade]]) -> None:
        self.texts: dict[str, int] = {}
        self.arms: dict[Version, set[str]] = defaultdict(set)
        """The arms in which each version was seen."""
        self._captures, self._grades = captures, grades
        self._versions: dict[tuple[str, str], SkillSnapshot | None] = {}
        self._room = MAX_FILE_BYTES_A_PAGE

    def of(self, outcome: Outcome) -> dict[str, Any]:
        scores = [score for score in outcome.scores if score.checks or not score.passed]
        view = asdict(outcome) | {
            "scores": scores,
            "output": self._text(outcome.output),
            "tool_calls": len(outcome.tool_calls),
            "cause": cause(outcome),
            "grades": self._grades_of(outcome),
            "notes": [*denials(outcome), *outcome.notes],
        }
        if not (captured := self._captures(outcome.id)):
            return view
        trial, recording = captured
        self._versions.setdefault((outcome.skill_name, outcome.arm), trial.skill)
        digest = trial.skill.digest if trial.skill else ""
        self.arms[Version(outcome.skill_name, digest, outcome.runner, recording.model)].add(outcome.arm)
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

    def _grades_of(self, outcome: Outcome) -> list[Grade]:
        """A grade of a statement that has since been reworded is left out."""
        lines = {(check.id, check.text) for score in outcome.scores for check in score.checks}
        given = self._grades.get(outcome.id, ())
        return [each for each in given if not each.line or (each.line, each.statement) in lines]

    def _text(self, text: str) -> int:
        return self._held(_cut(text))

    def _held(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def _event(self, event: Message | ToolCall) -> dict[str, Any]:
        if isinstance(event, Message):
            return {"turn": event.turn, "role": event.role, "text": self._text(event.text)}
        # A file or a script is hard to read as a JSON string, so it is shown apart.
        passages = {name: value for name, value in event.arguments.items() if _has_lines(value)}
        others = {name: value for name, value in event.arguments.items() if name not in passages}
        result = None if event.result is None else self._text(event.result)
        action = event.action and f"{event.action} {' '.join(event.subjects)}".strip()[:_ACTION_CHARS]
        return {
            "turn": event.turn,
            "tool": event.name,
            "action": action,
            "arguments": self._text(_as_json(others)),
            "passages": [(name, self._text(text)) for name, text in passages.items()],
            "result": result,
            "failed": event.failed,
        }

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
                _image_address(kind, file.content)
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


def cause(outcome: Outcome) -> str:
    """What decided the trial, short enough for a row of the grid."""
    undecided = [score.detail for score in outcome.scores if score.errored]
    misses = [f"Not met: {check.text}" if check.text else check.evidence for _, check in missed(outcome)[:1]]
    return next(filter(None, [outcome.error, outcome.stop_note, *undecided, *misses]), "")


def _has_lines(value: object) -> bool:
    return isinstance(value, str) and "\n" in value


def _as_json(arguments: Mapping[str, Any]) -> str:
    line = json.dumps(arguments, ensure_ascii=False)
    return line if len(line) <= _LINE_CHARS else json.dumps(arguments, indent=2, ensure_ascii=False)


def _image_address(kind: str, content: bytes) -> str:
    if kind == "svg+xml":
        content = _SVG_TAG.sub(_with_namespaces, content, count=1)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _with_namespaces(tag: re.Match[bytes]) -> bytes:
    """Models write SVG as it stands in HTML, without the namespaces that a picture needs."""
    missing = b"".join(
        b' %s="%s"' % (name, address)
        for name, address in _SVG_NAMESPACES.items()
        if not re.search(rb"\s%s\s*=" % name, tag[0])
    )
    return b"<svg" + missing + tag[0].removeprefix(b"<svg")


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
