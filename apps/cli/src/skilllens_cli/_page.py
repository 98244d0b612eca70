"""The HTML report of a stored run."""

import os
import shlex
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from skilllens_records import Origin, Recording, Report, Trial, TrialId
from skilllens_reporting import render_html
from skilllens_scoring import measure
from skilllens_store import Store

# The flags that shape a trial. The base URL is left out, as it is from every report.
_VALUES = {
    **{
        key: f"--{key.replace('_', '-')}"
        for key in ("model", "judge", "judge_model", "baseline", "baseline_ref")
    },
    **{key: f"--{key.replace('_', '-')}" for key in ("baseline_skill_path", "pass_rule", "product_sandbox")},
    "timeout_seconds": "--timeout",
}
_SWITCHES = {"allow_scripts": "--allow-scripts", "permissive": "--permissive"}


def render_page(store: Store, report: Report) -> str:
    entries = store.trials(report.run_id)

    def captured(id: TrialId) -> tuple[Trial, Recording] | None:
        return (store.trial(entries[id].key), store.recording(entries[id].key)) if id in entries else None

    pooled = {
        skill.skill_name: measure(
            replace(each, case_name="") for each in store.observations(skill.skill_name)
        )
        for skill in report.skills
    }
    history = {name: rows for name, rows in pooled.items() if len({row.skill_version for row in rows}) > 1}
    several = len({case.runner for case in report.cases}) > 1
    return render_html(
        report,
        captures=captured,
        history=history,
        rerun=partial(_rerun, store.run(report.run_id).origin, several),
    )


def _rerun(origin: Origin, several_runners: bool, skill: str, case: str, runner: str) -> str:
    paths = origin.options.get("paths") or ()
    # A skill's name finds it only below the current folder.
    is_below = not skill.startswith("-") and not any(
        os.path.isabs(path) or path.startswith("..") for path in paths
    )
    return shlex.join(
        [
            "skill-lens",
            "run",
            *([skill] if is_below else paths),
            *_option("--case", case),
            "--runner",
            runner,
            *_flags(origin, runner if several_runners else ""),
        ]
    )


def _flags(origin: Origin, one_of_several: str) -> Iterator[str]:
    flags = dict(origin.options.get("flags", {}))
    if one_of_several not in ("", "pydantic-ai", "langchain") and "judge" not in flags:
        flags.pop("model", None)
    for key in ("evals", "config"):
        yield from _option(f"--{key}", origin.options[key]) if origin.options.get(key) else ()
    for key, value in flags.items():
        yield from (
            _option(_VALUES[key], str(value))
            if key in _VALUES
            else [_SWITCHES[key]]
            if key in _SWITCHES and value
            else ()
        )


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
