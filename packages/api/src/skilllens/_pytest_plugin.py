"""`pytest --skill-lens PATH`. Without the flag it does nothing, and imports nothing else of ours."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--skill-lens",
        action="append",
        default=[],
        metavar="PATH",
        help="also collect each eval case of the skills at PATH, with the settings of skill-lens.toml",
    )


def pytest_configure(config: pytest.Config) -> None:
    if paths := config.getoption("--skill-lens"):
        from ._pytest_cases import SkillCases

        config.pluginmanager.register(SkillCases(paths), "skill-lens-cases")
