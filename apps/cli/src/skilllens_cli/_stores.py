"""The store, as commands name and open it."""

import sys
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from skilllens._internal import Storing
from skilllens_engine import Keeping
from skilllens_records import Origin
from skilllens_store import Store

from . import __version__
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

    def opened(
        self, origin: Origin, config_file: Path | None, *, rehearsal: bool = False
    ) -> AbstractContextManager[Keeping]:
        return Storing(**asdict(self)).keeping(origin, config_file, tell, rehearsal=rehearsal)


def origin_of(kind: str, **options: Any) -> Origin:
    """This process as the origin of a run."""
    return Origin(
        kind=kind,
        version=__version__,
        command=("skill-lens", *sys.argv[1:]),
        cwd=str(Path.cwd()),
        options=options,
    )


def latest_with_trials(store: Store, *, apart_from: Collection[str]) -> str | None:
    """An audit often comes between a run and the next thing that is done with it."""
    return next((run.id for run in store.runs() if run.trials and run.origin.kind not in apart_from), None)


def by_label_or_id(store: Store, name: str) -> str:
    """The id of the latest run with this label. Any other name is left for the store to look up."""
    return next((run.id for run in store.runs() if name and run.origin.label == name), name)
