"""The store, as commands name and open it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from skilllens_records import Origin
from skilllens_schema import UserError
from skilllens_store import Store, StoreError

from . import __version__
from ._places import default_store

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
        with open_store(self.store, config, create=not self.offline) as store:
            yield store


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
