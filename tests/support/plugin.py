"""Settings and fixtures for every test in the workspace."""

import pytest
from hypothesis import HealthCheck, settings

from .git import Git
from .model import ScriptedModel
from .project import Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


@pytest.fixture
def git(project):
    return Git(project)
