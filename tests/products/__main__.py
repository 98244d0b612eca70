"""Install the pinned products, and run their tests where only loopback exists.

usage: just test-products [NAME...] [PYTEST OPTION...]
"""

import json
import os
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from support.atif import install_harbor

from .profile import PROFILES, load_profile

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("SKILL_LENS_PRODUCTS") or HERE.parents[1] / ".cache" / "products")


def install(packages, path):
    if not all((CACHE / "node/bin" / name).exists() for name in ("npm", "rg")):
        fetch = ["uv", "run", "--quiet", "--script", HERE / "conda_forge.py"]
        subprocess.run([*fetch, CACHE / "node", "nodejs>=22.19", "ripgrep"], check=True)
    pinned, manifest = json.loads((HERE / "package.json").read_text()), CACHE / "npm" / "package.json"
    stamp = manifest.with_name("installed.json")
    present = json.loads(stamp.read_text()) if stamp.exists() else {}
    wanted = present | {name: pinned["dependencies"][name] for name in packages}
    if wanted != present:
        manifest.parent.mkdir(parents=True, exist_ok=True)
        manifest.write_text(json.dumps(pinned | {"dependencies": wanted}))
        env = os.environ | {"PATH": f"{path}:{os.environ['PATH']}"}
        subprocess.run(
            ["npm", "install", "--no-audit", "--no-fund"], cwd=manifest.parent, env=env, check=True
        )
        stamp.write_text(json.dumps(wanted))


def main():
    names = list(takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
    options, names = sys.argv[1 + len(names) :], names or list(PROFILES)
    path = f"{CACHE}/npm/node_modules/.bin:{CACHE}/node/bin"
    install({load_profile(name).package for name in names}, path)
    install_harbor()
    tools = {str(Path(found).parent) for found in map(shutil.which, ("node", "rg", "ip")) if found}
    env = {
        "PATH": ":".join([path, "/usr/bin", "/bin", "/usr/sbin", *sorted(tools)]),
        "LANG": "C.UTF-8",
        "HOME": "/nonexistent",
        "SKILL_LENS_TESTED": " ".join(names),
    }
    jail = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid():
        jail.append("--map-root-user")
    pytest = [sys.executable, "-m", "pytest", HERE, *options]
    return subprocess.run(
        [*jail, "sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh", *pytest], env=env
    ).returncode


sys.exit(main())
