"""Which agent runs a trial, and how it is set up."""

from typing import Literal

from msgspec import Struct


class ProductSettings(Struct, frozen=True, kw_only=True):
    """How an installed agent is started. Empty fields leave the product's preset in force."""

    protocol: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    max_output_bytes: int = 8_000_000
    pass_env: tuple[str, ...] | None = None
    home_files: dict[str, str] = {}
    """Files to copy into the fresh home: their paths there, and on this machine."""
    skills_dir: str = ""
    invoke: str = ""
    sandbox: Literal["auto", "required", "off"] = "auto"
    permissive: bool = False


class RunnerSettings(Struct, frozen=True, kw_only=True):
    """Which agent runs a trial. Credentials are never here: they stay in the environment."""

    name: str
    model: str = ""
    base_url: str = ""
    temperature: float | None = None
    retries: int = 2
    retry_backoff_seconds: float = 1.0
    product: ProductSettings | None = None
    sandbox_readable: tuple[str, ...] = ()
    """More absolute paths that sandboxed scripts and products may read."""

    @property
    def plugin(self) -> str:
        """The name of the runner plug-in. An ACP agent is named by its user, and served by `acp`."""
        return (self.product and self.product.protocol) or self.name
