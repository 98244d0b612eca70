"""Harbor and SkillsBench tasks. Each is a case of the skills that it bundles, and runs in its container."""

import os
import re
import shlex
from pathlib import Path

from msgspec.structs import replace

from .._model.case import Case, Environment, ScriptCheck, SeedFile, Solution, Verifier
from .._model.surroundings import IMAGE_NAME
from . import building
from .foreign import TOP, ForeignReader, distinct
from .harbor_settings import Step, Task, read_settings

_CANARY = re.compile(r"\A(?:\s*(?:<!--|#).*canary.*\n)+", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
_PROMPT_SECTION = re.compile(
    r"^## prompt *\n(.*?)(?=^## (?:role:|scene:|user-persona)|\Z)", re.DOTALL | re.MULTILINE
)
_FROM_THE_HOST = re.compile(r"\$\{(\w+)(?::-(.*))?\}", re.ASCII)
# Harbor limits a task's time alone.
_MOST_TURNS = 1_000
_TESTS, _SOLUTIONS = ("tests", "verifier"), ("solution", "oracle")


def recognises(names: set[str]) -> bool:
    has_prompts = bool(names & {"instruction.md", "steps"})
    return ("task.toml" in names and has_prompts) or {"task.md", "environment"} <= names


def read(reader: ForeignReader) -> None:
    """Most tasks have nothing to do with skills, so one that bundles none is passed over in silence."""
    folder = reader.path
    names = ("instruction.md", "task.md", "task.toml")
    file = next(folder / name for name in names if os.path.lexists(folder / name))
    bundled = reader.ties.below(folder / "environment", "the task bundles the skill")
    for tie in bundled:
        if reader.takes(tie, TOP):
            with reader.inside(file):
                others = building.beside(reader, (each.skill.own_name for each in bundled if each.skill))
                reader.finish(TOP, replace(_case(reader, file), skills=others))


def _case(reader: ForeignReader, file: Path) -> Case:
    folder, text = file.parent, reader.content_of(TOP, file)
    if os.path.lexists(folder / "task.toml"):
        task = read_settings(reader, reader.content_of(TOP, folder / "task.toml"), is_toml=True)
    else:
        task = read_settings(reader, found[1] if (found := _FRONT_MATTER.match(text)) else "", is_toml=False)
    steps = {folder / "steps" / step.name: step for step in task.steps} or {folder: Step("")}
    texts = [reader.content_of(TOP, home / "instruction.md") for home in steps] if task.steps else [text]
    for what in (
        *task.unserved,
        *(["a step's `workdir`"] * any(os.path.isdir(each / "workdir") for each in steps if task.steps)),
    ):
        reader.set_aside(f"the task has {what}, which cannot be run here")
    seconds = [step.agent.timeout_sec or task.agent.timeout_sec for step in steps.values()]
    return Case(
        name=folder.absolute().name,
        prompts=tuple(map(_prompt, texts)),
        mode="installed",
        workspace=(),
        shell=True,
        environment=_environment(reader, folder / "environment", task),
        env=task.environment.env,
        scripts=tuple(
            _verifier(reader, task, folder, home, step, at) for at, (home, step) in enumerate(steps.items())
        ),
        solution=_solution(reader, task, list(steps)),
        pass_rule="all-graders",
        max_turns=_MOST_TURNS,
        timeout_seconds=sum(filter(None, seconds)) if all(seconds) else None,
    )


def _prompt(text: str) -> str:
    body = _FRONT_MATTER.sub("", text)
    section = _PROMPT_SECTION.search(body) if body != text else None
    return _CANARY.sub("", section[1] if section else body).strip()


def _environment(reader: ForeignReader, folder: Path, task: Task) -> Environment:
    """The Dockerfile wins over a ready image, from which no skill could be taken away."""
    given, is_built = task.environment, os.path.isfile(folder / "Dockerfile")
    if any(os.path.exists(folder / f"docker-compose.{suffix}") for suffix in ("yaml", "yml")):
        reader.set_aside("the task has a compose file, which cannot be run here")
    elif not (is_built or IMAGE_NAME.fullmatch(given.docker_image)):
        reader.set_aside(
            "the task needs a container, and has neither environment/Dockerfile nor a `docker_image`"
        )
    return Environment(
        image="" if is_built else given.docker_image,
        context=tuple(reader.copy(TOP, folder, ".")) if is_built else (),
        workdir=given.workdir,
        memory_mb=given.megabytes,
        cpus=given.cpus,
        offline=not given.allow_internet or given.network_mode == "no-network",
        build_timeout_seconds=given.build_timeout_sec,
    )


def _verifier(
    reader: ForeignReader, task: Task, folder: Path, home: Path, step: Step, at: int
) -> ScriptCheck:
    """A step's tests lie over those that the steps share."""
    files = distinct([*_private(reader, folder, _TESTS, "."), *_private(reader, home, _TESTS, ".")])
    if not any(file.path == "test.sh" for file in files):
        reader.set_aside(f"{home.name} has no tests/test.sh")
    counts = task.multi_step_reward_strategy != "final" or at >= len(task.steps) - 1
    return ScriptCheck(
        run=_with_variables(task.verifier.env | step.verifier.env, "bash /tests/test.sh"),
        files=files,
        prints_score=True,
        weight=float(counts),
        required=counts,
        verifier=Verifier(
            at, step.verifier.timeout_sec or task.verifier.timeout_sec or 600, step.least_reward
        ),
    )


def _solution(reader: ForeignReader, task: Task, homes: list[Path]) -> Solution | None:
    files = [_private(reader, home, _SOLUTIONS, f"solution-{at}") for at, home in enumerate(homes)]
    if not all(files):
        return None
    solve = _with_variables(task.solution.env, "bash /solution/solve.sh")
    first, *later = (
        f'rm -rf /solution && cp -R "$SKILL_LENS_WORKSPACE/solution-{at}" /solution && {solve}'
        for at in range(len(homes))
    )
    return Solution(files=tuple(file for own in files for file in own), run=first, later=tuple(later))


def _private(reader: ForeignReader, home: Path, names: tuple[str, ...], place: str) -> list[SeedFile]:
    """The files in the first of these folders that is there."""
    for folder in (home / name for name in names if os.path.isdir(home / name)):
        reader.private.append(folder)
        return reader.copy(TOP, folder, place)
    return []


def _with_variables(variables: dict[str, str], command: str) -> str:
    """`${NAME}` is a variable of this machine, which a container has only after --pass-env."""

    def value_of(text: str) -> str:
        if not (found := _FROM_THE_HOST.fullmatch(text)):
            return shlex.quote(text)
        otherwise = f"?add --pass-env {found[1]}" if found[2] is None else f"-{shlex.quote(found[2])}"
        return f"${{{found[1]}{otherwise}}}"

    return " ".join([*(f"{name}={value_of(text)}" for name, text in variables.items()), command])
