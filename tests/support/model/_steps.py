"""What a script can answer: a model's turn, or a fault."""

import json
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto


class Finish(Enum):
    """How a reply ends, in whatever words its wire has for that. A step's `finish` may also be the word."""

    COMPLETE = auto()
    CUT = auto()
    REFUSED = auto()
    BROKEN = auto()
    UNSAID = auto()
    """The reason is null."""


def finish_word(step, complete, cut, refused, broken):
    words = dict(zip(Finish, (complete, cut, refused, broken, None), strict=True))
    return words.get(step.finish, step.finish)


@dataclass
class Say:
    text: str
    input_tokens: int = 100
    output_tokens: int = 10
    model: str | None = None
    """The id reported as served; by default the requested one."""
    finish: Finish | str = Finish.COMPLETE
    cached_tokens: int = 0
    """Read from the cache, beside `input_tokens`. Only Anthropic's wire reports it."""

    calls = ()


@dataclass
class Call:
    name: str
    args: dict | str = field(default_factory=dict)
    """A string is sent as it is, even when it is not JSON."""
    namespace: str | None = None
    _: KW_ONLY
    input_tokens: int = 100
    output_tokens: int = 10
    model: str | None = None
    text: str = ""
    """Said beside the call."""
    finish: Finish | str = Finish.COMPLETE

    @property
    def calls(self):
        return (self,)

    @property
    def args_text(self):
        return self.args if isinstance(self.args, str) else json.dumps(self.args)


class Calls:
    """Several tool calls in one turn."""

    def __init__(
        self, *calls, input_tokens=100, output_tokens=10, model=None, text="", finish=Finish.COMPLETE
    ):
        self.calls = calls
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens
        self.model = model
        self.text = text
        self.finish = finish


@dataclass
class Fail:
    """An HTTP error in the provider's own shape."""

    status: int
    message: str = "scripted failure"
    retry_after: float | str | None = None
    code: str | None = None


class Hang:
    """Never answer."""


class Disconnect:
    """Close the connection without answering."""


@dataclass
class Raw:
    """Exactly this body, whatever was asked."""

    body: str | bytes | dict
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
