"""Asking a model for one JSON object, and once more if its answer cannot be read."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from skilllens_records import Question, Recording, Usage
from skilllens_schema._internal import clip

T = TypeVar("T")

Judge = Callable[[Question], Awaitable[Recording]]
"""Answers a question. It reports a failure as the recording's `fault`, not by raising."""

_ATTEMPTS = 2
_OBJECT_START = re.compile(r'\{\s*"')
# Models put raw line breaks inside the evidence that they quote.
_DECODER = json.JSONDecoder(strict=False)


class Unreadable(Exception):
    """The reply is not what was asked for."""


class Answer(msgspec.Struct, Generic[T], frozen=True):
    usage: Usage
    """Of all attempts."""
    value: T | None = None
    text: str = ""
    failure: str = ""
    """Why there is no value, or what went wrong after it was given."""
    is_setup_fault: bool = False


async def ask(
    judge: Judge,
    question: Question,
    read: Callable[[str], T],
    reminder: str,
    is_whole: Callable[[str], bool] = lambda _: False,
) -> Answer[T]:
    """`read` raises `Unreadable`. A reply that `is_whole` counts even though the judge broke afterwards."""
    usage = Usage()
    for _ in range(_ATTEMPTS):
        reply = await judge(question)
        usage += reply.usage
        if reply.stop:
            return Answer(usage, failure=f"the judge did not finish: {reply.stop.message}")
        failure = f"the judge failed: {reply.fault.message}" if reply.fault else ""
        try:
            if not reply.fault or is_whole(reply.output):
                return Answer(usage, read(reply.output), reply.output, failure)
        except Unreadable as reason:
            problem = f"{reason}; it said {clip(reply.output)!r}"
        if reply.fault:
            return Answer(usage, failure=failure, is_setup_fault=reply.fault.setup)
        # At temperature 0, or from a cache, the same question would get the same reply.
        question = replace(question, prompt=f"{question.prompt}\n\n{reminder}")
    return Answer(usage, failure=f"the judge's reply was unusable in {_ATTEMPTS} attempts: {problem}")


def only_object(reply: str, shape: type[T]) -> T:
    """The one JSON object in a reply. Raises `Unreadable`."""
    if (start := _OBJECT_START.search(reply)) is None:
        raise Unreadable("it holds no JSON object")
    try:
        found, end = _DECODER.raw_decode(reply, start.start())
        # JSON can escape half a surrogate pair, which no report could encode.
        clean = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"its JSON is broken: {error}") from None
    if _OBJECT_START.search(reply, end):
        raise Unreadable("it holds more than one JSON object")
    try:
        return msgspec.convert(clean, shape)
    except msgspec.ValidationError as error:
        raise Unreadable(f"its JSON has the wrong shape: {error}") from None
