"""Reading a product's event stream into a conversation."""

import json
import re
from typing import Any

from skilllens_records import Usage

from .._conversation import Conversation
from .._protocol import RunnerFault
from .._scrub import scrub
from .delivery import check_listing
from .mocks import Mocks
from .stage import Stage

_FATAL_STATUSES = (401, 402, 403, 404)
_FATAL_WORDS = re.compile(
    r"\b40[1-4]\b|unauthori[sz]ed|authentication|invalid.{0,12}api.key|not logged in|credit balance"
    r"|insufficient.quota|usage limit|model.{0,60}not (?:found|available|exist)",
    re.IGNORECASE,
)
_MAX_MESSAGE_CHARS = 500


class Trace:
    """A product's parser overrides `read`, and reports through the other methods."""

    def __init__(self, conversation: Conversation, stage: Stage, mocks: Mocks) -> None:
        self.conversation, self.stage, self._mocks = conversation, stage, mocks
        self.runner = conversation.trial.runner.name
        self.started = False
        """The product has printed an event, so it accepted its command line."""
        self.ended = False
        """The product's own end record was seen. Without one, the trace was cut."""
        self.failure: RunnerFault | None = None
        """The failure that it reported, unless it went on to recover."""
        self.tokens: int | None = None
        """Input, cached input and output. Zero is taken for not measured."""
        self.cost_usd: float | None = None
        self._handles: dict[str, int] = {}

    def read(self, event: dict[str, Any]) -> None:
        """Take one event. Raise `self.fault(...)` to stop a product that would retry in vain."""
        raise NotImplementedError

    def close(self) -> None:
        """Called once the process is over, however it ended, while the stage still exists."""

    def feed(self, line: str) -> None:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            return  # Products print banners and warnings among their events.
        if isinstance(event, dict):
            self.started = True
            self.conversation.log("recv", event)
            try:
                self.read(event)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise RunnerFault(
                    f"the trace of {self.runner} has an event of an unknown shape ({error!r}): {line[:200]}"
                ) from error

    def called(self, id: str, name: str, arguments: Any) -> None:
        """A call, or a correction of the one with this id."""
        name = self._mocks.case_name(name)
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments} if arguments else {}
        if id in self._handles:
            self.conversation.amend(self._handles[id], name, arguments)
        else:
            self._handles[id] = self.conversation.call(name, arguments)

    def answered(self, id: str, result: Any, *, failed: bool = False) -> None:
        if id in self._handles:
            self.conversation.answer(self._handles[id], text_of(result), failed=failed)

    def found_skills(self, names: list[str]) -> None:
        check_listing(self.conversation, names)

    def fault(self, message: object, status: int | None = None) -> RunnerFault:
        """A failure that the product reported, fatal if every other trial would meet it too."""
        text = " ".join(scrub(str(message)).split())[:_MAX_MESSAGE_CHARS]
        fatal = status in _FATAL_STATUSES or (status in (None, 429) and bool(_FATAL_WORDS.search(text)))
        return RunnerFault(
            f"{self.runner} failed{f' with HTTP {status}' if status else ''}: {text}", fatal=fatal
        )

    def usage(self) -> Usage:
        cost_note = self.stage.installed.preset.why_unpriced or f"{self.runner} reported no cost"
        cost = self.cost_usd if self.tokens else None
        return Usage(
            tokens=self.tokens or None,
            usage_note="" if self.tokens else f"{self.runner} reported no token counts",
            cost_usd=cost or None,
            cost_note="" if cost else cost_note,
        )


def text_of(content: Any) -> str:
    """A result as text, whether it came as text, as content blocks or as other JSON."""
    match content:
        case None:
            return ""
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n".join(map(text_of, content))
        case {"content": inner}:
            return text_of(inner)
    return json.dumps(content, ensure_ascii=False)


def list_price(model: str, *, input_tokens: int, cached_tokens: int, output_tokens: int) -> float | None:
    """For products that count tokens and name no cost. `input_tokens` includes the cached ones."""
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(input_tokens=input_tokens, cache_read_tokens=cached_tokens, output_tokens=output_tokens)
        return float(calc_price(usage, model).total_price)
    except (LookupError, ValueError):
        return None
