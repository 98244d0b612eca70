"""Podman with a store of its own, an image made from this machine's programs, and a Harbor task."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .needs import require_podman

IMAGE = "localhost/base:1"
_HOME = Path(f"/tmp/skill-lens-podman-{os.getuid()}")
# Under hybrid cgroups crun fails, and without CAP_SYS_RESOURCE so do Podman's default limits.
_SETTINGS = (
    '[engine]\nruntime = "runc"\n[containers]\ndefault_ulimits = ["nofile=4096:4096", "nproc=1024:1024"]\n'
)
_STORAGE = f'[storage]\ndriver = "overlay"\ngraphroot = "{_HOME}/graph"\nrunroot = "{_HOME}/run"\n'
ENV = {
    "CONTAINERS_CONF": str(_HOME / "containers.conf"),
    "CONTAINERS_STORAGE_CONF": str(_HOME / "storage.conf"),
}
_FOR_PRODUCTS = (
    "librt.so.1",
    "libpthread.so.0",
    "libdl.so.2",
    "libm.so.6",
    "libstdc++.so.6",
    "libgcc_s.so.1",
)

TASK = {
    "task.toml": """
        [agent]
        timeout_sec = 120
        [environment]
        memory = "1G"
        [[steps]]
        name = "total"
        min_reward = 1
        [[steps]]
        name = "report"
    """,
    "environment/Dockerfile": f"FROM {IMAGE}\nWORKDIR /app\nCOPY data data\nCOPY skills /skills\n",
    "environment/data/invoices.txt": "3\n4\n",
    "environment/skills/summer/SKILL.md": "---\nname: summer\ndescription: Totals invoices.\n---\nAdd up with awk.\n",
    "steps/total/instruction.md": "# a canary line\nStep-one: total the invoices into /app/total.txt.",
    "steps/total/tests/test.sh": "grep -qx 7 /app/total.txt; echo $((! $?)) > /logs/verifier/reward.txt\n",
    "steps/total/solution/solve.sh": "echo 7 > total.txt\n",
    "steps/report/instruction.md": "Step-two: copy the total to /srv/report.txt.",
    "steps/report/tests/test.sh": 'grep -qx 7 /srv/report.txt; echo "{\\"reward\\": $((! $?))}" > /logs/verifier/reward.json\n',
    "steps/report/solution/solve.sh": "mkdir /srv && cp total.txt /srv/report.txt\n",
}
GOOD_STEPS = {
    "Step-one": "awk '{sum += $1} END {print sum}' data/invoices.txt > total.txt",
    "Step-two": "mkdir /srv && cp total.txt /srv/report.txt",
}


def write_task(project, changes=None):
    for name, text in (TASK | (changes or {})).items():
        project.write(f"tasks/march/{name}", text)


def podman(*words, check=True):
    return subprocess.run(
        ["podman", *words], env=os.environ | ENV, capture_output=True, text=True, check=check
    )


def containers_of(project):
    """Those that mount something of the project's temporary folder."""
    ids = podman("ps", "--all", "--quiet").stdout.split()
    return [each for each in ids if str(project.tmp) in podman("inspect", each, check=False).stdout]


@functools.cache
def with_image():
    """The variables under which Podman has `IMAGE`: BusyBox, bash and the C library, and no Python."""
    require_podman()
    _HOME.mkdir(exist_ok=True)
    with (_HOME / "containers.conf").open("a") as settings:
        fcntl.flock(settings, fcntl.LOCK_EX)
        if not os.fstat(settings.fileno()).st_size:
            print(_SETTINGS, file=settings, flush=True)
            (_HOME / "storage.conf").write_text(_STORAGE)
        if podman("image", "exists", IMAGE, check=False).returncode:
            with tempfile.TemporaryDirectory() as folder:
                _furnish(Path(folder, "root"))
                podman("import", shutil.make_archive(f"{folder}/image", "tar", f"{folder}/root"), IMAGE)
    return ENV


def _furnish(root):
    def output(*argv):
        return subprocess.run(argv, capture_output=True, text=True, check=True).stdout

    bash, busybox = shutil.which("bash"), shutil.which("busybox")
    libraries = [Path(each) for each in re.findall(r"(/\S+) \(0x", output("ldd", bash))]
    beside = [path for name in _FOR_PRODUCTS if (path := libraries[0].with_name(name)).exists()]
    copies = {"bin/bash": bash, "bin/busybox": busybox} | {str(each)[1:]: each for each in libraries + beside}
    for name, source in copies.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / name)
    for name in set(output(busybox, "--list").split()) - {"busybox", "bash"}:
        (root / "bin" / name).symlink_to("busybox")
    for name in ("tmp", "usr", "root", "etc"):
        (root / name).mkdir(exist_ok=True)
    (root / "usr/bin").symlink_to("../bin")
    (root / "etc/passwd").write_text("root:x:0:0:root:/root:/bin/bash\n")
