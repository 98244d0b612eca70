"""Which store a run is kept in."""

import hashlib
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from skilllens_engine import Keeping
from skilllens_engine._internal import scratch_folder, temporary_store
from skilllens_records import Origin
from skilllens_schema import UserError, find_config
from skilllens_schema._internal import first_error
from skilllens_store import Store, StoreError
from skilllens_store._internal import DATABASE, make_working_copy

_STORE_FOLDER = ".skill-lens"


@dataclass(kw_only=True)
class Storing:
    """The user's wishes. Each field is named after its flag."""

    store: Path | None = None
    no_store: bool = False
    resume: bool = False
    reuse: bool = False
    offline: bool = False

    @contextmanager
    def keeping(
        self,
        origin: Origin,
        config_file: Path | None,
        tell: Callable[[str], None],
        *,
        rehearsal: bool = False,
    ) -> Iterator[Keeping]:
        """An open store: a copy for a `rehearsal`, or if the one named must not be written. Raises `UserError`."""
        if self.no_store and (self.store or self.resume or self.reuse or self.offline):
            raise UserError("--no-store cannot go with --store, --resume, --reuse or --offline")
        with ExitStack() as stack:
            stack.enter_context(_as_user_errors())
            named = self.store or default_store(config_file)
            if self.no_store or (rehearsal and not self.offline and not (named / DATABASE).exists()):
                store = stack.enter_context(temporary_store())
            elif rehearsal:
                copy = stack.enter_context(scratch_folder()) / "copy"
                with Store(named) as original:
                    make_working_copy(original, copy)
                store = stack.enter_context(Store(copy))
            else:
                folder = self._writable_folder(config_file, stack, tell)
                store = stack.enter_context(Store(folder, create=not self.offline))
            yield Keeping(
                store=store, origin=origin, resume=self.resume, reuse=self.reuse, offline=self.offline
            )

    def _writable_folder(
        self, config_file: Path | None, stack: ExitStack, tell: Callable[[str], None]
    ) -> Path:
        folder = self.store or default_store(config_file)
        if not (self.offline or _is_an_export(folder)):
            return folder
        with Store(folder) as store:
            if self.offline and not store.is_scratch_space:
                # A replay pays for nothing, so nothing is lost with its copy.
                folder = stack.enter_context(scratch_folder()) / "copy"
                make_working_copy(store, folder)
            elif store.is_export:
                folder = _lasting_copy(store, config_file)
                where = shlex.quote(os.path.relpath(folder))
                tell(
                    f"note: {store.folder} is an export, which is never changed; this run is kept in --store {where}"
                )
        return folder


def default_store(config_file: Path | None = None) -> Path:
    """Beside the config file, else in the current folder."""
    config_file = config_file or find_config()
    return (config_file.parent if config_file else Path()) / _STORE_FOLDER


@contextmanager
def open_store(
    folder: Path | None, config_file: Path | None = None, *, create: bool = False
) -> Iterator[Store]:
    """A store that is there already, unless it may `create` one. Raises `UserError`."""
    with _as_user_errors(), Store(folder or default_store(config_file), create=create) as store:
        yield store


@contextmanager
def _as_user_errors() -> Iterator[None]:
    try:
        yield
    except (StoreError, ExceptionGroup) as error:
        if not isinstance(cause := first_error(error), StoreError):
            raise
        raise UserError(str(cause)) from None


def _is_an_export(folder: Path) -> bool:
    """A store that another run is just making is left to the opener, which waits for it."""
    try:
        with Store(folder) as store:
            return store.is_export
    except StoreError:
        return False


def _lasting_copy(export: Store, config_file: Path | None) -> Path:
    """One for each export, so that what a run pays for beyond it is there the next time."""
    with (export.folder / DATABASE).open("rb") as file:
        folder = default_store(config_file) / f"export-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
    make_working_copy(export, folder)
    return folder
