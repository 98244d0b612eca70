"""Which files of this machine a skill's own files may name. They may be a stranger's, and what they name goes to a model."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_TEST_DATA = ("evals", "eval", "fixtures")
_CREDENTIALS = re.compile(
    r"\.env(\.(?!example$|sample$|template$).*)?|\.(envrc|npmrc|netrc|pypirc|git-credentials|ssh|aws|gnupg|kube|docker)"
    r"|\.?secrets|\.?(credentials|secrets?|auth)\.(json|ya?ml|toml)|settings\.local\.json|id_(rsa|dsa|ecdsa|ed25519)"
    r"|.*\.(pem|key|p12|pfx|ppk|tfstate|tfvars)",
    re.IGNORECASE,
)


class Reach(NamedTuple):
    """All its paths are real."""

    root: Path
    own: tuple[Path, ...]
    """The folders that are kept for test data. The rest of `root` may be the user's."""

    def objection(self, real: Path) -> str:
        """Why the file or folder at this real path may not be read; empty if it may."""
        if not real.is_relative_to(self.root):
            return f"lies outside {self.root}"
        if any(map(real.is_relative_to, self.own)):
            return ""
        names = real.relative_to(self.root).parts
        if real.is_relative_to(self.root / ".git") or any(map(_CREDENTIALS.fullmatch, names)):
            return "may hold a credential, and lies outside the skill's evals folder; keep a copy there"
        return ""


def reach_from(folder: Path) -> Reach:
    """Anywhere in the folder's repository or, without one, two levels up. Never the home folder."""
    here = Path(os.path.realpath(folder))
    nearby = [each for each in (here, *here.parents) if each != each.parent and each != Path.home()] or [here]
    root = next((each for each in nearby if os.path.exists(each / ".git")), nearby[:3][-1])
    within = (each for each in nearby if each.is_relative_to(root))
    skill = next((each for each in within if os.path.exists(each / "SKILL.md")), here)
    return Reach(root, (skill,) if skill.name in _TEST_DATA else tuple(skill / name for name in _TEST_DATA))


def only(folder: Path) -> Reach:
    """Nothing outside the folder."""
    real = Path(os.path.realpath(folder))
    return Reach(real, (real,))
