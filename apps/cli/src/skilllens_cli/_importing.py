"""`skill-lens runs import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

import skilllens_store as storage
from skilllens._internal import open_store
from skilllens_engine import join_shards
from skilllens_records import Origin
from skilllens_schema import Config, UserError
from skilllens_schema._internal import counted, keys_of
from skilllens_store._internal import DATABASE

from ._exit import Exit
from ._flags import FullOutput, Switch
from ._outputs import Outputs
from ._stores import AsJson, StoreFolder
from ._tables import show_json
from ._terminal import show, tell


def import_runs(
    *sources: Annotated[
        Path, Parameter(name="STORE", help="The folder of a store, or of a portable export.")
    ],
    trust: Annotated[
        Switch, Parameter(help="Let --reuse and --resume take the imported trials for their own.")
    ] = False,
    outputs: Outputs | None = None,
    full_output: FullOutput = False,
    store: StoreFolder = None,
    json: AsJson = False,
) -> int:
    """Bring other stores' runs into this one. Shards are joined, and the exit code is that of their gate."""
    if not sources:
        raise UserError("name the stores to import")
    outputs = outputs or Outputs()
    outputs.check()
    folders = [source.parent if source.name == DATABASE else source for source in sources]
    given, new = [], []
    for folder in folders:
        with open_store(folder) as source:
            given.append([run.id for run in source.runs() if run.status != "running"])
    with open_store(store, create=True) as opened:
        for folder in folders:
            with open_store(folder) as source:
                new += storage.import_runs(opened, source, reusable=trust, vet=_harmless)
        reports = join_shards(opened, given)
        said = f"Imported {counted(len(new), 'run')}; {len({id for ids in given for id in ids}) - len(new)} already here."
        (tell if reports or json else show)(said)
        if json:
            show_json({"imported": new, "reports": reports})
        for report in () if json else reports:
            outputs.show(report, opened, full_output=full_output)
        if not reports and outputs.paths():
            raise UserError(
                "no store holds a shard, so there is no report to write; see `skill-lens runs show`"
            )
        if worst := max(reports, key=lambda report: report.gate.exit_code, default=None):
            outputs.write(worst, opened, full_output=full_output)
    return worst.gate.exit_code if worst else Exit.OK


def _harmless(origin: Origin) -> Origin:
    """`regrade` takes over a run's flags and config file, and reports print them as a command to run."""
    keys, flags = keys_of(Config), origin.options.get("flags")
    kept = (
        {key: value for key, value in flags.items() if key in keys and not keys[key].setting.needs_trust}
        if isinstance(flags, dict)
        else {}
    )
    paths = [path for path in origin.options.get("paths") or () if not str(path).startswith("-")]
    had_base_url = bool(
        origin.options.get("had_base_url") or (isinstance(flags, dict) and "base_url" in flags)
    )
    options = {"flags": kept, "config": None, "paths": paths, "had_base_url": had_base_url}
    return replace(origin, options=origin.options | options)
