"""The root bundle stands for all members, so it must not drift from them."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
BUNDLE = tomllib.loads((ROOT / "pyproject.toml").read_text())
MEMBERS = {
    path.parent: tomllib.loads(path.read_text())["project"]
    for path in [*ROOT.glob("packages/*/pyproject.toml"), *ROOT.glob("apps/*/pyproject.toml")]
}


def third_party(requirements):
    return {requirement for requirement in requirements if not requirement.startswith("skilllens")}


def test_the_bundle_needs_what_its_members_need():
    needed = third_party(each for member in MEMBERS.values() for each in member["dependencies"])
    assert set(BUNDLE["project"]["dependencies"]) == needed


def test_the_bundle_has_the_extras_and_commands_of_its_members():
    extras, commands = {}, {}
    for member in MEMBERS.values():
        commands |= member.get("scripts", {})
        for name, requirements in member.get("optional-dependencies", {}).items():
            if lacking := third_party(requirements) - set(BUNDLE["project"]["dependencies"]):
                extras.setdefault(name, set()).update(lacking)
    assert {
        name: set(each) for name, each in BUNDLE["project"].get("optional-dependencies", {}).items()
    } == extras
    assert BUNDLE["project"]["scripts"] == commands
    assert BUNDLE["project"]["entry-points"] == MEMBERS[ROOT / "packages/api"]["entry-points"]


def test_the_bundle_holds_every_member_and_each_is_typed():
    typed = [path.parent for folder in MEMBERS for path in folder.glob("src/*/py.typed")]
    assert len(typed) == len(MEMBERS)
    assert {ROOT / path for path in BUNDLE["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]} == set(
        typed
    )


def test_every_member_names_the_python_versions_of_the_bundle():
    for key in ("requires-python", "classifiers"):
        assert [member[key] for member in MEMBERS.values()] == [BUNDLE["project"][key]] * len(MEMBERS)
