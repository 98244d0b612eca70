"""`run --otel`. Only the environment says where traces go, so a config file cannot."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from skilllens_engine import Sink
from skilllens_schema import UserError
from skilllens_store import Store

from .._terminal import tell

if TYPE_CHECKING:
    from .collector import Collector


def open_collector() -> "Collector":
    """Sends nothing yet. Raises `UserError` if the extra is missing, or the variables cannot be followed."""
    # The SDK would print each retry, and a header that it cannot parse along with its key.
    logger = logging.getLogger("opentelemetry")
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        from .collector import Collector

        return Collector()
    except ImportError as error:
        raise UserError(
            f"--otel needs the extra `otel`, and {error.name} is missing; install skilllens[otel]"
        ) from error
    except (ValueError, OSError, RuntimeError) as error:
        raise UserError(f"--otel cannot follow the OTEL_* variables: {error}") from error


@contextmanager
def sending_traces(store: Store) -> Iterator[Sink]:
    """Leave the block after the reports are written: it waits for the collector."""
    collector = open_collector()
    from .sink import TraceSink

    sink = TraceSink(collector, store)
    try:
        yield sink
    finally:
        if warning := sink.close():
            tell(f"warning: {warning}")
