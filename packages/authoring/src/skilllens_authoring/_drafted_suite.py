"""A native suite that a model drafts from `SKILL.md`."""

from collections.abc import Collection
from functools import partial
from typing import Any

import yaml
from msgspec import Struct

from skilllens_schema import Skill, parse_evals

from ._drafting import Drafter, about, draft

_WRITE = """\
You write evals for a skill of an AI agent. The agent gets the skill's instructions and the task, and has no \
tools and no files, so a task must hold all the facts that it needs. Write three cases:
- happy_path: the most common request.
- edge: an unusual request that a rule of the skill decides.
- decline: a request that the skill should turn down, or say that it does not cover.

Give each a short name, the task in a user's words, and checks that a good reply is sure to meet:
- contains: short exact phrases that the instructions force into the reply and that the task does not hold.
- not_contains: short exact phrases that only a wrong reply would hold.
- rubric: two or three statements about the reply, each true or false on its own.
Every case needs at least one phrase."""


class _Case(Struct):
    name: str
    task: str
    contains: list[str]
    not_contains: list[str]
    rubric: list[str]


class _Suite(Struct):
    happy_path: _Case
    edge: _Case
    decline: _Case


def draft_suite(skill: Skill, drafter: Drafter, *, judged: bool, taken: Collection[str] = ()) -> str:
    """The text of an eval file whose case names are not among `taken`.

    Unless the project is `judged`, rubrics are comments: they would make every case an error.
    """
    text = draft(
        drafter, _WRITE, {"skill": about(skill)}, _Suite, partial(_as_text, judged, frozenset(taken))
    )
    advice = "" if judged else " With a judge set, uncomment the rubrics."
    credit = ascii(drafter.name)[1:-1]
    return f"# A model ({credit}) wrote these cases. Read them before you trust them.{advice}\n{text}"


def _as_text(judged: bool, taken: frozenset[str], reply: _Suite) -> str:
    lines = ["cases:"]
    for kind, case in (("happy-path", reply.happy_path), ("edge", reply.edge), ("decline", reply.decline)):
        name = f"{kind}: {' '.join(case.name.split())}"
        while name in taken:
            name += " (drafted)"
        fields = {"name": name, "task": case.task.strip(), "tags": ["model-drafted", kind]}
        checks, rubric = _assertions(case), [each.strip() for each in case.rubric if each.strip()]
        if not checks and not (judged and rubric):
            raise ValueError(f"the {kind} case has no phrase to check, or only one that its task holds")
        lines += _yaml_lines([fields | ({"assertions": checks} if checks else {})], "  ")
        if rubric:
            lines += _yaml_lines({"judge": {"rubric": rubric}}, "    " if judged else "    # ")
    text = "\n".join(lines) + "\n"
    if (parsed := parse_evals(text, "drafted.eval.yaml")).value is None:
        raise ValueError("; ".join(each.message for each in parsed.diagnostics))
    return text


def _assertions(case: _Case) -> list[dict[str, str]]:
    wanted = [each for each in case.contains if each not in case.task]
    banned = [each for each in case.not_contains if not any(each in phrase for phrase in wanted)]
    return [
        {"kind": kind, "value": value}
        for kind, values in (("contains", wanted), ("not_contains", banned))
        for value in dict.fromkeys(values)
        if value.strip()
    ]


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """One line each, so that any of them can be indented or commented out."""
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if data.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def _yaml_lines(value: Any, prefix: str) -> list[str]:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)
    return [prefix + line for line in text.splitlines()]
