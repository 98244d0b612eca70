"""Making a workspace ready, before the agent is asked anything."""

import os
import shlex
from dataclasses import replace

from skilllens_records import Trial
from skilllens_sandbox import Completed

from .._protocol import RunnerFault
from . import repository
from .bundled import bash_command
from .place import Place
from .traffic import as_allowed

_QUOTED_CHARS = 500


async def prepare(place: Place, trial: Trial) -> None:
    """Raises `RunnerFault`. Whatever is missing or fails here is no fault of the skill."""
    if trial.git:
        await _must_succeed("`git: true`", repository.START, place, trial)
    if trial.setup:
        await _must_succeed("`setup`", f"set -e\n{trial.setup}", place, trial)
    if trial.requires:
        await _check_requirements(place, trial)
    if trial.git or trial.setup:
        await place.begin()


async def _must_succeed(what: str, text: str, place: Place, trial: Trial) -> Completed:
    async with place.scratch() as scratch:
        command = bash_command(trial, text, scratch, **repository.FIXED_DATES)
        done = await place.run(replace(command, max_output_bytes=1_000_000))
    if done.timed_out:
        limit = f"script_timeout_seconds ({command.timeout_seconds:g})"
        raise RunnerFault(f"{what} was stopped at {limit}", setup=True)
    if done.exit_code:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())[-_QUOTED_CHARS:]
        denied = "".join(f"; add --allow-host {as_allowed(host)}" for host in done.traffic.denied[:1])
        raise RunnerFault(
            f"{what} exited with code {done.exit_code}{said and ': '}{said}{denied}", setup=True
        )
    return done


async def _check_requirements(place: Place, trial: Trial) -> None:
    assert trial.requires
    needs, stood_in = trial.requires, {each.name for each in trial.stand_ins}
    tests = {
        **{f"the command {name}": f"command -v {name}" for name in needs.commands if name not in stood_in},
        **{f"the Python module {name}": f"python3 -c 'import {name}'" for name in needs.python},
        **{
            f"the variable {name}": f'[ -n "${name}" ]'
            for name in needs.env
            if not _is_the_product_s(name, trial)
        },
    }
    lines = (f"{test} >/dev/null 2>&1 || echo {shlex.quote(what)}" for what, test in tests.items())
    done = await _must_succeed("checking `requires`", "\n".join(lines), place, trial)
    if missing := done.stdout.decode().splitlines():
        raise RunnerFault(
            f"the case requires {', '.join(missing)}, which the sandbox lacks; "
            "install or set that, or name its folder in `sandbox_readable`",
            setup=True,
        )


def _is_the_product_s(variable: str, trial: Trial) -> bool:
    """The runner's own `pass_env` gives it to the product alone."""
    product = trial.runner.product
    return bool(product and variable in (product.pass_env or ()) and os.environ.get(variable))
