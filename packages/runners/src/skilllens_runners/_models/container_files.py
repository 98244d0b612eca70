"""The file tools of a model API in a container, where any path is the agent's to use."""

from dataclasses import replace

from skilllens_records import Trial
from skilllens_sandbox import Refused

from .._places.bundled import script_command
from .._places.place import Place

_MOST_LISTED = 1_000


class ContainerFiles:
    """Each method raises `Refused` with what the model should hear."""

    def __init__(self, place: Place, trial: Trial) -> None:
        self._place, self._trial, self._most_bytes = place, trial, trial.limits.max_file_bytes

    async def names(self) -> list[str]:
        found = await self._run(f"find . -xdev ! -type d | head -n {_MOST_LISTED}", ".")
        return [name.removeprefix("./") for name in found.decode(errors="replace").splitlines()]

    async def read(self, path: str) -> bytes:
        content = await self._run(f'head -c {self._most_bytes + 1} < "$0"', path)
        self._check_size(path, content)
        return content

    async def write(self, path: str, content: bytes) -> None:
        self._check_size(path, content)
        await self._run('mkdir -p -- "$(dirname -- "$0")" && cat > "$0"', path, content)

    def _check_size(self, path: str, content: bytes) -> None:
        if len(content) > self._most_bytes:
            raise Refused(f"{path!r} is over max_file_bytes ({self._most_bytes:,})")

    async def _run(self, text: str, path: str, stdin: bytes = b"") -> bytes:
        if "\0" in path:
            raise Refused(f"{path!r} is not a valid file name")
        command = script_command(self._trial, ["sh", "-c", text, path], self._place.workspace.root)
        done = await self._place.run(
            replace(command, network=False, max_output_bytes=self._most_bytes + 1), stdin
        )
        if done.exit_code or done.timed_out:
            raise Refused(
                done.stderr.decode(errors="replace").strip()[-300:] or f"{path!r} gave no answer in time"
            )
        return done.stdout
