"""`skill-lens trial`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

import skilllens_engine as engine
from skilllens_engine._internal import model_for_products, plan_trial
from skilllens_records import Exchange, Outcome, Recording, Trial
from skilllens_reporting import plain_text
from skilllens_reporting._internal import TrialFolder, json_text, keep_version
from skilllens_schema import Config, UserError, load_config, load_suite
from skilllens_schema._internal import with_providers

from .._exit import Exit
from .._flags import (
    AllowHosts,
    AllowScripts,
    BaseUrl,
    ConfigFile,
    Evals,
    ExposeLogins,
    Model,
    PathOrName,
    Permissive,
    ProductSandbox,
    Runner,
    ScriptSandbox,
    Switch,
    Timeout,
    Trust,
)
from .._places import default_store
from .._running import execute, exit_code
from .._stores import STORE, StoreFlags, StoreFolder, origin_of
from .._terminal import show
from .._trust import with_trust

_DEFAULTS = Config(default_runner="claude-code", timeout_seconds=300)
_EXITS = {"passed": Exit.OK, "ungraded": Exit.OK, "failed": Exit.FAILED, "errored": Exit.INFRASTRUCTURE}


def command(
    skill: PathOrName,
    /,
    *,
    case: Annotated[str, Parameter(alias="--fixture", metavar="NAME")],
    runner: Annotated[Runner, Parameter(alias="--provider")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    judge: Runner = None,
    timeout: Timeout = None,
    permissive: Permissive = None,
    product_sandbox: ProductSandbox = None,
    allow_scripts: AllowScripts = None,
    script_sandbox: ScriptSandbox = None,
    allow_hosts: AllowHosts = None,
    expose_logins: ExposeLogins = None,
    trust: Trust = None,
    evals: Evals = None,
    config: ConfigFile = None,
    output: Path | None = None,
    store: StoreFolder = None,
    no_store: Annotated[
        bool, Parameter(group=STORE, negative=(), help="Keep nothing but the trial's folder.")
    ] = False,
    json: Switch = False,
) -> int:
    """Run one case once, and keep everything that happened.

    Parameters
    ----------
    skill
        A skill's folder or name, or the slug of a skillmaker bundle.
    case
        The case's name, or a part of it that no other has.
    runner
        The agent. Default: the configured one, else claude-code.
    model
        The agent's model.
    judge
        The runner that grades a rubric. Without one, it is listed as ungraded.
    timeout
        Seconds that the trial may take. Default: 300.
    output
        Make the trial's folder in this one.
    json
        Print the result as JSON.
    """
    flags = {
        "default_runner": runner,
        "base_url": base_url,
        "judge": judge,
        "timeout_seconds": timeout,
        "permissive": permissive,
        "product_sandbox": product_sandbox,
        "allow_scripts": allow_scripts,
        "script_sandbox": script_sandbox,
        "allow_hosts": allow_hosts,
        "expose_logins": expose_logins,
    }
    flags = {key: value for key, value in flags.items() if value is not None}
    settings = load_config(config, flags, defaults=_DEFAULTS)
    suite = load_suite([skill], evals=evals, config=settings)
    bundle = next((each.skill.bundle for each in suite.skills), None)
    settings = with_trust(with_providers(settings, bundle) if bundle else settings, trust)
    if model is not None:
        settings = model_for_products(settings, model)
    plan, ungraded = plan_trial(suite, case, settings, flagged=flags)
    if model is not None and not plan.runners[0].model.strip():
        raise UserError(f"--model is blank, or runner {plan.runners[0].name!r} takes none")
    home = store or default_store(config)
    folder = (output or (bundle / "runs" if bundle else home / "trials")) / plan.facts.run_id
    capture = _Capture(folder, bundle, ungraded)
    origin = origin_of(
        "trial",
        paths=[skill],
        evals=evals and str(evals),
        case=[f"={plan.subjects[0].case.name}"],
        config=config and str(config),
        flags=flags | {"timeout_seconds": plan.subjects[0].arms[0].limits.timeout_seconds},
    )
    origin = replace(origin, folder=os.path.abspath(folder), ungraded=bool(ungraded))
    report = execute(
        plan, StoreFlags(store=store, no_store=no_store), origin, config, sinks=[capture], quiet=True
    )
    if not report.outcomes:
        with capture.writing():
            capture.folder.abandon(report.partial)
        return exit_code(report, Exit.INFRASTRUCTURE)
    if capture.failure:
        raise UserError(f"{folder} cannot be written: {capture.failure.strerror}") from capture.failure
    show(json_text(capture.result()) if json else plain_text(capture.summary()))
    return _EXITS[report.outcomes[0].status]


class _Capture(engine.Sink):
    def __init__(self, path: Path, bundle: Path | None, ungraded: tuple[str, ...]) -> None:
        self._path, self._bundle, self._ungraded = path, bundle, ungraded
        self._new_version = False
        self.failure: OSError | None = None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A full disk must not end a trial that is being paid for: the store may still have room."""
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error

    def started(self, plan: engine.Plan) -> None:
        trial = plan.contents.fill(plan.subjects[0].arms[0])
        try:
            self.folder = TrialFolder(self._path, trial)
            if self._bundle:
                self._new_version = keep_version(trial, self._bundle / ".skillmaker" / "versions")
        except OSError as error:
            raise UserError(f"{error.filename or self._path} cannot be written: {error.strerror}") from error

    def heard(self, trial: Trial, exchange: Exchange) -> None:
        with self.writing():
            self.folder.append(exchange)

    def recorded(self, trial: Trial, recording: Recording) -> None:
        with self.writing():
            self.folder.record(recording)

    def scored(self, outcome: Outcome) -> None:
        with self.writing():
            self.folder.grade(outcome, self._ungraded)

    def result(self) -> dict[str, object]:
        run, path = self.folder.run, os.path.abspath(self.folder.path)
        return run | {
            "runId": run["id"],
            "autoRecordedVersion": self._new_version,
            "responsePath": f"{path}/response.md",
            "folder": path,
        }

    def summary(self) -> str:
        run, words = self.folder.run, {True: "yes", False: "no", None: "unknown"}
        passed = sum(check["passed"] for check in run["checks"])
        no_checks = "not graded: no judge is set" if run["outcome"] == "ungraded" else "none were decided"
        rows = [
            ("Status", run["status"]),
            ("Checks", f"{passed} of {len(run['checks'])} passed" if run["checks"] else no_checks),
            *([("Problem", run["errorMessage"])] if run["errorMessage"] else []),
            *(("Ungraded", statement) for statement in run["ungraded"]),
            ("Skill version", run["skillVersionHash"] or "none"),
            ("Model", run["model"] or "unresolved"),
            ("Skill installed", words[run["skillInstalled"]]),
            ("Skill invoked", words[run["skillInvoked"]]),
            ("Artifacts", ", ".join(run["artifacts"]) or "none"),
            ("Response", self.folder.path / "response.md"),
            ("Folder", self.folder.path),
        ]
        return "\n".join(f"{label + ':':17}{value}" for label, value in rows)
