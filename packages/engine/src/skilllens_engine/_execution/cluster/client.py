"""Sending trials to a Dask cluster. Dask reruns those of a worker that dies."""

import logging
import math
import secrets
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

import dask.config
import distributed
import trio

from skilllens_records import Fault, Product, Recording, RunnerSettings, Trial, Usage
from skilllens_runners._internal import learn_secrets, mark_secrets, scratch_folder, scrub
from skilllens_schema import Config, UserError

from . import worker

_NO_WORKER_SECONDS = 30
_LOOK_SECONDS = 2
_CLOSING_SECONDS = 15
_LOOPBACK = "127.0.0.1"


_THREADS_A_WORKER = 2


class ClusterExecutor:
    def __init__(self, client: Any, order: worker.Order, products: dict[str, Product]) -> None:
        self.products = products
        self.abandoned: list[tuple[Trial, Usage]] = []
        """Stays empty: only its worker knew what a cancelled trial had used."""
        self._client, self._order = client, order
        self._waiting: set[trio.Event] = set()
        self._lost = ""
        self._ranks = count(0, -1)

    async def execute(self, trial: Trial) -> Recording:
        try:
            recording, workers_secrets = await self._submit(trial)
            learn_secrets(workers_secrets)
            # It may hold a credential that only this machine knows for one.
            return scrub(recording) if trial.role != "agent" else mark_secrets(recording)
        except distributed.KilledWorker:
            return Recording(fault=Fault("every worker that took this trial died"))
        except CancelledError:
            return Recording(fault=Fault("the connection to the cluster's scheduler was lost", fatal=True))
        except Exception as error:
            reason = self._lost or f"the cluster failed: {type(error).__name__}: {error}"
            return Recording(fault=Fault(scrub(" ".join(reason.split())), fatal=True))

    async def _submit(self, trial: Trial) -> worker.Result:
        done, token = trio.Event(), trio.lowlevel.current_trio_token()

        def wake(_: object) -> None:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(done.set)

        # Dask would otherwise take equal trials for one, and run them in an order of its own.
        future = self._client.submit(
            worker.execute, self._order, trial, pure=False, priority=next(self._ranks)
        )
        self._waiting.add(done)
        if self._lost:
            done.set()
        try:
            future.add_done_callback(wake)
            await done.wait()
            while not self._lost:
                # If its worker dies just now, the result is made again, which needs a cluster.
                with suppress(TimeoutError):
                    fetch = partial(future.result, _NO_WORKER_SECONDS)
                    result: worker.Result = await trio.to_thread.run_sync(fetch, abandon_on_cancel=True)
                    return result
            raise ConnectionError(self._lost)
        finally:
            self._waiting.discard(done)
            future.release()

    async def watch(self) -> None:
        """Dask would wait for ever for a worker to come back."""
        seen_at = trio.current_time()
        while trio.current_time() - seen_at < _NO_WORKER_SECONDS:
            await trio.sleep(_LOOK_SECONDS)
            with trio.move_on_after(_NO_WORKER_SECONDS), suppress(Exception):
                if await trio.to_thread.run_sync(self._client.nthreads, abandon_on_cancel=True):
                    seen_at = trio.current_time()
        self._lost = f"the cluster has had no worker for {_NO_WORKER_SECONDS} s"
        for done in self._waiting:
            done.set()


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
        cleanup.callback(_finish, client, order)
        products = await trio.to_thread.run_sync(_prepare, client, order, abandon_on_cancel=True)
        executor = ClusterExecutor(client, order, products)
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


def _prepare(client: Any, order: worker.Order) -> dict[str, Product]:
    try:
        client.wait_for_workers(1, timeout=_NO_WORKER_SECONDS)
    except TimeoutError:
        raise UserError(
            f"no worker joined the cluster in {_NO_WORKER_SECONDS} s; start one with `dask worker`"
        ) from None
    answers = client.run(worker.prepare, order, on_error="return")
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


def _finish(client: Any, order: worker.Order) -> None:
    # A cluster that has gone has no trial left to stop.
    with suppress(Exception):
        client.run(worker.finish, order.id, on_error="ignore")
