import os
import socket

import pytest

from products.profile import load_profile


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="rewrite tests/traces")


def pytest_configure():
    if [
        name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))
    ] or "SKILL_LENS_TESTED" not in os.environ:
        raise pytest.UsageError("products run only where there is no network; use `just test-products`")


@pytest.fixture(params=os.environ.get("SKILL_LENS_TESTED", "").split())
def agent(request, model, project):
    """A product, configured as the project's runner and judge."""
    agent = load_profile(request.param)(model)
    project.config(
        default_runner=agent.name, judge=agent.name, runners={agent.name: agent.table(project.root)}
    )
    return agent
