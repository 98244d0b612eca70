"""Commands that a case stands in for.

Each is a small program that asks a server in this process, so its answers are out of the agent's reach.
"""

import os
import secrets
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
import trio

from skilllens_schema import StandIn

from .._conversation import Conversation
from .._patterns import first_match
from .._products.lines import lines
from .._protocol import RunnerFault

_MAX_REQUEST_BYTES = 10_000_000


@asynccontextmanager
async def serving_stand_ins(conversation: Conversation) -> AsyncIterator[None]:
    """For the block they are on the PATH of every process of the conversation's place."""
    place, token = conversation.place, secrets.token_hex(16)
    if place is None:
        yield
        return
    async with place.scratch() as folder, trio.open_nursery() as nursery:
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        await nursery.start(trio.serve_listeners, partial(_serve, conversation, token), listeners)
        address, caller = place.way_to(listeners[0].socket.getsockname()[1]), folder / ".caller.py"
        caller.write_bytes(Path(__file__).with_name("caller.py").read_bytes())
        for name in {each.name for each in conversation.trial.stand_ins}:
            words = shlex.join([*place.python, str(caller), address, token, name])
            (folder / name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {words} "$@"\n'))
            (folder / name).chmod(0o755)
        with place.first_on_path(folder, address):
            yield
        nursery.cancel_scope.cancel()


async def _serve(conversation: Conversation, token: str, stream: trio.SocketStream) -> None:
    try:
        request = await anext(lines(stream, _MAX_REQUEST_BYTES), "")
        given, name, arguments = msgspec.json.decode(request, type=tuple[str, str, list[str]])
    except (trio.BrokenResourceError, RunnerFault, msgspec.DecodeError):
        return
    if given == token:
        answer = await _answer(conversation, name, arguments)
        with suppress(trio.BrokenResourceError):
            await stream.send_all(msgspec.json.encode([answer.stdout, answer.stderr, answer.exit]))


async def _answer(conversation: Conversation, name: str, arguments: list[str]) -> StandIn:
    command = shlex.join([name, *arguments])
    entries = [each for each in conversation.trial.stand_ins if each.name == name]
    if not (answer := await first_match(entries, " ".join(arguments))):
        conversation.notes.append(f"no entry of `commands` matches the call: {command[:200]}")
        answer = StandIn(name, stderr=f"{name}: no answer is set for these arguments", exit=1)
    conversation.stood_in(name, command, answer.stdout + answer.stderr, failed=bool(answer.exit))
    return answer
