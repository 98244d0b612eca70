"""Which agent runs a trial, and how it is set up."""

from typing import ClassVar, Literal

from msgspec import Struct

from skilllens_schema import ModelSettings, Price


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
    expose_logins: tuple[str, ...] = ()
    """The variables and home files whose credentials the product gets as they are."""

    not_in_fingerprint: ClassVar = ("expose_logins",)


class RunnerSettings(Struct, frozen=True, kw_only=True):
    """Which agent runs a trial. Credentials are never here: they stay in the environment."""

    name: str
    kind: str = ""
    """The runner that it is, if its user has given it another name."""
    model: str = ""
    base_url: str = ""
    temperature: float | None = None
    """Left out of the requests to a model that would reject it."""
    retries: int = 2
    retry_backoff_seconds: float = 1.0
    product: ProductSettings | None = None
    sandbox_readable: tuple[str, ...] = ()
    """More absolute paths that sandboxed scripts and products may read."""
    allow_hosts: tuple[str, ...] = ()
    """The servers that they may reach, beside a product's model."""
    pass_env: tuple[str, ...] = ()
    """The names of the variables that they are given."""
    passed_values: str = ""
    """A digest of their values. A credential is left out, since a new one changes no answer."""
    endpoint: str = ""
    """The server that a variable such as `OPENAI_BASE_URL` chooses, when there is no `base_url`."""
    model_settings: ModelSettings = ModelSettings()
    price: Price | None = None
    """The user's price for the model, which wins over a known one."""

    not_in_fingerprint: ClassVar = ("price", "kind")

    @property
    def own_name(self) -> str:
        """What its trials are known by, whatever a run calls it."""
        return self.kind or self.name

    @property
    def plugin(self) -> str:
        """The name of the runner plug-in. An ACP agent is named by its user, and served by `acp`."""
        return (self.product and self.product.protocol) or self.kind or self.name
