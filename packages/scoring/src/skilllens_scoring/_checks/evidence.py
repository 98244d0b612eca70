"""A recording, as one assertion may look at it, and that assertion's verdict."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import msgspec
import trio
from msgspec.structs import replace

from skilllens_records import CANDIDATE, Recording, TrialId
from skilllens_schema import Assertion, Case, CheckKind, FileTarget, Undecidable
from skilllens_schema._internal import clip, listing

from . import files, patterns
from .calls import Calls
from .routes import own_name

T = TypeVar("T")

LIMIT_SECONDS = 60


class Observed(NamedTuple):
    """A trial, or one turn of it."""

    case: Case
    trial: TrialId
    recording: Recording
    calls: Calls


async def decide(assertion: Assertion, observed: Observed) -> tuple[str, bool]:
    """The evidence in words, and whether the assertion holds."""
    check = assertion.check()
    if assertion.file and assertion.file.any:
        problem = await _problem_in_any_file(assertion, observed)
    else:
        problem = await _problem(check, assertion, observed)
    return f"{_label(assertion, check.shown_options())} {problem or 'held'}", problem is None


async def _problem(check: CheckKind, assertion: Assertion, observed: Observed) -> str | None:
    """A file that is absent or is no text fails an assertion and its negation alike."""
    try:
        return await check.decide(_Evidence(assertion, observed), negated=assertion.negated)
    except files.Missing as reason:
        return f"{reason}; workspace held {listing(sorted(file.path for file in observed.recording.files))}"
    except files.Unreadable as reason:
        return str(reason)


async def _problem_in_any_file(assertion: Assertion, observed: Observed) -> str | None:
    """The claim holds of some file or, if negated, of none."""
    assert assertion.file
    paths = [file.path for file in observed.recording.files if assertion.file.names(file.path)]
    for path in paths:
        of_one = replace(assertion, file=FileTarget((path,)), negated=False)
        if await _problem(assertion.check(), of_one, observed) is None:
            return f"did not hold, because of {path}" if assertion.negated else None
    return None if assertion.negated else f"did not hold of any file; the pattern matched {listing(paths)}"


def _label(assertion: Assertion, options: Sequence[str]) -> str:
    shown = [clip(option) for option in options]
    if target := assertion.file:
        key = "any_file=" if target.any else "file_glob=" if target.glob else "file=" if options else ""
        shown.append(f"{key}{files.describe(target)!r}")
    return f"{'not ' if assertion.negated else ''}{assertion.kind}({', '.join(shown) or 'output'})"


class _Evidence:
    """`skilllens_schema.Evidence` says what each member means."""

    def __init__(self, assertion: Assertion, observed: Observed) -> None:
        self.recording = observed.recording
        self.calls = observed.calls if self.recording.calls_known else None
        self.source = "file" if assertion.file else assertion.source
        self._target, self._observed = assertion.file, observed

    @cached_property
    def text(self) -> str:
        if self._target:
            return files.read_text(files.find(self._target, self.recording.files))
        if self.source == "file-names":
            return "\n".join(file.path for file in self.recording.produced)
        if self.source == "transcript":
            return "\n".join(msgspec.json.encode(line).decode() for line in self.recording.transcript())
        if self.source == "all-messages":
            return "\n".join(text for session in self.recording.sessions[-1:] for text in session.messages())
        return self.recording.output

    @property
    def earlier(self) -> Sequence[str]:
        return self.recording.earlier_messages if self.source == "reply" else ()

    @property
    def files(self) -> Mapping[str, bytes | None]:
        return {file.path: file.content for file in self.recording.files}

    def file(self) -> str:
        file = files.find(self._own_target(), self.recording.files)
        files.refuse_damaged(file)
        return file.path

    def paths(self, glob: str | None = None) -> Mapping[str, bool]:
        target = self._own_target() if glob is None else FileTarget((glob,), glob=True)
        return {file.path: not file.untouched for file in self.recording.files if target.names(file.path)}

    def removed(self) -> Sequence[str]:
        case, left = (
            self._observed.case,
            {file.path for file in (*self.recording.files, *self.recording.repository)},
        )
        # The first recordings do not list them, and had no `setup` that could change the seeds.
        gone = self.recording.removed if case.setup else [seed.path for seed in case.workspace or ()]
        return [path for path in gone if path not in left and self._own_target().names(path)]

    def used_skill(self, name: str) -> bool | None:
        trial, sessions = self._observed.trial, self.recording.sessions
        if name != own_name(trial.skill_name):
            return any(name in session.skills_loaded for session in sessions)
        seen = [session.skill_triggered for session in sessions]
        if seen and None not in seen:
            return any(seen)
        if trial.arm == CANDIDATE:
            raise Undecidable(
                "this runner cannot tell whether the skill was loaded, or the case does not offer it"
            )
        return None

    async def problem_with(self, assertion: Assertion) -> str | None:
        words, holds = await decide(assertion, self._observed)
        return None if holds else words

    async def count(self, pattern: str, text: str, most: int | None = None) -> int:
        if most == 1:
            return int(await patterns.search(pattern, text))
        found = await patterns.count(pattern, text)
        return found if most is None else min(found, most)

    async def in_thread(self, work: Callable[[], T]) -> T:
        with trio.move_on_after(LIMIT_SECONDS):
            return await trio.to_thread.run_sync(work, abandon_on_cancel=True)
        raise Undecidable(f"it ran past the limit of {LIMIT_SECONDS} s")

    async def schema_violation(self, schema: dict[str, Any], text: str) -> str | None:
        from .json_schema import violation

        return await self.in_thread(partial(violation, schema, text))

    def _own_target(self) -> FileTarget:
        if self._target is None:
            raise Undecidable("it names no file")
        return self._target
