"""Reading a product's event stream into a conversation."""

import json
import re
from typing import Annotated, Any

import msgspec
import trio

from skilllens_records import Usage
from skilllens_schema import Price

from .._finish import finish_of, stop_for
from .._models.prices import at_price
from .._protocol import RunnerFault
from .._scrub import scrub
from .delivery import check_listing
from .session import ProductSession

_SETUP_STATUSES = (401, 403, 404)
_SETUP_WORDS = re.compile(
    r"\b40[134]\b|unauthori[sz]ed|authentication|invalid.{0,12}api.key|not logged in"
    r"|model.{0,60}not (?:found|available|exist)",
    re.IGNORECASE,
)
_BILLING_WORDS = re.compile(
    r"(?:^|status |HTTP )402\b|credit balance|insufficient.quota|usage limit", re.IGNORECASE
)
_ONE_PROMPT_WORDS = re.compile(r"flagged|moderation|guardrail|content.(?:policy|filter)", re.IGNORECASE)
_MAX_MESSAGE_CHARS = 500
# What reads a recording recurses into its events.
_MAX_DEPTH = 120
_Tokens = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
_Dollars = Annotated[float, msgspec.Meta(ge=0, lt=2**53)]


class Trace:
    """A product's parser overrides `read`, and reports through the other methods."""

    def __init__(self, session: ProductSession) -> None:
        self.conversation, self._mocks = session.conversation, session.mocks
        self.setup, self.preset = session.launcher.setup, session.launcher.preset
        self.runner = self.conversation.trial.runner.name
        self.started = False
        """The product has printed an event, so it accepted its command line."""
        self.ended = False
        """The product's own end record was seen. Without one, the trace was cut."""
        self.failure: RunnerFault | None = None
        """The failure that it reported, unless it went on to recover."""
        self.session_id = ""
        self._tokens: int | None = None
        self._cost_usd: float | None = None
        self._handles: dict[str, int] = {}
        self._requests: dict[str, tuple[str, dict[str, Any]]] = {}

    @property
    def tokens(self) -> int | None:
        """Input, cached input and output. Zero is taken for not measured."""
        return self._tokens

    @tokens.setter
    def tokens(self, count: object) -> None:
        self._tokens = msgspec.convert(count, _Tokens, strict=False)

    @property
    def cost_usd(self) -> float | None:
        return self._cost_usd

    @cost_usd.setter
    def cost_usd(self, amount: object) -> None:
        self._cost_usd = None if amount is None else msgspec.convert(amount, _Dollars, strict=False)

    def read(self, event: dict[str, Any]) -> None:
        """Take one event. Raise `self.fault(...)` to stop a product that would retry in vain."""
        raise NotImplementedError

    async def send(self, prompt: str, stdin: trio.abc.SendStream) -> None:
        """Give the product its prompt."""
        async with stdin:
            await stdin.send_all(prompt.encode())

    async def attend(self, stdin: trio.abc.SendStream) -> None:
        """Called after each event, for a product that may wait for an answer to it."""

    def close(self) -> None:
        """Called once the process is over, however it ended, while its files still exist."""

    def feed(self, line: str) -> None:
        try:
            event = json.loads(line)
        except json.JSONDecodeError:
            return  # Products print banners and warnings among their events.
        except (ValueError, RecursionError) as error:
            # It is JSON, so passing over it could hide a tool call.
            raise self._misshapen(repr(error), line) from error
        if isinstance(event, dict):
            self.started = True
            if _is_too_deep(event):
                raise self._misshapen(f"nested past the limit of {_MAX_DEPTH} levels", line)
            self.conversation.log("recv", event)
            try:
                self.read(event)
            except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
                raise self._misshapen(repr(error), line) from error

    def _misshapen(self, cause: str, line: str) -> RunnerFault:
        return RunnerFault(
            f"the trace of {self.runner} has an event of an unknown shape ({cause}): {line[:200]}"
        )

    def said(self, text: object) -> None:
        """A message of the agent's. The last one is the output."""
        self.conversation.say("assistant", msgspec.convert(text, str))

    def served(self, model: object) -> None:
        """The id of the model that answered."""
        self.conversation.model = msgspec.convert(model, str)

    def called(self, id: str, name: str, arguments: Any, kind: str = "") -> None:
        """A call, or a correction of the one with this id."""
        name = self._mocks.case_name(name)
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments} if arguments else {}
        self._requests[id] = name, arguments
        if id in self._handles:
            self.conversation.amend(self._handles[id], name, arguments, kind=kind)
        else:
            self._handles[id] = self.conversation.call(name, arguments, id=str(id), kind=kind)

    def answered(self, id: str, result: Any, *, failed: bool = False) -> None:
        if id in self._handles:
            # Judged by the arguments, since some products refuse a bad call before it reaches the mock.
            rejected = failed and self._mocks.rejects(*self._requests[id])
            self.conversation.answer(self._handles[id], text_of(result), failed=failed, rejected=rejected)

    def finished(self, reason: str) -> None:
        """How the model's reply ended, in the word of any wire. Only a complete one can pass."""
        self.conversation.stop = stop_for(reason)
        if finish_of(reason) == "broken":
            said = f"finish reason {reason!r}" if reason else "no finish reason"
            self.failure = RunnerFault(f"{self.runner} got a reply that was broken off ({said})")

    def read_logged_finish(self) -> None:
        """Called once the product has ended its turn without a failure."""
        logged_finish = self.preset.logged_finish
        if not logged_finish or self.conversation.stop:
            return
        if reason := logged_finish(self.setup):
            self.finished(reason)
        else:
            self.conversation.notes.append(f"{self.runner} did not log whether its reply was complete")

    def found_skills(self, names: list[str]) -> None:
        check_listing(self.conversation, self.preset, names)

    def fault(self, message: object, status: int | None = None) -> RunnerFault:
        """A failure that the product reported, fatal if every other trial would meet it too."""
        text = " ".join(scrub(str(message)).split())[:_MAX_MESSAGE_CHARS]
        line = f"{self.runner} failed{f' with HTTP {status}' if status else ''}: {text}"
        if _ONE_PROMPT_WORDS.search(text):
            return RunnerFault(line)
        if status == 402 or _BILLING_WORDS.search(text):
            return RunnerFault(line, fatal=True)
        setup = status in _SETUP_STATUSES or (status in (None, 429) and bool(_SETUP_WORDS.search(text)))
        return RunnerFault(line, fatal=setup, setup=setup)

    def usage(self) -> Usage:
        cost_note = self.preset.why_unpriced or f"{self.runner} reported no cost"
        cost = self.cost_usd if self.tokens else None
        return Usage(
            tokens=self.tokens or None,
            usage_note="" if self.tokens else f"{self.runner} reported no token counts",
            cost_usd=cost or None,
            cost_note="" if cost else cost_note,
        )


def _is_too_deep(event: dict[str, Any]) -> bool:
    level: list[Any] = [event]
    for _ in range(_MAX_DEPTH):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [child for group in groups for child in group if isinstance(child, dict | list)]):
            return False
    return True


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


def list_price(
    model: str, given: Price | None, *, input_tokens: int, cached_tokens: int, output_tokens: int
) -> float | None:
    """For products that count tokens and name no cost. `input_tokens` includes the cached ones."""
    if given:
        return at_price(given, input_tokens, output_tokens, cached_tokens)
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(input_tokens=input_tokens, cache_read_tokens=cached_tokens, output_tokens=output_tokens)
        return float(calc_price(usage, model).total_price)
    except (LookupError, ValueError):
        return None
