"""What a Harbor task's `task.toml`, or the front matter of its `task.md`, says."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from .foreign import TOP, ForeignReader

_Positive = Annotated[float, Meta(gt=0, le=1e9)]
_Variables = dict[
    Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")], Annotated[str, Meta(pattern=r"^[^\x00]*\Z")]
]
_SIZE = r"(?i)^(\d{1,9}(?:\.\d+)?) ?([GM])i?B?$"


class _Role(Struct, frozen=True):
    timeout_sec: _Positive | None = None
    env: _Variables = {}
    environment_mode: str = ""


class _Machine(Struct, frozen=True):
    docker_image: str = ""
    build_timeout_sec: _Positive = 600.0
    cpus: _Positive | None = None
    memory_mb: _Positive | None = None
    memory: Annotated[str, Meta(pattern=_SIZE)] | None = None
    workdir: str = ""
    env: _Variables = {}
    allow_internet: bool = True
    network_mode: str = "public"
    gpus: int = 0
    mcp_servers: list[Any] = []
    healthcheck: Any = None

    @property
    def megabytes(self) -> int | None:
        if size := re.match(_SIZE, self.memory or ""):
            return round(float(size[1]) * (1024 if size[2] in "Gg" else 1))
        return round(self.memory_mb) if self.memory_mb else None


class Step(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"^\w[^/\x00]*\Z")]
    min_reward: float | dict[str, float] = 0.0
    agent: _Role = _Role()
    verifier: _Role = _Role()

    @property
    def least_reward(self) -> float:
        return self.min_reward.get("reward", 0) if isinstance(self.min_reward, dict) else self.min_reward


class Task(Struct, frozen=True):
    agent: _Role = _Role()
    verifier: _Role = _Role()
    solution: _Role = _Role()
    environment: _Machine = _Machine()
    steps: list[Step] = []
    multi_step_reward_strategy: Literal["mean", "final"] = "mean"

    @property
    def unserved(self) -> list[str]:
        """What it asks for that we do not give."""
        machine, verifiers = self.environment, (self.verifier, *(step.verifier for step in self.steps))
        bars = (step.min_reward for step in self.steps)
        asked = {
            "a `network_mode` with its own list of hosts": machine.network_mode
            not in ("public", "no-network"),
            "`gpus`": machine.gpus,
            "`mcp_servers`": machine.mcp_servers,
            "a `healthcheck`": machine.healthcheck,
            "a separate verifier": any(each.environment_mode == "separate" for each in verifiers),
            "a variable of the host in `[environment] env`": any(
                "${" in each for each in machine.env.values()
            ),
            "a `min_reward` by name": any(isinstance(bar, dict) and bar.keys() - {"reward"} for bar in bars),
        }
        return [what for what, is_asked in asked.items() if is_asked]


def read_settings(reader: ForeignReader, text: str, *, is_toml: bool) -> Task:
    """If they cannot be read, the case cannot run."""
    try:
        decode = msgspec.toml.decode if is_toml else msgspec.yaml.decode
        return msgspec.convert(decode(text) or {}, Task, strict=False)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        reader.unusable(
            TOP, "bad-value", f"the task's settings cannot be read: {' '.join(str(error).split())}"
        )
        return Task()
