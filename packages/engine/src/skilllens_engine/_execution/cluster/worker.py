"""What runs on a worker. A run's trials share one trio thread there, and so its clients and its throttle."""

import asyncio
import hashlib
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import trio
from distributed import get_worker
from msgspec import Struct

from skilllens_records import Fault, Product, Recording, RunnerSettings, Trial
from skilllens_runners._internal import mend
from skilllens_schema import UserError

from ..local import LocalExecutor, open_local
from .cargo import Hold, Unloaded

# A client that was killed never says that it is done.
_IDLE_SECONDS = 300
_CLOSING_SECONDS = 10
_ENDED = Recording(fault=Fault("the run had ended"))
# What a trial runs through: our packages, and the libraries that write its requests and price its replies.
_OUR_PACKAGES = ("engine", "records", "runners", "sandbox", "schema")
_LIBRARIES = {
    *("agent-client-protocol", "genai-prices", "langchain", "mcp", "pydantic-ai-slim"),
    *("anthropic", "boto3", "google-genai", "groq", "mistralai", "openai", "xai-sdk"),
}

Result = tuple[Recording, list[bytes]]
"""A recording, and those of this machine's credentials that it holds, which the client must redact."""


class Order(Struct, frozen=True):
    """What a worker must know of a run. Each trial brings it, since workers may join at any time."""

    id: str
    agents: tuple[RunnerSettings, ...]
    keep_workspace: bool
    harness: str
    libraries: dict[str, str]


@cache
def harness_digest() -> str:
    """Other code would answer another question, and its recordings would be stored as ours."""
    folders = (Path(import_module(f"skilllens_{name}").__path__[0]) for name in _OUR_PACKAGES)
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def library_versions() -> dict[str, str]:
    """Of those that are installed. LangChain has a package for each provider."""
    versions: dict[str, str] = {}
    for each in metadata.distributions():
        name = (each.name or "").lower().replace("_", "-")
        if name in _LIBRARIES or name.startswith("langchain-"):
            # The first on the path is the one that gets imported.
            versions.setdefault(name, each.version)
    return versions


def _refuse_other_harness(order: Order) -> None:
    if order.harness != harness_digest():
        raise UserError("it has another version of skill-lens; install the same one everywhere")
    # One that only the worker has is no mismatch: the command needs no extra for a provider.
    for name, version in library_versions().items():
        if version != order.libraries.get(name, version):
            raise UserError(
                f"it has {name} {version}, and this run {order.libraries[name]}; "
                "install the same one everywhere"
            )


class _Shift(threading.Thread):
    def __init__(self, order: Order) -> None:
        super().__init__(daemon=True, name=f"skill-lens {order.id}")
        self.order = order
        self.hold = Hold()
        self.opened = Future[LocalExecutor]()
        self.needed_until = time.monotonic() + _IDLE_SECONDS
        self._nursery: trio.Nursery | None = None

    def run(self) -> None:
        try:
            trio.run(self._serve)
        except Exception as error:
            if not self.opened.done():
                self.opened.set_exception(error)
        finally:
            self.hold.close()

    async def _serve(self) -> None:
        _refuse_other_harness(self.order)
        async with (
            open_local(self.order.agents, keep_workspace=self.order.keep_workspace) as executor,
            trio.open_nursery() as self._nursery,
        ):
            self._token = trio.lowlevel.current_trio_token()
            self.opened.set_result(executor)
            while _is_needed(self):
                await trio.sleep(_CLOSING_SECONDS)
            self._nursery.cancel_scope.cancel()

    def execute(self, trial: Trial) -> Recording:
        executor, result = self.opened.result(), Future[Recording]()

        async def attempt() -> None:
            try:
                result.set_result(await executor.execute(trial))
            except Exception as error:
                result.set_exception(error)
            finally:
                if not result.done():
                    result.set_result(_ENDED)

        assert self._nursery
        trio.from_thread.run_sync(self._nursery.start_soon, attempt, trio_token=self._token)
        return result.result()

    def end(self) -> None:
        if not self.opened.exception() and self._nursery:
            with suppress(trio.RunFinishedError):
                self._token.run_sync_soon(self._nursery.cancel_scope.cancel)
        self.join(_CLOSING_SECONDS)


_lock = threading.Lock()
_shifts: dict[str, _Shift] = {}
_ended: set[str] = set()


def _is_needed(shift: _Shift) -> bool:
    with _lock:
        if time.monotonic() > shift.needed_until:
            _shifts.pop(shift.order.id, None)
        return _shifts.get(shift.order.id) is shift


def _shift_for(order: Order, seconds: float = 0) -> _Shift | None:
    with _lock:
        if order.id in _ended:
            return None
        if not (shift := _shifts.get(order.id)):
            shift = _shifts[order.id] = _Shift(order)
            shift.start()
        shift.needed_until = max(shift.needed_until, time.monotonic() + seconds + _IDLE_SECONDS)
        return shift


def dask_setup(_: object) -> None:
    """Dask calls this in the workers that we start. A terminal's Ctrl-C is for the client, which then stops them."""
    os.setpgid(0, 0)


async def prepare(order: Order) -> dict[str, Product] | str:
    """The products that this worker has, or why it cannot serve the run."""
    shift = _shift_for(order)
    assert shift
    try:
        return (await asyncio.wrap_future(shift.opened)).products
    except UserError as error:
        return str(error)


async def receive(order: Order, contents: dict[str, bytes]) -> str:
    """Keep files for the run's trials. The answer is empty, or why they cannot be kept."""
    try:
        if shift := _shift_for(order):
            await asyncio.to_thread(shift.hold.add, contents)
    except OSError as error:
        return f"it cannot keep the run's files: {error.strerror}; set its TMPDIR to a folder with more room"
    return ""


def execute(order: Order, unloaded: Unloaded) -> Result | None:
    """`None` if the trial's files are not here, as after a restart."""
    try:
        if not (shift := _shift_for(order, unloaded.trial.limits.timeout_seconds)):
            return mend(_ENDED)
        # A worker that cannot serve the run keeps no files, and must give the first as its reason.
        shift.opened.result()
        trial = shift.hold.load(unloaded)
        return mend(shift.execute(trial)) if trial else None
    except UserError as error:
        reason = f"the worker at {get_worker().address} cannot serve this run: {error}"
        return Recording(fault=Fault(reason, fatal=True, setup=True)), []


async def finish(order_id: str) -> None:
    """Stop the run's trials. Dask itself lets a cancelled job run on, and spend."""
    with _lock:
        _ended.add(order_id)
        shift = _shifts.pop(order_id, None)
    if shift:
        await asyncio.to_thread(shift.end)
