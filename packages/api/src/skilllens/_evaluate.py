"""One call from paths to a report."""

import os
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import anyio.to_thread

from skilllens_engine import Selection, Trust, plan, repeat_cases
from skilllens_records import Origin, Report
from skilllens_runners import RunnerPlugin, registered
from skilllens_schema import find_config, load_config, load_suite
from skilllens_schema._internal import converted

from ._blocking import blocking_run
from ._storing import Storing

AnyPath = str | os.PathLike[str]
Runner = str | RunnerPlugin


def evaluate(
    *paths: AnyPath,
    runner: Runner | Sequence[Runner] | None = None,
    evals: AnyPath | None = None,
    tag: str | Sequence[str] | None = None,
    case: str | Sequence[str] | None = None,
    skill: str | Sequence[str] | None = None,
    config: AnyPath | None = None,
    trust: Trust = None,
    store: AnyPath | bool = True,
    resume: bool = False,
    reuse: bool = False,
    offline: bool = False,
    _given_up: threading.Event | None = None,
    **settings: Any,
) -> Report:
    """Run the evals of the skills at `paths`, as `skill-lens run` does. It also works where an event loop is running.

    Those keywords that are named here are that command's flags. Any other is a key of `skill-lens.toml`, and beats the file.
    `store=False` keeps nothing.
    A failed gate is a report like any other. Raises `UserError` for what you must mend.
    """
    with ExitStack() as stack:
        if runner is not None:
            runners = [runner] if isinstance(runner, str | RunnerPlugin) else runner
            settings["default_runner"] = [
                each if isinstance(each, str) else stack.enter_context(registered(each)) for each in runners
            ]
        given = converted(
            {key: value for key, value in settings.items() if value is not None}, as_flags=False
        )
        config_file = Path(config) if config else find_config()
        loaded = load_config(config_file, given)
        paths = tuple(loaded.places(paths))
        suite = load_suite(paths, evals=evals, config=loaded, keep_going=True)
        selection = Selection(tag=tag, case=case, skill=skill)
        selection.refuse_unmatched(suite)
        planned = plan(suite, loaded, selection, given, config_file, trust=trust)

        folder = None if isinstance(store, bool) else Path(store)
        storing = Storing(store=folder, no_store=store is False, resume=resume, reuse=reuse, offline=offline)
        options = {
            "paths": [os.fspath(path) for path in paths],
            "evals": evals and os.fspath(evals),
            "tag": tag,
            "case": case,
            "skill": skill,
            "config": config and os.fspath(config),
            "flags": given,
        }
        origin = Origin(command=("python", "skilllens.evaluate"), cwd=str(Path.cwd()), options=options)
        opened = stack.enter_context(blocking_run(planned, storing, origin, config_file))
        opened.do(repeat_cases, _given_up)
    return opened.run.report


async def evaluate_async(*paths: AnyPath, **options: Any) -> Report:
    """`evaluate`, under asyncio or trio. To cancel it stops the run, which keeps what it has paid for."""
    given_up = threading.Event()
    try:
        work = partial(evaluate, *paths, _given_up=given_up, **options)
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    finally:
        given_up.set()
