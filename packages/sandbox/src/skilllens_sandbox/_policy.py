"""What a command may see, change and use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ._network import Network


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The most specific path wins; for one and the same path, hidden beats writable beats readable."""

    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    network: bool | Network = False
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout_seconds: float = 60
    max_output_bytes: int = 1_000_000
    max_memory_bytes: int | None = None
    isolation: Literal["auto", "required", "off"] = "auto"
    """Only "off" runs a command unconfined. The other two mean the same."""

    def __post_init__(self) -> None:
        if self.isolation not in ("auto", "required", "off"):
            raise ValueError(f'isolation must be "auto", "required" or "off", not {self.isolation!r}')
        for name in ("timeout_seconds", "max_output_bytes", "max_memory_bytes"):
            if (limit := getattr(self, name)) is not None and not limit >= 0:
                raise ValueError(f"{name} must be zero or more, not {limit!r}")
        for name in ("readable", "writable", "hidden"):
            # Read letter by letter, a lone string would grant "/".
            if isinstance(getattr(self, name), str | Path):
                raise TypeError(f"{name} must be a sequence of paths, not one path")
        for name, value in self.env.items():
            if not name or "=" in name or "\0" in name + value:
                raise ValueError(
                    f"the environment variable {name!r} has an invalid name or a NUL in its value"
                )
