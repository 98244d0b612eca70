"""The command that runs one case of a stored run again."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import chdir, suppress
from functools import cache
from typing import Any

from skilllens_records import Origin, Report, TrialId
from skilllens_reporting._internal import Rerun
from skilllens_schema import Config, UserError, find_skills
from skilllens_schema._internal import keys_of
from skilllens_store import Store, StoreError

# A rerun is of one case, once, on one runner and without a gate, so these settings are not carried over.
_NOT_FOR_A_RERUN = (
    "default_runner",
    "base_url",
    "repeat",
    "max_repeat",
    "fail_on_regression",
    "min_delta",
    "min_pass_rate",
)
_FLAGS = {"evals": "--evals", "config": "--config", "profile": "--profile"} | {
    key.name: key.flag_name
    for key in keys_of(Config).values()
    if key.setting.flag
    and key.name not in _NOT_FOR_A_RERUN
    and (key.setting.shapes_results or key.setting.flag_adds)
}
# A URL may hold a secret, so no report shows it. Left out, the rerun would go to the hosted API instead.
_ASK_FOR_BASE_URL = '--base-url "${BASE_URL:?}"'
_MODEL_APIS = ("pydantic-ai", "langchain")


def rerun_commands(store: Store, report: Report) -> Rerun:
    """It reads nothing until it is asked, as it never is when all cases pass."""
    origin = cache(lambda: store.run(report.run_id).origin)
    entries = cache(lambda: store.trials(report.run_id))
    folders = cache(lambda: _folders(origin()))

    @cache
    def settings(runner: str) -> dict[str, Any]:
        key = next((entry.key for id, entry in entries().items() if id.runner == runner), None)
        return _settings(origin(), runner, store.trial(key, contents=False).runner.model if key else "")

    def has_rivals(id: TrialId) -> bool:
        entry = entries().get(id) if report.routing else None
        return bool(entry and store.trial(entry.key, contents=False).rivals)

    def rerun(skill: str, case: str, runner: str) -> str:
        try:
            given = settings(runner)
            # Its rivals are the skills under the run's paths.
            among_rivals = [*map(str, origin().options.get("paths") or ["."]), "--skill", skill]
            place = (
                among_rivals if has_rivals(TrialId(skill, case, runner)) else [folders().get(skill, skill)]
            )
        except StoreError:
            return ""
        # The second `=` asks for this name alone, and not for every name that contains it.
        words = [*place, f"--case=={case}", "--runner", runner, *_options(given)]
        command = shlex.join(["skill-lens", "run", *words])
        return f"{command} {_ASK_FOR_BASE_URL}" if "base_url" in given else command

    return rerun


def _folders(origin: Origin) -> dict[str, str]:
    """Where each skill is, if it is still there. Its name alone would also find a copy of it."""
    with suppress(OSError, UserError), chdir(origin.cwd or "."):
        skills = find_skills(origin.options.get("paths") or ["."])
        folders = {skill.name: os.path.relpath(skill.folder) for skill in skills}
        return {name: f"./{path}" if path.startswith("-") else path for name, path in folders.items()}
    return {}


def _settings(origin: Origin, runner: str, model: str) -> dict[str, Any]:
    """What `run` must be told to repeat the trials of one runner."""
    settings: dict[str, Any] = origin.options | origin.options.get("flags", {})
    settings |= {"base_url": ""} if settings.get("had_base_url") else {}
    if isinstance(models := settings.get("model"), list):
        # The runner's name holds its model, and the first one is the judge's.
        settings = settings | {"model": models[0]}
    if "@" in runner:
        return settings
    if runner in _MODEL_APIS:
        return settings | ({"model": model} if model else {})
    if settings.get("judge") in _MODEL_APIS and not settings.get("judge_model"):
        return settings
    # They were meant for another runner, and `run` refuses a flag that nothing reads.
    return {key: value for key, value in settings.items() if key not in ("model", "base_url")}


def _options(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, flag in _FLAGS.items():
        value = settings.get(key)
        if isinstance(value, bool):
            yield flag if value else flag.replace("--", "--no-")
        elif value:
            for each in value if isinstance(value, list) else [value]:
                yield from _option(flag, str(each))


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
