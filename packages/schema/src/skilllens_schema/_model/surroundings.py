"""Who and what is around the agent: its user, the commands that are stood in for, and what must be installed."""

import re

from msgspec import Struct

MAX_USER_TURNS = 100
# Not one of the forms, such as `dir:/path`, with which Podman reads an image from this machine's files.
IMAGE_NAME = re.compile(r"\w[\w.-]*(:\d+)?(/[\w.-]+)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", re.ASCII)


class Answer(Struct, frozen=True):
    """What the user says to a question that the pattern `when` matches."""

    when: str
    say: str


class User(Struct, frozen=True, kw_only=True):
    """Answers the agent's questions: by the first of `answers` that fits, or else as a model plays it."""

    answers: tuple[Answer, ...] = ()
    persona: str = ""
    knows: tuple[str, ...] = ()
    max_turns: int = 10
    """The most messages that the user sends, the task among them."""

    @property
    def is_played(self) -> bool:
        return bool(self.persona or self.knows)


class StandIn(Struct, frozen=True):
    """What the command `name` does when the pattern `when` matches its arguments."""

    name: str
    when: str = ""
    stdout: str = ""
    stderr: str = ""
    exit: int = 0


class Requirements(Struct, frozen=True, kw_only=True):
    """What must be there in the sandbox. Without it a trial is errored, since the skill is not to blame."""

    commands: tuple[str, ...] = ()
    python: tuple[str, ...] = ()
    """Modules that `python3` can import."""
    env: tuple[str, ...] = ()
