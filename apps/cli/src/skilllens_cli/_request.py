"""What `skill-lens run` was asked for. It can be planned anew whenever the files have changed."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

import skilllens_engine as engine
from skilllens._internal import default_store, open_store
from skilllens_records import Origin
from skilllens_schema import Config, find_config, load_suite
from skilllens_schema._internal import counted
from skilllens_store._internal import DATABASE

from ._choosing import Choice
from ._flags import ConfigFlags, PathOrName
from ._outputs import Outputs
from ._running import withholding
from ._stores import StoreFlags, origin_of
from ._terminal import tell
from ._trust import with_trust


@dataclass(kw_only=True)
class Request:
    paths: Sequence[PathOrName]
    evals: Path | None
    label: str
    choice: Choice
    flags: ConfigFlags
    outputs: Outputs
    storing: StoreFlags
    otel: bool = False

    def plan(self) -> tuple[engine.Plan, Origin]:
        flags, shard = self.flags, self.choice.shard_numbers()
        config = flags.load()
        self.outputs.check()
        paths = config.places(self.paths)
        suite = load_suite(paths, evals=self.evals, config=config, keep_going=True)
        suite = withholding(suite, self.outputs.paths().values())
        selection = self.choice.selection()
        selection.refuse_unmatched(suite)
        config = with_trust(config, flags.trust)
        if self.choice.last_failed:
            failed = self.failed_last_time(config) & selection.cases_of(suite)
            selection = replace(selection, among=failed or None)
            tell(
                f"--last-failed: {counted(len(failed), 'case') if failed else 'no case has failed, so all run'}"
            )
        plan = engine.plan(suite, config, selection, flags.given(), flags.config or find_config())
        origin = origin_of(
            "run",
            paths=paths,
            evals=self.evals and str(self.evals),
            config=flags.config and str(flags.config),
            flags=flags.given(),
            **asdict(selection) | {"among": None},
        )
        origin = replace(origin, label=self.label)
        attempt = os.environ.get("GITHUB_RUN_ID") or os.environ.get("CI_PIPELINE_ID") or self.label
        return engine.shard_of(plan, *shard, attempt) if shard else plan, narrowed(origin, selection.among)

    def failed_last_time(self, config: Config) -> set[tuple[str, str]]:
        folder = self.storing.store or default_store(self.flags.config)
        if not (folder / DATABASE).exists():
            return set()
        with open_store(folder) as store:
            return engine.last_failed(store, config)


def narrowed(origin: Origin, cases: Collection[tuple[str, str]] | None) -> Origin:
    """Says that the run had only these cases, so that `regrade` misses no other."""
    return replace(origin, options=origin.options | {"among": cases and sorted(cases)})
