"""One agent, for the commands that ask it for a draft or a reply."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from msgspec.structs import replace

from skilllens_authoring import Drafter, DraftFailed
from skilllens_records import Question, Usage
from skilllens_schema import Config, Skill, UserError, find_skills, load_config

from ._exit import Failed
from ._flags import (
    ALIASES,
    AllowHosts,
    BaseUrl,
    ConfigFile,
    ExposeLogins,
    Model,
    ProductSandbox,
    Runner,
    Timeout,
    Trust,
)
from ._terminal import tell


@Parameter(name="*")
@dataclass(kw_only=True)
class AgentFlags:
    runner: Annotated[Runner, Parameter(alias="--agent")] = None
    """The agent. Default: the configured one, else claude-code."""
    model: Model = None
    """Its model."""
    base_url: BaseUrl = None
    timeout: Timeout = None
    """Seconds that one answer may take. Default: 600."""
    product_sandbox: ProductSandbox = None
    allow_hosts: AllowHosts = None
    expose_logins: ExposeLogins = None
    trust: Trust = None
    config: ConfigFile = None

    def given(self) -> dict[str, Any]:
        runner = self.runner and ALIASES.get(self.runner, self.runner)
        keys = {
            "default_runner": runner,
            "base_url": self.base_url,
            "timeout_seconds": self.timeout,
            "product_sandbox": self.product_sandbox,
            "allow_hosts": self.allow_hosts,
            "expose_logins": self.expose_logins,
        }
        return {key: value for key, value in keys.items() if value is not None}

    def load(self) -> Config:
        from skilllens_engine._internal import model_for_products, refuse_unread_flags

        from ._trust import with_trust

        config = load_config(self.config, self.given(), defaults=Config(default_runner="claude-code"))
        config = with_trust(config, self.trust)
        # No judge is asked, so only the agent could read a flag.
        refuse_unread_flags(replace(config, judge="fake"), self.given())
        if self.model is None:
            return config
        if not self.model.strip():
            raise UserError("--model must not be blank")
        return model_for_products(config, self.model)


class _Model:
    def __init__(self, config: Config, what_is_sent: str) -> None:
        self.name = self._runner = config.runner_names[0]
        self.paid: list[Usage] = []
        self._config, self._what_is_sent = config, what_is_sent

    def ask(self, instructions: str, prompt: str, schema: dict[str, Any]) -> str:
        import trio

        from skilllens_engine._internal import ask

        if not self.paid:
            tell(f"Sending {self._what_is_sent} to {self._runner}.")
        question = Question(instructions=instructions, prompt=prompt, response_schema=schema)
        answer = trio.run(ask, self._config, question, self.paid)
        self.paid.append(answer.usage)
        if answer.fault:
            raise DraftFailed(f"{self._runner} failed: {answer.fault.message}")
        self.name = f"{answer.model} through {self._runner}" if answer.model else self._runner
        return answer.output


@contextmanager
def drafting(config: Config, what_is_sent: str) -> Iterator[Drafter]:
    """Says what leaves the machine, and what it cost."""
    model = _Model(config, what_is_sent)
    try:
        yield model
    except DraftFailed as error:
        raise Failed(f"{error}; nothing was written") from error
    finally:
        if model.paid:
            tell(f"Asked the model {len(model.paid)} time(s): {_total_cost(model.paid)}")


def _total_cost(paid: list[Usage]) -> str:
    if any(usage.cost_usd is None for usage in paid):
        return "cost unknown"
    return f"${sum((usage.cost_usd or 0) + usage.retry_cost_usd for usage in paid):.4f}"


def named_skill(name: str | None, path: Path | None) -> tuple[str, Skill | None]:
    """What `--skill` and `--skill-path` say. The name is the one that logs know."""
    if path is None:
        if not name or not name.strip() or not name.isprintable():
            raise UserError("name the skill with --skill or --skill-path")
        return name, None
    if not path.exists():
        raise UserError(f"--skill-path {path} does not exist")
    skills = find_skills([path])
    if len(skills) != 1:
        raise UserError(
            f"--skill-path takes one skill; found: {', '.join(each.name for each in skills) or 'none'}"
        )
    if name and name != skills[0].name:
        tell(f"warning: {path} holds the skill {skills[0].name!r}, and not {name!r}")
    return name or skills[0].name, skills[0]
