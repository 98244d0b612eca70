"""Sending trials to a Dask cluster. Each goes to a worker with a free thread, and to another if that is lost."""

import logging
import math
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import dask.config
import distributed
import trio

from skilllens_records import Fault, Product, Recording, RunnerSettings, Trial, Usage
from skilllens_runners._internal import learn_secrets, mark_secrets, scratch_folder, scrub
from skilllens_schema import Config, UserError

from . import worker
from .cargo import Unloaded, unload
from .roster import Member, Roster

_NO_WORKER_SECONDS = 30
_LOOK_SECONDS = 1
_ATTEMPTS = 4
_FINISH_SECONDS = 10
_CLOSING_SECONDS = 25
_LOOPBACK = "127.0.0.1"


_THREADS_A_WORKER = 2


class ClusterExecutor:
    def __init__(self, client: Any, order: worker.Order) -> None:
        self.products: dict[str, Product] = {}
        self.abandoned: list[tuple[Trial, Usage]] = []
        """Stays empty: only its worker knew what a cancelled trial had used."""
        self._client, self._order = client, order
        self._roster = Roster()
        # Calls that wait on a hung worker must not use up the threads that trio shares out.
        self._threads = trio.CapacityLimiter(math.inf)

    @property
    def room(self) -> int:
        return max(1, sum(member.threads for member in self._roster.members.values()))

    async def prepare(self) -> None:
        """Raises `UserError` unless the workers that answer can all serve the run."""
        try:
            await self._call(self._client.wait_for_workers, 1, timeout=_NO_WORKER_SECONDS)
        except TimeoutError:
            raise UserError(
                f"no worker joined the cluster in {_NO_WORKER_SECONDS} s; start one with `dask worker`"
            ) from None
        answers: dict[str, object] = {}

        async def ask(member: Member) -> None:
            with member.while_present():
                answers[member.address] = await self._run_on(member, worker.prepare)

        await self._look()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.watch)
            async with trio.open_nursery() as asking:
                for member in self._roster.members.values():
                    asking.start_soon(ask, member)
            nursery.cancel_scope.cancel()
        if not answers:
            raise UserError("no worker of the cluster answers; restart them")
        self.products = _common_products(dict(sorted(answers.items())))

    async def execute(self, trial: Trial) -> Recording:
        try:
            recording, workers_secrets = await self._place(trial)
            learn_secrets(workers_secrets)
            # It may hold a credential that only this machine knows for one.
            return scrub(recording) if trial.role != "agent" else mark_secrets(recording)
        except CancelledError:
            return Recording(fault=Fault("the connection to the cluster's scheduler was lost", fatal=True))
        except Exception as error:
            reason = self._roster.lost or f"the cluster failed: {type(error).__name__}: {error}"
            return Recording(fault=Fault(scrub(" ".join(reason.split())), fatal=True))

    async def _place(self, trial: Trial) -> worker.Result:
        for _ in range(_ATTEMPTS):
            async with self._roster.thread() as member:
                with member.while_present(), suppress(distributed.KilledWorker):
                    if result := await self._attempt(member, trial):
                        return result
        return Recording(fault=Fault("every worker that took this trial died or hung")), []

    async def _attempt(self, member: Member, trial: Trial) -> worker.Result | None:
        unloaded, contents = unload(trial)
        async with member.delivery:
            sent = member.digests
            if new := {digest: content for digest, content in contents.items() if digest not in sent}:
                # A delivery that fails on the way shows below, as files that the worker lacks.
                refusal = await self._run_on(member, worker.receive, new)
                if refusal and isinstance(refusal, str):
                    reason = f"the worker at {member.address} cannot serve this run: {refusal}"
                    return Recording(fault=Fault(reason, fatal=True, setup=True)), []
                sent.update(new)
        result = await self._submit(member, unloaded)
        # Of the trials that find the files gone, only the first has them sent again.
        if result is None and member.digests is sent:
            member.digests = set()
        return result

    async def _submit(self, member: Member, unloaded: Unloaded) -> worker.Result | None:
        done, token = trio.Event(), trio.lowlevel.current_trio_token()

        def wake(_: object) -> None:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(done.set)

        # Dask would otherwise take equal trials for one.
        future = self._client.submit(
            worker.execute, self._order, unloaded, pure=False, workers=[member.address]
        )
        try:
            future.add_done_callback(wake)
            await done.wait()
            result: worker.Result | None = await self._call(future.result)
            return result
        finally:
            future.release()

    async def watch(self) -> None:
        """Dask would wait five minutes for a worker that hangs, and for ever for one to come back."""
        seen_at = trio.current_time()
        while trio.current_time() - seen_at < _NO_WORKER_SECONDS:
            await trio.sleep(_LOOK_SECONDS)
            if await self._look() and self._roster.members:
                seen_at = trio.current_time()
        self._roster.give_up(f"the cluster has had no worker for {_NO_WORKER_SECONDS} s")

    def finish(self) -> None:
        """Have the workers that answer stop the run's trials, and drop its files."""
        # A cluster that has gone has no trial left to stop.
        with suppress(Exception):
            answering = self._client.nthreads().keys() - self._roster.silent
            self._client.run(
                worker.finish,
                self._order.id,
                workers=list(answering),
                on_error="ignore",
                callback_timeout=_FINISH_SECONDS,
            )

    async def _look(self) -> bool:
        """Whether the scheduler answered."""
        with trio.move_on_after(_NO_WORKER_SECONDS), suppress(Exception):
            identity = await self._call(self._client.sync, self._client.scheduler.identity)
            self._roster.update(identity["workers"])
            return True
        return False

    async def _run_on(self, member: Member, function: Callable[..., object], *arguments: object) -> object:
        """Its result or its error. It takes none of the worker's threads, and the scheduler keeps nothing of it."""
        run = partial(self._client.run, workers=[member.address], on_error="return")
        try:
            return (await self._call(run, function, self._order, *arguments))[member.address]
        except OSError as error:
            return error

    async def _call(self, function: Callable[..., Any], *arguments: object, **options: object) -> Any:
        call = partial(function, *arguments, **options)
        return await trio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=self._threads)


@asynccontextmanager
async def connect(config: Config, needed: Sequence[RunnerSettings]) -> AsyncIterator[ClusterExecutor]:
    order = worker.Order(
        secrets.token_hex(8),
        tuple(needed),
        config.keep_workspace,
        worker.harness_digest(),
        worker.library_versions(),
    )
    # Its log lines repeat what we report, as tracebacks.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    cleanup = ExitStack()
    try:
        # Workers that we are starting must be waited for, to be stopped.
        is_remote = not config.scheduler.startswith("local:")
        client = await trio.to_thread.run_sync(_open_client, config, cleanup, abandon_on_cancel=is_remote)
        executor = ClusterExecutor(client, order)
        cleanup.callback(executor.finish)
        await executor.prepare()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(executor.watch)
            yield executor
            nursery.cancel_scope.cancel()
    finally:
        with trio.move_on_after(_CLOSING_SECONDS, shield=True):
            await trio.to_thread.run_sync(cleanup.close, abandon_on_cancel=True)


def _open_client(config: Config, cleanup: ExitStack) -> Any:
    kind, _, size = config.scheduler.partition(":")
    place = (
        _local_cluster(int(size), _threads(config, int(size)), cleanup)
        if kind == "local"
        else config.scheduler
    )
    try:
        client: Any = distributed.Client(place, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"--scheduler {config.scheduler} cannot be reached: {error}") from error
    cleanup.callback(client.close)
    return client


def _threads(config: Config, workers: int) -> int:
    return _THREADS_A_WORKER * workers if config.concurrency == "auto" else config.concurrency


def _local_cluster(workers: int, concurrency: int, cleanup: ExitStack) -> Any:
    scratch = cleanup.enter_context(scratch_folder())
    cleanup.enter_context(dask.config.set({"temporary-directory": str(scratch)}))
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=math.ceil(concurrency / workers),
        host=_LOOPBACK,
        # Whoever reaches a scheduler can run code outside the sandbox, and agents reach loopback.
        security=True,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        memory_limit=0,
        preload=[worker.__name__],
        silence_logs=logging.CRITICAL + 1,
    )
    cleanup.callback(cluster.close)
    return cluster


def _common_products(answers: dict[str, Any]) -> dict[str, Product]:
    for address, answer in answers.items():
        if not isinstance(answer, dict):
            advice = (
                "; install skill-lens there, with the dask extra" if isinstance(answer, ImportError) else ""
            )
            raise UserError(f"the worker at {address} cannot serve this run: {answer}{advice}")
    products: dict[str, Product] = next(iter(answers.values()), {})
    for address, answer in answers.items():
        if other := next(
            (each for name, each in answer.items() if each.version != products[name].version), None
        ):
            raise UserError(
                f"the worker at {address} has {other.name} {other.version}, and another has "
                f"{products[other.name].version}; their trials could not be pooled"
            )
    return products
