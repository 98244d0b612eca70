"""What to do where bubblewrap does not work."""

import os
from pathlib import Path
from textwrap import dedent

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

_CONTAINER_SIGNS = ("/.dockerenv", "/run/.containerenv")

_INSTALL = """\
    Install bubblewrap (as root, leave out sudo):
      sudo apt-get update && sudo apt-get install --yes bubblewrap    # or dnf, pacman, apk"""
_UBUNTU = """\
    On Ubuntu 24.04 and later, give bubblewrap its AppArmor profile:
      sudo apt-get install --yes apparmor-profiles
      sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
      sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
_DOCKER = """\
    In Docker, start the container with:
      --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"""
_ACTIONS = """\
    In GitHub Actions, add this step first:
      - run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0"""
_ELSEWHERE = """\
    Elsewhere, allow user namespaces:
      sudo sysctl --ignore --write user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1"""


def cure_for_bwrap(*, is_installed: bool) -> str:
    """The steps for this system or, if it shows no sign of what it is, for each."""
    in_container = any(map(os.path.exists, _CONTAINER_SIGNS))
    restricted = _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1"
    if os.environ.get("GITHUB_ACTIONS") and not in_container:
        return dedent(_ACTIONS)
    steps = [] if is_installed else [_INSTALL]
    steps += [step for step, applies in ((_DOCKER, in_container), (_UBUNTU, restricted)) if applies]
    return "\n".join(map(dedent, steps or [_UBUNTU, _DOCKER, _ACTIONS, _ELSEWHERE]))
