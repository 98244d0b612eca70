"""The HTML report of a stored run."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import chdir, suppress
from typing import Any

from msgspec.structs import replace

from skilllens_records import Measurement, Origin, Recording, Report, Trial, TrialId
from skilllens_reporting import render_html
from skilllens_schema import Config, UserError, find_skills
from skilllens_schema._internal import keys_of
from skilllens_scoring import measure
from skilllens_store import Store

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
_FLAGS = {"evals": "--evals", "config": "--config"} | {
    key.name: key.flag_name
    for key in keys_of(Config).values()
    if key.setting.flag
    and key.name not in _NOT_FOR_A_RERUN
    and (key.setting.shapes_results or key.setting.flag_adds)
}
# A URL may hold a secret, so no report shows it. Left out, the rerun would go to the hosted API instead.
_ASK_FOR_BASE_URL = '--base-url "${BASE_URL:?}"'
_MODEL_APIS = ("pydantic-ai", "langchain")


def render_page(store: Store, report: Report) -> str:
    entries = store.trials(report.run_id)
    origin = store.run(report.run_id).origin
    folders = _folders(origin)
    settings = {
        runner: _settings(origin, runner, store.trial(key).runner.model)
        for runner, key in {id.runner: entry.key for id, entry in entries.items()}.items()
    }

    def captured(id: TrialId) -> tuple[Trial, Recording] | None:
        return (store.trial(entries[id].key), store.recording(entries[id].key)) if id in entries else None

    def has_rivals(*names: str) -> bool:
        entry = entries.get(TrialId(names[0], names[1], names[2])) if report.routing else None
        return bool(entry and store.trial(entry.key, contents=False).rivals)

    def rerun(skill: str, case: str, runner: str) -> str:
        given = settings.get(runner) or _settings(origin, runner, "")
        # Its rivals are the skills under the run's paths.
        among_rivals = [*map(str, origin.options.get("paths") or ["."]), "--skill", skill]
        place = among_rivals if has_rivals(skill, case, runner) else [folders.get(skill, skill)]
        # The second `=` asks for this name alone, and not for every name that contains it.
        words = [*place, f"--case=={case}", "--runner", runner, *_options(given)]
        command = shlex.join(["skill-lens", "run", *words])
        return f"{command} {_ASK_FOR_BASE_URL}" if "base_url" in given else command

    return render_html(
        report, captures=captured, history=_history(store, report), rerun=rerun, ungraded=origin.ungraded
    )


def _history(store: Store, report: Report) -> dict[str, list[Measurement]]:
    """Pass rates over all cases, for the skills that the store knows in several versions."""
    history = {}
    for name in (skill.skill_name for skill in report.skills):
        rates = measure(replace(each, case_name="") for each in store.observations(name))
        if len({rate.skill_version for rate in rates}) > 1:
            history[name] = rates
    return history


def _folders(origin: Origin) -> dict[str, str]:
    """Where each skill is, if it is still there. Its name alone would also find a copy of it."""
    with suppress(OSError, UserError), chdir(origin.cwd):
        skills = find_skills(origin.options.get("paths") or ["."])
        folders = {skill.name: os.path.relpath(skill.folder) for skill in skills}
        return {name: f"./{path}" if path.startswith("-") else path for name, path in folders.items()}
    return {}


def _settings(origin: Origin, runner: str, model: str) -> dict[str, Any]:
    """What `run` must be told to repeat the trials of one runner."""
    settings: dict[str, Any] = origin.options | origin.options.get("flags", {})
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
