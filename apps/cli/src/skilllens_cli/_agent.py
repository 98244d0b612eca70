"""One agent, for the commands that ask it for a draft or a reply."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter
from msgspec.structs import replace

from skilllens._internal import RunDrafter
from skilllens_authoring import Drafter, DraftFailed
from skilllens_engine import plan_questions
from skilllens_engine._internal import model_for_products, refuse_unread_flags
from skilllens_schema import Config, Skill, UserError, find_skills, load_config
from skilllens_schema._internal import counted, one_skill

from ._exit import Failed
from ._flags import ALIASES, FOR_ANY_AGENT, Model, Runner, SettingFlags, with_settings
from ._running import execute
from ._stores import StoreFlags, origin_of
from ._terminal import tell
from ._trust import with_trust

T = TypeVar("T")


@with_settings(*FOR_ANY_AGENT)
class AgentFlags(SettingFlags):
    runner: Annotated[Runner, Parameter(alias="--agent")] = None
    """The agent. Default: the configured one, else claude-code."""
    model: Model = None
    """Its model."""

    def given(self) -> dict[str, Any]:
        """Without the model, which a product takes in its own table."""
        given = {key: value for key, value in super().given().items() if key != "model"}
        return (
            given
            if self.runner is None
            else given | {"default_runner": ALIASES.get(self.runner, self.runner)}
        )

    def read(self, **defaults: Any) -> Config:
        """The settings of the file and the flags, without the model."""
        config = load_config(
            self.config, self.given(), defaults=Config(default_runner="claude-code", **defaults)
        )
        return with_trust(config, self.trust)

    def with_model(self, config: Config) -> Config:
        if self.model is not None and not self.model.strip():
            raise UserError("--model must not be blank")
        return config if self.model is None else model_for_products(config, self.model)

    def load(self) -> Config:
        """For a command that has no judge, so that only the agent could read a flag."""
        config = self.read()
        refuse_unread_flags(replace(config, judge="fake"), self.given())
        return self.with_model(config)


def draft(
    agent: AgentFlags, storing: StoreFlags, skill: Skill, what_is_sent: str, work: Callable[[Drafter], T]
) -> T:
    """What `work` makes of the agent's drafts, in a run of its own. Says what leaves the machine, and what it cost."""
    plan = plan_questions(agent.load())
    (runner,) = plan.config.runner_names
    model = RunDrafter(skill.name, runner, announce=partial(tell, f"Sending {what_is_sent} to {runner}."))
    try:
        with storing.opened(origin_of("draft", flags=agent.given()), agent.config) as keeping:
            return execute(plan, keeping, partial(model.draft, work=work), signals=(), quiet=True)[0]
    except DraftFailed as error:
        raise Failed(f"{error}; nothing was written") from error
    finally:
        if model.paid:
            tell(f"Asked the model {counted(len(model.paid), 'time')}: {model.cost}")


def named_skill(name: str | None, path: Path | None) -> tuple[str, Skill | None]:
    """What `--skill` and `--skill-path` say. The name is the one that logs know."""
    if path is None:
        if not name or not name.strip() or not name.isprintable():
            raise UserError("name the skill with --skill or --skill-path")
        return name, None
    if not path.exists():
        raise UserError(f"--skill-path {path} does not exist")
    skills = find_skills([one_skill(path)])
    if len(skills) != 1:
        raise UserError(
            f"--skill-path takes one skill; found: {', '.join(each.name for each in skills) or 'none'}"
        )
    if name and name != skills[0].name:
        tell(f"warning: {path} holds the skill {skills[0].name!r}, and not {name!r}")
    return name or skills[0].name, skills[0]
