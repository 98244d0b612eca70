"""Each system is told its own way to a sandbox."""

import pytest

from skilllens_sandbox import _cures

SIGNS = {
    "install": "install --yes bubblewrap ",
    "ubuntu": "apparmor_parser",
    "docker": "--security-opt",
    "actions": "- run:",
}


@pytest.mark.parametrize(
    ("system", "installed", "told"),
    [
        ("", False, {"install"}),
        ("ubuntu", False, {"install", "ubuntu"}),
        ("ubuntu", True, {"ubuntu"}),
        ("docker", False, {"install", "docker"}),
        ("ubuntu actions", False, {"actions"}),
        ("docker actions", True, {"docker"}),
        ("", True, {"ubuntu", "docker", "actions"}),
    ],
)
def test_the_cure_fits_the_system(monkeypatch, tmp_path, system, installed, told):
    (tmp_path / "switch").write_text(f"{int('ubuntu' in system)}\n")
    monkeypatch.setattr(_cures, "_APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setattr(_cures, "_CONTAINER_SIGNS", [tmp_path if "docker" in system else tmp_path / "absent"])
    monkeypatch.setenv("GITHUB_ACTIONS", "true" if "actions" in system else "")

    cure = _cures.cure_for_bwrap(is_installed=installed)

    assert {name for name, sign in SIGNS.items() if sign in cure} == told
