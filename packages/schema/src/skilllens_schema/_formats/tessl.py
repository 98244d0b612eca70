"""Tessl's scenarios: a folder with `task.md` and `criteria.json`, which belongs to every skill of its plugin."""

import os
from collections.abc import Iterator
from pathlib import Path

from .._config.table import Config
from .._loading.ties import Tie
from .._model.case import Case, Criterion, Rubric, SeedFile
from .._parsing.reader import Fields
from .._parsing.tree import Node
from . import building
from .foreign import TOP, ForeignReader, as_prose, distinct, listed
from .recognise import top_of

_MANIFESTS = (".tessl-plugin/plugin.json", "tile.json")


def recognises(names: set[str]) -> bool:
    return {"task.md", "criteria.json"} <= names


def read(reader: ForeignReader) -> None:
    folder, ties = reader.path, _skills(reader)
    if not ties:
        reader.takes(None, TOP)
    for tie in ties:
        if reader.takes(tie, TOP):
            others = building.beside(reader, (each.skill.own_name for each in ties if each.skill))
            with reader.inside(folder / "criteria.json"):
                building.finish(reader, TOP, _case(reader, folder, others))


def _skills(reader: ForeignReader) -> list[Tie]:
    plugin = Path(os.path.normpath(reader.path / "../.."))
    for manifest in filter(os.path.isfile, (plugin / name for name in _MANIFESTS)):
        named = top_of(reader.open(manifest)).get("skills")
        reader.private.remove(manifest)
        entries = [*top_of(named).values()] if named and top_of(named) else listed(named)
        paths = (plugin / as_prose(top_of(each).get("path", each)) for each in entries)
        why = f"{manifest.name} lists the skill"
        # An entry is a skill, or a folder of skills.
        if found := [
            tie
            for path in paths
            for tie in reader.ties.below(path.parent if path.name == "SKILL.md" else path, why)
        ]:
            return list({tie.skill: tie for tie in found}.values())
    holder = reader.ties.holding()
    return [holder] if holder else reader.ties.below(plugin, "the skill lies beside the scenarios")


def _case(reader: ForeignReader, folder: Path, others: tuple[str, ...]) -> Case:
    criteria = reader.known(
        reader.open(folder / "criteria.json"), "the file", ("type", "context", "checklist"), ("checklist",)
    )
    scenario = (
        top_of(reader.open(folder / "scenario.json")) if os.path.isfile(folder / "scenario.json") else {}
    )
    scripts = [folder / as_prose(each) for each in listed(scenario.get("setup"))]
    scripts += [folder / "setup.sh"] if os.path.isfile(folder / "setup.sh") else []
    mark = reader.shared.config.tessl_threshold
    message = f"Tessl has no pass mark; its scenarios pass here at a score of {mark:g}, which `tessl_threshold` sets"
    if mark == Config().tessl_threshold and not reader.shared.memory.get(message):
        reader.shared.memory[message] = True
        reader.not_applied(TOP, message)
    case = Case(
        name=folder.name,
        label=reader.text(scenario.get("description"), "`description`"),
        prompts=(reader.content_of(TOP, folder / "task.md").strip(),),
        mode="installed",
        skills=others,
        workspace=distinct(_seeds(reader, folder, scenario)),
        setup="\n".join(building.script_as_setup(reader, TOP, path) for path in dict.fromkeys(scripts)),
        threshold=mark,
        pass_rule="weighted",
    )
    checks = (_criterion(reader, node) for node in listed(criteria.get("checklist")))
    return building.with_checks(
        case, checks, Rubric((), reader.text(criteria.get("context"), "`context`"), produced=True)
    )


def _criterion(reader: ForeignReader, node: Node) -> Criterion:
    fields = reader.known(node, "an item", ("name", "description", "max_score", "category"), ("max_score",))
    text = ": ".join(as_prose(fields[key]) for key in ("name", "description") if key in fields)
    return Criterion(text, graded=True, weight=reader.number(fields.get("max_score"), "`max_score`") or 0)


def _seeds(reader: ForeignReader, folder: Path, scenario: Fields) -> Iterator[SeedFile]:
    answers = [folder / name for name in ("criteria.json", "scenario.json", "task.md", "capability.txt")]
    for path in map(as_prose, listed(scenario.get("include"))):
        yield from reader.copy(TOP, folder / path, Path(path).name if ".." in path else path, without=answers)
    for fixture in map(top_of, top_of(scenario.get("fixtures", TOP)).values()):
        if reader.text(fixture.get("type"), "`type`") == "directory":
            source = folder / reader.text(fixture.get("path"), "`path`")
            yield from reader.copy(
                TOP, source, reader.text(fixture.get("installPath"), "`installPath`"), without=answers
            )
        else:
            reader.unusable(TOP, "unsupported-feature", "a fixture from another repository is not supported")
