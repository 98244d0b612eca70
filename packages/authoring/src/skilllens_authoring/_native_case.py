"""A case as the data of a native eval file: the reverse of reading one."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import json

from skilllens_schema import (
    Assertion,
    Case,
    Criterion,
    Environment,
    FileTarget,
    MockTool,
    Requirements,
    Rubric,
    ScriptCheck,
    SeedFile,
    Solution,
    ToolError,
    Trajectory,
    Turn,
)

Data = dict[str, Any]


def native_case(case: Case, home: Path) -> Data:
    """`home` is the real folder of the eval file."""
    return _given(
        name=case.name,
        label=case.label,
        skip=case.skip,
        xfail=case.xfail,
        tags=list(case.tags),
        task=case.prompts[0] if len(case.prompts) == 1 and not case.turns else None,
        turns=list(map(_turn, case.turns)),
        sessions=list(case.prompts) if len(case.prompts) > 1 else None,
        mode=None if case.mode == "loaded" else case.mode,
        skills="all" if case.rivals else list(case.skills),
        workspace=_workspace(case, home),
        environment=case.environment and _environment(case.environment, home),
        user=case.user and _given(**_plain(case.user)),
        shell=case.shell or (False if case.environment else None),
        commands=[_given(**_plain(each)) for each in case.stand_ins],
        env=case.env or None,
        requires=_given(**_plain(case.requires or Requirements()), hosts=list(case.hosts)) or None,
        tools=list(map(_tool, case.tools)),
        assertions=list(map(_assertion, case.assertions)),
        trajectory=case.trajectory and _trajectory(case.trajectory),
        budget=case.budget and _given(**_plain(case.budget)),
        judge=case.judge and _rubric(case.judge),
        script=[_script(each, home) for each in case.scripts],
        solution=case.solution and _solution(case.solution),
        repeat=case.repeat,
        threshold=case.threshold,
        pass_rule=case.pass_rule,
        timeout_seconds=case.timeout_seconds,
        max_turns=case.max_turns,
    )


def _given(**fields: Any) -> Data:
    return {key: value for key, value in fields.items() if value not in (None, "", [])}


def _plain(value: object) -> Any:
    """As lists and mappings."""
    return json.decode(json.encode(value))


def _turn(turn: Turn) -> str | Data:
    checks = _given(
        assertions=list(map(_assertion, turn.assertions)),
        trajectory=turn.trajectory and _trajectory(turn.trajectory),
        judge=turn.judge and _rubric(turn.judge),
    )
    return {"say": turn.say} | checks if checks else turn.say


def _environment(wanted: Environment, home: Path) -> Data:
    folders = (Path(file.source).parent for file in wanted.context if file.path == "Dockerfile")
    build = next((os.path.relpath(each, home) for each in folders), None)
    return _given(image=wanted.image, build=build, memory_mb=wanted.memory_mb)


def _solution(solution: Solution) -> Data:
    files = {seed.path: seed.inline.decode() for seed in solution.files if not seed.copied}
    return _given(reply=solution.reply, files=files or None, run=solution.run)


def _flags(**flags: bool) -> Data:
    return {key: True for key, is_set in flags.items() if is_set}


def _weight(check: Assertion | Criterion | ScriptCheck) -> Data:
    if not check.required:
        return {"weight": "important"}
    return {} if check.weight == 1 else {"weight": check.weight}


def _workspace(case: Case, home: Path) -> Data | None:
    if case.workspace is None:
        return None
    inline = {seed.path: seed.inline.decode(errors="replace") for seed in case.workspace if not seed.copied}
    return _given(files=inline or None, copy=list(_copies(case.workspace, home)), setup=case.setup) | _flags(
        git=case.git
    )


def _copies(seeds: Sequence[SeedFile], home: Path) -> Iterator[Data]:
    """A folder that is copied whole is named once."""
    by_folder = defaultdict(list)
    for seed in (seed for seed in seeds if seed.copied):
        source, place = Path(seed.source), PurePosixPath(seed.path)
        while place.name and place.name == source.name:
            source, place = source.parent, place.parent
        by_folder[source, place].append(seed)
    for (source, place), files in by_folder.items():
        is_whole = len(files) > 1 and sum(len(names) for *_, names in os.walk(source)) == len(files)
        if is_whole and not any(map(_is_made_executable, files)):
            yield {"from": os.path.relpath(source, home), "to": str(place)}
        else:
            for seed in files:
                paths = {"from": os.path.relpath(seed.source, home), "to": seed.path}
                yield paths | _flags(executable=_is_made_executable(seed))


def _is_made_executable(seed: SeedFile) -> bool:
    return seed.executable and not Path(seed.source).stat().st_mode & 0o100


def _assertion(assertion: Assertion) -> Data:
    options = {
        name: list(map(_assertion, value)) if name == "assertions" else _plain(value)
        for name, value in assertion.options.items()
    }
    data = {"kind": assertion.kind}
    if "value" in assertion.check().__struct_fields__:
        data["value"] = assertion.value
    if target := assertion.file:
        options["any_file" if target.any else "file_glob" if target.glob else "file"] = _patterns(target)
    source = None if assertion.source == "reply" else assertion.source
    rest = _given(source=source, description=assertion.text) | _flags(negate=assertion.negated)
    return data | options | rest | _weight(assertion)


def _patterns(target: FileTarget) -> str | list[str]:
    return target.patterns[0] if len(target.patterns) == 1 else list(target.patterns)


def _trajectory(claims: Trajectory) -> Data:
    return _given(
        called=list(claims.called),
        forbidden=list(claims.forbidden),
        order=list(claims.order),
        max_calls=claims.max_calls,
        skill_triggered=claims.skill_triggered,
        did=_plain(claims.did),
        never=_plain(claims.never),
        in_order=_plain(claims.in_order),
        call_args=[
            {"tool": each.tool, "equals" if each.exact else "contains": each.arguments}
            | _flags(every=each.every)
            for each in claims.call_args
        ],
    )


def _rubric(rubric: Rubric) -> Data:
    return _given(
        rubric=list(map(_criterion, rubric.criteria)),
        expected=rubric.expected,
        artifacts=[{"glob": _patterns(each)} if each.glob else _patterns(each) for each in rubric.artifacts],
        pass_share=rubric.pass_share,
        votes=rubric.votes,
    ) | _flags(transcript=rubric.transcript, produced=rubric.produced, activation=rubric.activation)


def _criterion(criterion: Criterion) -> str | Data:
    more = _weight(criterion) | _flags(negate=criterion.negated)
    more |= _given(pass_mark=criterion.pass_mark if criterion.graded else None)
    return {"criterion": criterion.text} | more if more else criterion.text


def _script(script: ScriptCheck, home: Path) -> Data:
    files = list(_copies(script.files, home))
    return _given(run=script.run, files=files) | _flags(score=script.prints_score) | _weight(script)


def _tool(tool: MockTool) -> Data:
    answers: list[Any] = [
        _given(when=each.when or None)
        | (_plain(each.value) if isinstance(each.value, ToolError) else {"value": each.value})
        for each in tool.lookups
    ]
    return _given(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        returns=answers or list(map(_plain, tool.replies)),
    )
