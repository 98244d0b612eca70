"""Podman or Docker, and its images."""

import json
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .._policy import Policy
from .._run import Completed, run

_ENGINES = ("podman", "docker")
_QUOTED_CHARS = 1_500
_LOG_BYTES = 50_000_000
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# The engine carries these out itself, whatever network the build's steps have.
_FETCHES = re.compile(
    r"^\s*(ADD\s.*(://|git@|\$)|RUN\s+(--\S+\s+)*--network=host)", re.IGNORECASE | re.MULTILINE
)


class ContainerFailed(Exception):
    """The engine, the image or the container broke. The message quotes its log."""


@dataclass(frozen=True)
class Image:
    """An image that the engine has."""

    id: str
    folder: str
    """Where its commands start."""
    path: str
    """Its `PATH`."""


class Engine:
    """The program `podman` or `docker`; by default the first that is installed. Raises `ContainerFailed`."""

    def __init__(self, name: str = "") -> None:
        names = (name,) if name else _ENGINES
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            raise ContainerFailed(f"a container needs {' or '.join(names)}, which is not on PATH; install it")
        self.program, self.name = os.path.abspath(program), Path(program).name
        # Podman would hand the user's proxy, with its password, to the container.
        self.without_proxy = ("--http-proxy=false",) if self.name == "podman" else ()

    def policy(self, timeout_seconds: float = 60, max_output_bytes: int = _LOG_BYTES) -> Policy:
        """For the engine's own program, which needs the user's settings and passes none of them on."""
        return Policy(
            isolation="off",
            network=True,
            env=dict(os.environ),
            timeout_seconds=timeout_seconds,
            max_output_bytes=max_output_bytes,
        )

    async def call(self, *words: str, timeout_seconds: float = 60) -> Completed:
        return await run([self.program, *words], self.policy(timeout_seconds), cwd=Path("/"))

    async def must(self, failure: str, *words: str, timeout_seconds: float = 60) -> str:
        """Its output. Raises `ContainerFailed`, with `failure` and the end of its log."""
        done = await self.call(*words, timeout_seconds=timeout_seconds)
        if done.timed_out or done.exit_code:
            late = f" within {timeout_seconds:g} s" * done.timed_out
            raise ContainerFailed(f"{failure}{late}: {end_of(done.stdout + done.stderr)}")
        return done.stdout.decode(errors="replace")

    async def image(self, name: str, *, timeout_seconds: float = 600) -> Image:
        """It is pulled if the engine lacks it."""
        if (await self.call("image", "inspect", "--", name)).exit_code:
            await self.must(
                f"the image {name} cannot be had", "pull", "--", name, timeout_seconds=timeout_seconds
            )
        return await self._inspect(name)

    async def build(self, folder: Path, *, network: bool, timeout_seconds: float = 600) -> Image:
        """From the `Dockerfile` in `folder`. A base image is pulled even without `network`."""
        text = re.sub(r"[\\`][ \t]*\r?\n", "", (folder / "Dockerfile").read_text(errors="replace"))
        if not network and (found := _FETCHES.search(text)):
            raise ContainerFailed(f"the image was not built: this may reach the network: {found[0].strip()}")
        closed = () if network else ("--network=none", *self.without_proxy)
        with tempfile.TemporaryDirectory() as scratch:
            id_file = Path(scratch, "id")
            words = (
                "build",
                "--force-rm",
                *closed,
                f"--iidfile={id_file}",
                f"--file={folder}/Dockerfile",
                str(folder),
            )
            await self.must("the image was not built", *words, timeout_seconds=timeout_seconds)
            return await self._inspect(id_file.read_text().strip())

    async def _inspect(self, name: str) -> Image:
        found = json.loads(
            await self.must(f"the image {name} cannot be read", "image", "inspect", "--", name)
        )[0]
        config = found.get("Config") or {}
        variables = dict(each.partition("=")[::2] for each in config.get("Env") or ())
        return Image(found["Id"], config.get("WorkingDir") or "/", variables.get("PATH", _USUAL_PATH))


def end_of(log: bytes) -> str:
    return log.decode(errors="replace").strip()[-_QUOTED_CHARS:]
