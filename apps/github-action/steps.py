"""The steps of action.yml. They run before skill-lens is installed, on the python3 of the machine, 3.8 or later.

Inputs arrive as one JSON object in SKILL_LENS_INPUTS, and leave as arguments that no shell reads.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# Every other input is a flag of `run`.
OWN_INPUTS = {
    "path",
    "working-directory",
    "name",
    "extras",
    "summary",
    "artifact",
    "cache",
    "keep-runs",
    "set-up-sandbox",
    "comment",
    "import",
}
# Each line of these is one use of the flag.
REPEATED_FLAGS = (
    "runner",
    "model",
    "skill",
    "tag",
    "case",
    "skip-tag",
    "skip-case",
    "allow-host",
    "expose-login",
    "pass-env",
)
# GitHub applies a default only to an input that is absent, and an unset variable or workflow input arrives empty.
DEFAULTS = {
    "name": "skill-lens",
    "summary": "true",
    "artifact": "true",
    "cache": "true",
    "set-up-sandbox": "true",
    "keep-runs": "20",
    "markdown-max-chars": "250000",
}
NOT_IN_ARTIFACT_NAMES = re.compile(r'[":<>|*?\r\n\\/]')
REPORTS = {
    "html-output": "report.html",
    "json-output": "report.json",
    "junit-output": "junit.xml",
    "markdown-output": "report.md",
    "scorecard-output": "scorecard.md",
}
USAGE = 2
# A comment holds 65,536 characters, some of which link to the report.
COMMENT_CHARS = 64_000


class InputError(Exception):
    pass


class Job:
    """One use of the action: its inputs, and the places that follow from them."""

    def __init__(self) -> None:
        given: dict[str, str] = json.loads(os.environ.pop("SKILL_LENS_INPUTS"))
        self.inputs = {**DEFAULTS, **{name.lower(): value for name, value in given.items() if value}}
        # A reusable workflow that is called twice has one job name for both calls.
        paths = json.dumps([self.inputs.get("working-directory", "."), self.lines("path")])
        self.name = self.inputs["name"].replace("{paths}", short_hash(paths)[:8])
        # A name may hold what a folder's name or a cache key may not.
        self.id = short_hash(self.name)
        self.tools = Path(os.environ["RUNNER_TEMP"], "skill-lens")
        self.command = self.tools / "venv/bin/skill-lens"
        self.store = self.tools / self.id / "store"
        self.reports = self.tools / self.id / "reports"
        self.started = self.tools / self.id / "started"
        self.cwd = Path(self.inputs.get("working-directory", ".")).absolute()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.inputs.get(name, "").split("\n") if line.strip()]

    def is_on(self, name: str) -> bool:
        value = self.inputs.get(name, "false")
        if value.lower() not in ("true", "false"):
            raise InputError(f"the input {name} must be true or false, not {value!r}")
        return value.lower() == "true"

    def owns_store(self) -> bool:
        """A store that the user names may be committed, and a cache must not be unpacked over it."""
        return not self.is_on("no-store") and "store" not in self.inputs

    def arguments(self) -> list[str]:
        flags = {name: str(self.reports / file) for name, file in REPORTS.items()}
        if self.owns_store():
            flags["store"] = str(self.store)
        flags.update(
            {name: value for name, value in self.inputs.items() if name not in {*OWN_INPUTS, *REPEATED_FLAGS}}
        )
        if self.is_on("comment") and flags["markdown-max-chars"].isdecimal():
            flags["markdown-max-chars"] = str(min(int(flags["markdown-max-chars"]), COMMENT_CHARS))
        # A pattern that matches nothing is passed on, so that the command names it.
        stores = [
            found
            for each in self.lines("import")
            for found in sorted(self.cwd.glob(each)) or [self.cwd / each]
        ]
        return [
            *(["runs", "import", *map(str, stores)] if stores else ["run"]),
            *(f"./{path}" if path.startswith("-") else path for path in self.lines("path")),
            *(f"--{name}={value}" for name in REPEATED_FLAGS for value in self.lines(name)),
            *(f"--{name}={value}" for name, value in flags.items()),
        ]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def prepare(job: Job) -> int:
    """Refuse the action's own bad inputs before anything is paid for, and tell the later steps their places."""
    if not job.cwd.is_dir():
        raise InputError(
            f"the working-directory {str(job.cwd)!r} is not a folder; check out the repository first"
        )
    keep = job.inputs["keep-runs"]
    if not keep.isdecimal() or int(keep) < 1:
        raise InputError(f"the input keep-runs must be a whole number from 1 up, not {keep!r}")
    if any(Path(each).is_absolute() for each in job.lines("import")):
        raise InputError("the input import takes paths from the working directory")
    cache, artifact, comment, *_ = map(
        job.is_on, ("cache", "artifact", "comment", "summary", "set-up-sandbox", "otel")
    )
    cache = job.owns_store() and cache
    shutil.rmtree(job.reports, ignore_errors=True)
    job.reports.mkdir(parents=True)
    job.started.touch()
    set_outputs(
        reports=job.reports,
        store=job.store,
        key=f"skill-lens-{job.id}-",
        name=NOT_IN_ARTIFACT_NAMES.sub("-", job.name),
        cache=json.dumps(cache),
        artifact=json.dumps(artifact),
        comment=json.dumps(comment),
        id=job.id,
        folder=job.cwd,
    )
    return 0


def install(job: Job) -> int:
    """Install this checkout with the versions in its lock file, away from the job's own Python."""
    uv = shutil.which("uv")
    if not uv:
        subprocess.run([sys.executable, "-m", "venv", job.tools / "uv"], check=True)
        subprocess.run([job.tools / "uv/bin/pip", "install", "--quiet", "uv"], check=True)
        uv = str(job.tools / "uv/bin/uv")
    extras = job.lines("extras") + ["dask"] * ("scheduler" in job.inputs) + ["otel"] * job.is_on("otel")
    options = ["--quiet", "--frozen", "--no-dev", "--no-editable", "--package=skilllens-cli"]
    # uv would otherwise take a wheel that it built from an earlier state of the checkout.
    options.append("--no-cache")
    # setup-uv leaves the job's own Python in UV_PYTHON, and that may be too old for us.
    inherited = {name: value for name, value in os.environ.items() if name != "UV_PYTHON"}
    return subprocess.run(
        [uv, "sync", *options, *(f"--extra={extra}" for extra in extras)],
        cwd=CHECKOUT,
        env={**inherited, "UV_PROJECT_ENVIRONMENT": str(job.tools / "venv")},
    ).returncode


def sandbox(job: Job) -> int:
    """Make bubblewrap work on a machine that is thrown away after the job. A failure is left to a run that needs it."""
    is_disposable = os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted"
    if not (job.is_on("set-up-sandbox") and is_disposable and shutil.which("apt-get")):
        return 0
    as_root = ["sudo", "--non-interactive"] if shutil.which("sudo") else []
    if not shutil.which("bwrap"):
        subprocess.run([*as_root, "apt-get", "update", "--quiet"])
        subprocess.run([*as_root, "apt-get", "install", "--quiet", "--yes", "bubblewrap"])
    if as_root:
        subprocess.run(
            [*as_root, "sysctl", "--ignore", "--write", "kernel.apparmor_restrict_unprivileged_userns=0"]
        )
    return 0


def run(job: Job) -> int:
    with subprocess.Popen([job.command, *job.arguments()], cwd=job.cwd) as process:
        # A cancelled job signals only the step's first process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: process.send_signal(received))
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    set_outputs(**{"exit-code": code})
    return code


def collect(job: Job) -> int:
    """Gather the reports, write the summary and trim the store, however the run ended."""
    for name, file in REPORTS.items():
        if name in job.inputs:
            written = job.cwd / job.inputs[name]
            # A run that stopped early leaves an earlier run's file in place.
            if os.path.isfile(written) and written.stat().st_mtime_ns > job.started.stat().st_mtime_ns:
                shutil.copyfile(written, job.reports / file)
    if job.is_on("summary"):
        markdown = job.reports / REPORTS["markdown-output"]
        Path(os.environ["GITHUB_STEP_SUMMARY"]).write_bytes(
            markdown.read_bytes() if markdown.exists() else b"skill-lens wrote no report. The log says why.\n"
        )
    # Without a report, the store's latest run would be one from the cache.
    if "shard" in job.inputs and (job.reports / REPORTS["json-output"]).exists():
        run_id = json.loads((job.reports / REPORTS["json-output"]).read_bytes())["run_id"]
        places = [f"--output={job.reports}", f"--store={job.inputs.get('store', job.store)}"]
        subprocess.run([job.command, "runs", "export", run_id, "--portable", *places], cwd=job.cwd)
    if job.owns_store() and job.store.exists():
        prune = ["runs", "prune", f"--keep={job.inputs['keep-runs']}", f"--store={job.store}"]
        # The command names any fault. The gate's result stands, and the trials are still worth saving.
        subprocess.run([job.command, *prune], cwd=job.cwd)
        set_outputs(stored="true")
    return 0


def set_outputs(**values: object) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in values.items())


def main() -> int:
    step = {each.__name__: each for each in (prepare, install, sandbox, run, collect)}[sys.argv[1]]
    try:
        return step(Job())
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        set_outputs(**{"exit-code": USAGE})
        return USAGE


if __name__ == "__main__":
    sys.exit(main())
