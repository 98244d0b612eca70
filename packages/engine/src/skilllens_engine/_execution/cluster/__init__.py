"""Trials on Dask workers, which share no disk and no keys with this process."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

from skilllens_records import RunnerSettings
from skilllens_schema import Config, UserError

from ..sink import Executor


def open_cluster(config: Config, needed: Sequence[RunnerSettings]) -> AbstractAsyncContextManager[Executor]:
    """An executor on the config's scheduler, whose workers all have the `needed` runners open."""
    try:
        from .client import connect
    except ImportError as error:
        raise UserError(
            f"--scheduler needs the dask extra ({error}); install again from your source, as 'skilllens[dask] @ URL'"
        ) from error
    return connect(config, needed)
