"""Codex on a machine where no sandbox can start."""

import json
import subprocess

import pytest

from products.scripting import offered

# The limits belong to the new user namespace, and end with it.
WITHOUT_NAMESPACES = (
    *("unshare", "--map-root-user", "sh", "-c"),
    'echo 0 | tee /proc/sys/user/max_user_namespaces > /proc/sys/user/max_mnt_namespaces && exec "$@"',
    "sh",
)


def test_its_own_sandbox_failing_is_a_setup_error(project, model, agent):
    if agent.name != "codex":
        pytest.skip("it is about Codex")
    project.skill(cases=[offered("one", False), offered("two", False)])
    command = [project.executable, "run", "--json-output", "report.json", "--infra-exit-code", "3"]
    command += ["--product-sandbox", "off"]

    done = subprocess.run(
        [*WITHOUT_NAMESPACES, *command], cwd=project.root, env=project.environment(agent.env())
    )

    (outcome,) = json.loads((project.root / "report.json").read_text())["outcomes"]
    assert outcome["status"] == "errored" and "bwrap-userns-restrict" in outcome["error"]
    assert (done.returncode, model.requests) == (2, [])
