"""Tests that need a program which `uv sync` cannot install. They are skipped without it, but never in CI."""

import os
import shutil

import pytest

from skilllens_sandbox import probe

_PREFIX = "Skipped: needs "


def lacks(what):
    """End the test for want of `what`, which also says how to get it."""
    if os.environ.get("SKILL_LENS_SKIP_NOTHING"):
        pytest.fail(f"needs {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def require_sandbox():
    if probe().backend != "bwrap":
        lacks(
            f"a working bwrap ({probe().detail}): `sudo apt-get install bubblewrap`, and see docs/reference/security.md"
        )


def require_podman():
    if os.geteuid() or not all(map(shutil.which, ("podman", "runc", "busybox"))):
        lacks("root and Podman: `apt-get install podman runc busybox-static`")


def what_was_lacking(skipped_reports):
    reasons = [report.longrepr[2] for report in skipped_reports]
    for reason in sorted({reason for reason in reasons if reason.startswith(_PREFIX)}):
        yield f"{reasons.count(reason)} skipped tests need {reason.removeprefix(_PREFIX)}"
