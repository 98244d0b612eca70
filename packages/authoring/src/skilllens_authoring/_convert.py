"""A skill's cases as one native file. What reading it back does not give again is reported as lost."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct
from msgspec.structs import replace

from skilllens_schema import Case, Skill, SkillEvals, parse_evals

from ._native_case import native_case


class Converted(Struct, frozen=True):
    """An eval file's text, and in words each thing that it does not say as the original did."""

    text: str
    losses: tuple[str, ...]


def convert(evals: SkillEvals, destination: Path) -> Converted:
    """Paths in the text start from the folder of `destination`. Nothing is written."""
    entries, losses = [], []
    for case in evals.cases:
        entry, lost = _entry(case, evals.skill, destination)
        entries.append(entry)
        losses += [f"case {case.name!r}: {each}" for each in lost]
    return Converted(_as_text(entries), tuple(losses))


def _entry(case: Case, skill: Skill, destination: Path) -> tuple[dict[str, Any], list[str]]:
    # The folder may not exist yet, and a path through it would then lead nowhere.
    home = next(folder for folder in destination.resolve().parents if folder.is_dir())
    trial = parse_evals(_as_text([native_case(case, home)]), home / "converted.eval.yaml", skill=skill)
    entry = native_case(case, destination.resolve().parent)
    if trial.value is None:
        reasons = "; ".join(each.message for each in trial.diagnostics if each.severity == "error")
        lost = [] if case.problem else [f"native YAML refuses it: {reasons}"]
        entry = {"name": case.name, "task": case.prompts[0]}
    else:
        lost = list(_differences(case, trial.value[0]))
    lost = [*filter(None, [case.problem]), *lost]
    # A case that has lost a check must not pass without it.
    return entry | ({"cannot_run": "; ".join(lost)} if lost else {}), lost


def _differences(before: Case, after: Case) -> Iterator[str]:
    before, after = _comparable(before), _comparable(after)
    for name in Case.__struct_fields__:
        if name not in ("id", "location", "problem") and getattr(before, name) != getattr(after, name):
            yield f"native YAML cannot say all of its {name.replace('_', ' ')}"


def _comparable(case: Case) -> Case:
    """Without the differences that no trial would show."""
    seeds = case.workspace and tuple(sorted(case.workspace, key=lambda seed: seed.path))
    has_rule = (case.repeat, case.threshold, case.pass_rule) != (None, None, None)
    return replace(
        case, workspace=seeds, threshold=1.0 if has_rule and case.threshold is None else case.threshold
    )


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def _as_text(entries: list[dict[str, Any]]) -> str:
    return yaml.dump({"cases": entries}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
