"""The store, as commands name and open it."""

import hashlib
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from skilllens_engine._internal import scratch_folder
from skilllens_records import Origin
from skilllens_schema import UserError
from skilllens_store import Store, StoreError
from skilllens_store._internal import DATABASE, make_working_copy

from . import __version__
from ._places import default_store
from ._terminal import tell

STORE = Group("Store", sort_key=7)
StoreFolder = Annotated[
    Path | None,
    Parameter(group=STORE, help="The store's folder. Default: .skill-lens, beside skill-lens.toml."),
]
RunName = Annotated[
    str | None, Parameter(name="RUN", help="A run's id, or its start or end. Default: the latest run.")
]
AsJson = Annotated[bool, Parameter(name="--json", negative=(), help="Print JSON.")]


@Parameter(name="*", group=STORE, negative=())
@dataclass(kw_only=True)
class StoreFlags:
    store: StoreFolder = None
    no_store: bool = False
    """Keep nothing."""
    resume: bool = False
    """Finish the latest run of the same plan: only missing and errored trials run."""
    reuse: bool = False
    """Take stored trials and verdicts that match, and score them afresh."""
    offline: bool = False
    """Like --reuse, with no request and no key. A trial that is not stored is errored."""

    def check(self) -> None:
        if self.no_store and (self.store or self.resume or self.reuse or self.offline):
            raise UserError("--no-store cannot go with --store, --resume, --reuse or --offline")

    @contextmanager
    def opened(self, config: Path | None) -> Iterator[Store | None]:
        self.check()
        if self.no_store:
            yield None
            return
        with (
            self.writable(config) as flags,
            open_store(flags.store, config, create=not self.offline) as store,
        ):
            yield store

    @contextmanager
    def writable(self, config: Path | None) -> Iterator["StoreFlags"]:
        """These flags, with a copy in place of a store that the run must not write to."""
        folder = self.store or default_store(config)
        if self.no_store or not (self.offline or _may_be_an_export(folder)):
            yield self
            return
        with ExitStack() as stack:
            with open_store(folder) as store:
                if self.offline and not store.is_scratch_space:
                    # A replay pays for nothing, so nothing is lost with its copy.
                    folder = stack.enter_context(scratch_folder()) / "copy"
                    make_working_copy(store, folder)
                elif store.is_export:
                    folder = _lasting_copy(store, config)
            yield replace(self, store=folder)


def _may_be_an_export(folder: Path) -> bool:
    """A store that another run is just making is left to the opener, which waits for it."""
    try:
        with Store(folder) as store:
            return store.is_export
    except StoreError:
        return False


def _lasting_copy(export: Store, config: Path | None) -> Path:
    """One for each export, so that what a run pays for beyond it is there the next time."""
    with (export.folder / DATABASE).open("rb") as file:
        folder = default_store(config) / f"export-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
    make_working_copy(export, folder)
    where = shlex.quote(os.path.relpath(folder))
    tell(f"note: {export.folder} is an export, which is never changed; this run is kept in --store {where}")
    return folder


@contextmanager
def open_store(folder: Path | None, config: Path | None = None, *, create: bool = False) -> Iterator[Store]:
    try:
        with Store(folder or default_store(config), create=create) as store:
            yield store
    except* StoreError as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise UserError(str(error)) from None


def origin_of(kind: str, **options: Any) -> Origin:
    """This process as the origin of a run."""
    return Origin(
        kind=kind,
        version=__version__,
        command=("skill-lens", *sys.argv[1:]),
        cwd=str(Path.cwd()),
        options=options,
    )
