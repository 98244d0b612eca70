"""`skill-lens benchmark`."""

import codecs
import os
from pathlib import Path
from typing import Annotated

import msgspec
import trio
from cyclopts import Parameter

import skilllens_engine as engine
from skilllens_engine._internal import BenchmarkRun, benchmark_config, plan_benchmark
from skilllens_reporting._internal import IterationFolder, json_text, render_benchmark
from skilllens_schema import Config, Suite, UserError, load_config, load_suite

from .._exit import Exit
from .._flags import (
    ALIASES,
    AllowHosts,
    AllowScripts,
    BaseUrl,
    Concurrency,
    ConfigFile,
    Evals,
    ExposeLogins,
    Model,
    PathOrName,
    ProductSandbox,
    Runner,
    ScriptSandbox,
    Switch,
    Timeout,
    Trust,
)
from .._running import execute, exit_code, withholding
from .._stores import StoreFlags, origin_of
from .._terminal import show, tell
from .._trust import with_trust

_MAX_FEEDBACK_BYTES = 5_000_000


def command(
    *,
    skill_path: Annotated[PathOrName, Parameter(metavar="PATH")],
    evals: Evals = None,
    workspace: Path | None = None,
    baseline_skill_path: Path | None = None,
    feedback: Path | None = None,
    runner: Annotated[Runner, Parameter(alias="--agent")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    judge: Runner = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    allow_scripts: AllowScripts = None,
    script_sandbox: ScriptSandbox = None,
    product_sandbox: ProductSandbox = None,
    allow_hosts: AllowHosts = None,
    expose_logins: ExposeLogins = None,
    trust: Trust = None,
    config: ConfigFile = None,
    storing: StoreFlags | None = None,
    json: Switch = False,
) -> int:
    """Compare a skill with a baseline, in a numbered folder.

    Parameters
    ----------
    skill_path
        The skill's folder or SKILL.md.
    workspace
        The folder that holds the numbered iterations. Default: NAME-workspace, beside the skill.
    baseline_skill_path
        Compare with this skill. Default: with no skill.
    feedback
        Your notes, as a JSON file of at most 5 MB, to keep with this iteration.
    runner
        The agent. Default: the configured one, else claude-code.
    model
        The model of the agent and of the judge.
    judge
        The runner that grades and compares. Default: the configured one, else the agent.
    timeout
        Seconds that one trial may take. Default: 600.
    json
        Print only the benchmark, as JSON.
    """
    storing = storing or StoreFlags()
    flags = {
        "default_runner": runner and ALIASES.get(runner, runner),
        "judge": judge and ALIASES.get(judge, judge),
        "base_url": base_url,
        "concurrency": concurrency,
        "timeout_seconds": timeout,
        "allow_scripts": allow_scripts,
        "script_sandbox": script_sandbox,
        "allow_hosts": allow_hosts,
        "expose_logins": expose_logins,
        "product_sandbox": product_sandbox,
    }
    flags = {key: value for key, value in flags.items() if value is not None}
    settings = load_config(config, flags, defaults=Config(default_runner="claude-code"))
    settings = benchmark_config(with_trust(settings, trust), flags, model, baseline_skill_path)
    suite = load_suite([skill_path], evals=evals, config=settings)
    workspace = _workspace(suite, workspace, baseline_skill_path)
    notes = _read_feedback(feedback) if feedback else None
    plan = plan_benchmark(withholding(suite, [workspace]), settings, flags)
    heard = BenchmarkRun(plan)
    if not storing.offline:
        trio.run(heard.check_agents)
    origin = origin_of(
        "benchmark",
        paths=[skill_path],
        evals=evals and str(evals),
        config=config and str(config),
        flags=flags | {"judge": settings.judge},
    )
    claim = _Claim(workspace, notes, [place.folder for place in heard.places.values()])
    report = execute(plan, storing, origin, config, sinks=[heard, claim], quiet=True)
    if _deliver(heard, claim.folder, as_json=json):
        return Exit.OK
    for problem in dict.fromkeys(
        [*heard.problems, *(each.reason for each in report.not_run), report.partial]
    ):
        if problem:
            tell(f"error: {problem}")
    advice = "" if storing.no_store else " With --resume, a rerun pays only for what is missing."
    tell(f"{claim.folder.path} has no benchmark.json.{advice}")
    return exit_code(report, Exit.USAGE if heard.wrongly_set_up else Exit.FAILED)


class _Claim(engine.Sink):
    """Takes a number only when nothing but a request can still fail."""

    def __init__(self, workspace: Path, feedback: bytes | None, cases: list[str]) -> None:
        self._workspace, self._feedback, self._cases = workspace, feedback, cases

    def started(self, plan: engine.Plan) -> None:
        try:
            self.folder = IterationFolder(self._workspace)
            self.folder.write_feedback(self._feedback, self._cases)
        except OSError as error:
            raise UserError(f"{self._workspace} cannot be written: {error.strerror}") from error


def _deliver(heard: BenchmarkRun, folder: IterationFolder, *, as_json: bool) -> bool:
    benchmark, arms = heard.benchmark(folder.number), list(heard.arms())
    try:
        folder.write_arms(arms)
        if benchmark is None:
            return False
        content = folder.write_benchmark(benchmark, arms)
    except OSError as error:
        raise UserError(f"{error.filename or folder.path} cannot be written: {error.strerror}") from error
    show(json_text(content) if as_json else render_benchmark(benchmark))
    tell(f"Wrote {folder.path}")
    return True


def _workspace(suite: Suite, given: Path | None, baseline: Path | None) -> Path:
    if len(suite.skills) != 1:
        found = ", ".join(each.skill.name for each in suite.skills) or "none"
        raise UserError(f"--skill-path takes one skill; found: {found}")
    skill = suite.skills[0].skill
    beside = Path(os.path.abspath(skill.bundle or skill.folder)).parent
    workspace = given or beside / f"{skill.name.replace(os.sep, '-')}-workspace"
    existing = next(each for each in (workspace, *workspace.absolute().parents) if os.path.lexists(each))
    if not os.path.isdir(existing) or not os.access(existing, os.R_OK | os.W_OK | os.X_OK):
        raise UserError(f"the workspace {workspace} cannot be written: {existing} is not a writable folder")
    old = baseline and (baseline.parent if baseline.name == "SKILL.md" else baseline).resolve()
    real, own = workspace.resolve(), skill.folder.resolve()
    if real == own or (old and old != own and os.path.exists(old / "SKILL.md") and real.is_relative_to(old)):
        raise UserError(f"the workspace {workspace} would become part of a skill; choose another --workspace")
    return workspace


def _read_feedback(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FEEDBACK_BYTES + 1)
        if len(content) > _MAX_FEEDBACK_BYTES:
            raise UserError(
                f"--feedback {path} is larger than the limit of {_MAX_FEEDBACK_BYTES // 10**6} MB"
            )
        content = content.removeprefix(codecs.BOM_UTF8)
        msgspec.json.decode(content)
    except OSError as error:
        raise UserError(f"--feedback {path} cannot be read: {error.strerror}") from error
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"--feedback {path} is not JSON: {error}") from error
    return content
