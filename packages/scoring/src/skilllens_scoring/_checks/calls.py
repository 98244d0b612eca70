"""The tool calls of a trial as checks see them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skilllens_records import Recording, ToolCall
from skilllens_schema import MockTool, ToolError
from skilllens_schema._internal import COMMON_TOOLS, same_tool

from .shell_commands import Simple, parse

_FAIL_ONLY_BY_REFUSING = ("write_file", "run_script")


class Attempt(NamedTuple):
    """A call that the agent made. One that was rejected breaks a ban, but meets no demand."""

    call: ToolCall
    is_mock: bool
    rejection: str
    """Why the tool did not run, if it did not. A tool that ran and failed has none."""
    stand_ins: tuple[ToolCall, ...] = ()
    """The calls of stand-in commands that this one made."""
    only: Simple | None = None
    """Set if it stands for one command of a shell call."""

    @property
    def name(self) -> str:
        return self.call.name

    @property
    def arguments(self) -> dict[str, Any]:
        return self.call.arguments

    @property
    def action(self) -> str | None:
        return self.call.action

    @property
    def subjects(self) -> tuple[str, ...]:
        if self.only:
            return (self.only.text,)
        if self.action != "shell":
            return self.call.subjects
        return tuple(parse(line).code for line in self.call.subjects)

    @property
    def parts(self) -> list["Attempt"]:
        return [self._replace(only=command) for command in self._commands()]

    @property
    def with_stand_ins(self) -> list["Attempt"]:
        return [self, *(Attempt(call, False, "") for call in self.stand_ins)]

    def by_shell(self, action: str) -> list[str]:
        return [
            subject for command in self._commands() for each, subject in command.effects if each == action
        ]

    def _commands(self) -> Iterator[Simple]:
        """A stand-in knows its real arguments, so its call takes the place of the words that made it."""
        if self.only:
            yield self.only
            return
        waiting = [Simple(call.subjects[0], call.name) for call in self.stand_ins]
        stood_in = {each.program for each in waiting}
        for line in self.call.subjects if self.action == "shell" else ():
            for command in parse(line).commands:
                if command.program not in stood_in:
                    yield command
                elif waiting:
                    yield waiting.pop(0)._replace(effects=command.effects)
        yield from waiting

    @property
    def names(self) -> list[str]:
        return [self.name, *(name for name in COMMON_TOOLS if self.is_of(name))]

    def is_of(self, tool: str) -> bool:
        """A mock has one name, and a product's own tool also answers to what others call it."""
        if self.call.action == "skill" and tool.lower() == "skill":
            return True
        if any(call.name == tool for call in self.stand_ins):
            return True
        return self.call.name == tool or (not self.is_mock and same_tool(self.call.name, tool))

    def counts_as(self, tool: str) -> bool:
        """A failed call under another name may be of a tool that the agent made up."""
        return self.is_of(tool) and not self.rejection and (self.call.name == tool or not self.call.failed)


Calls = Sequence[Attempt]


def attempts(recording: Recording, mocks: Sequence[MockTool]) -> Calls:
    """The calls of all sessions, in order."""
    by_name = {mock.name: mock for mock in mocks}
    found: list[Attempt] = []
    shell = None
    for call in recording.tool_calls:
        if call.is_stand_in and shell is not None:
            found[shell] = found[shell]._replace(stand_ins=(*found[shell].stand_ins, call))
            continue
        shell = len(found) if call.action == "shell" and not call.is_stand_in else shell
        found.append(Attempt(call, call.name in by_name, _rejection(call, by_name.get(call.name))))
    return found


def _rejection(call: ToolCall, mock: MockTool | None) -> str:
    if not call.failed:
        return ""
    if mock:
        # Products refuse a call in their own words, so only the schema can tell on every runner.
        if rejection := mock.rejection(call.arguments):
            return rejection
        is_scripted = any(
            isinstance(reply, ToolError) for reply in (*mock.replies, *(each.value for each in mock.lookups))
        )
        return "" if is_scripted else call.result or "it failed"
    return (call.result or "it failed") if call.name in _FAIL_ONLY_BY_REFUSING else ""
