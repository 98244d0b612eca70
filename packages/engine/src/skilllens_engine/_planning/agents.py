"""From a config to the settings of each runner and of the judge."""

import hashlib
import os
import re
from collections.abc import Collection
from typing import Literal

from msgspec.structs import asdict, replace

from skilllens_records import ProductSettings, RunnerSettings
from skilllens_runners import Capabilities, find_runner
from skilllens_runners._internal import is_named_like_a_secret, rejects_temperature, suffers_when_cold
from skilllens_schema import Config, ModelSettings, RunnerConfig, UserError

_NO_TABLE = RunnerConfig()
_OF_MODEL_APIS = {"base_url", "temperature", "model_settings"}
# A product knows a model without its provider, so that one name can serve both kinds of runner.
_PROVIDER = re.compile(r"^(anthropic|openai|google[\w-]*):")


def capabilities_of(config: Config, name: str) -> Capabilities:
    """Raises `UserError` if no runner has that name."""
    table = config.table_of(name)
    return find_runner(table.protocol or table.plugin or name).capabilities


def refuse_unread_tables(config: Config) -> None:
    """A setting that nothing reads would let the user believe that another agent was measured."""
    for name in (*config.runners, *config.runner_names):
        can, table = capabilities_of(config, name), config.table_of(name)
        given = {key for key, value in asdict(table).items() if value != getattr(_NO_TABLE, key)}
        if can.is_product:
            unread = given & _OF_MODEL_APIS | ({"model"} if "@" in name and table.plugin == "cli" else set())
        else:
            unread = given - {
                "plugin",
                "timeout_seconds",
                *(("model", *_OF_MODEL_APIS) if can.reads_model else ()),
            }
        if name in config.runners and not (can.is_product or table.plugin):
            raise UserError(
                f"[runners.{name}] is not read: {name} is not an agent product, and the table has no `plugin`"
            )
        if "@" in name and "model" in unread:
            raise UserError(
                f"runner {table.plugin!r} takes no --model; add --runner pydantic-ai or another agent"
            )
        if unread and name in config.runners:
            kind = "a model API" if can.is_product else "an agent product"
            raise UserError(f"`{min(unread)}` of [runners.{name}] is not read: {name} is not {kind}")


def _product_settings(config: Config, table: RunnerConfig) -> ProductSettings:
    return ProductSettings(
        protocol=table.protocol or "",
        command=table.command or (),
        args=table.args,
        max_output_bytes=table.max_output_bytes,
        pass_env=table.pass_env,
        home_files=table.home_files,
        skills_dir=table.skills_dir or "",
        invoke=table.invoke or "",
        sandbox=config.product_sandbox,
        permissive=config.permissive,
        expose_logins=config.expose_logins,
    )


def timeout_of(config: Config, name: str) -> float:
    return config.table_of(name).timeout_seconds or config.timeout_seconds


def _values_of(variables: tuple[str, ...]) -> str:
    plain = [(name, os.environ.get(name)) for name in variables if not is_named_like_a_secret(name)]
    return hashlib.sha256(repr(plain).encode()).hexdigest()[:16] if plain else ""


def agent_settings(config: Config, name: str) -> RunnerSettings:
    """The settings of one runner. It gets only those that it reads."""
    table = config.table_of(name)
    settings = RunnerSettings(name=name, kind=table.plugin, sandbox_readable=config.sandbox_readable)
    capabilities = capabilities_of(config, name)
    if capabilities.is_product or config.allow_scripts:
        settings = replace(
            settings,
            allow_hosts=config.allow_hosts,
            pass_env=config.pass_env,
            passed_values=_values_of(config.pass_env),
        )
    if capabilities.is_product:
        model = _PROVIDER.sub("", table.model) if "@" in name else table.model
        settings = replace(settings, model=model, product=_product_settings(config, table))
    else:
        settings = replace(
            settings, retries=config.retries, retry_backoff_seconds=config.retry_backoff_seconds
        )
        if capabilities.reads_model:
            model = table.model or config.models[0]
            settings = replace(
                settings,
                model=model,
                base_url=table.base_url or config.base_url,
                temperature=_temperature(
                    config.temperature if table.temperature is None else table.temperature, model
                ),
                model_settings=table.model_settings or config.model_settings,
            )
    endpoint = find_runner(settings.plugin).endpoint(settings)
    return replace(settings, endpoint=endpoint, price=config.prices.get(settings.model))


def _temperature(given: float | Literal["unset"] | None, model: str) -> float | None:
    if given is None:
        return None if suffers_when_cold(model) else 0.0
    return None if given == "unset" else given


def temperature_warnings(config: Config, *, judged: bool) -> list[str]:
    """A warning for each temperature that the user set, and that its model rejects or does badly with."""
    agents = [agent_settings(config, name) for name in config.runner_names]
    chosen = [("temperature", agent) for agent in agents]
    if judged and (judge := judge_settings(config)):
        chosen.append(("judge_temperature", judge))
    warnings = []
    for key, settings in chosen:
        if getattr(config, key) is None or settings.temperature is None:
            continue
        if rejects_temperature(settings):
            warnings.append(f"warning: {key} is not sent, since {settings.model} would reject it")
        elif suffers_when_cold(settings.model) and settings.temperature < 1:
            warnings.append(
                f"warning: {settings.model} may loop and reason worse with {key} below 1; remove it"
            )
    return list(dict.fromkeys(warnings))


def judge_settings(config: Config) -> RunnerSettings | None:
    """The settings of the judge, or `None` if the one named grades nothing."""
    if not capabilities_of(config, config.judge).judges:
        return None
    # Another model may live at another provider, which must not inherit the agent's endpoint.
    inherited_url = "" if config.judge_model else config.base_url
    as_agent = replace(
        config,
        model=config.judge_model or config.model,
        base_url=config.judge_base_url or inherited_url,
        temperature=config.judge_temperature,
        model_settings=config.judge_model_settings,
        allow_hosts=(),
        pass_env=(),
    )
    return agent_settings(as_agent, config.judge)


def user_settings(config: Config) -> RunnerSettings | None:
    """The agent that plays users: the judge or, with `user_model`, that model on the judge's runner."""
    judge = judge_settings(config)
    if not config.user_model or (judge and judge.model == config.user_model):
        return judge
    if judge and judge.product:
        return replace(judge, model=config.user_model, price=config.prices.get(config.user_model))
    # The judge's server is kept only for a model of the same provider.
    provider = (judge.model if judge else config.models[0]).partition(":")[0]
    url = (
        (judge.base_url if judge else config.base_url) if config.user_model.startswith(f"{provider}:") else ""
    )
    other = replace(
        config, judge_model=config.user_model, judge_base_url=url, judge_model_settings=ModelSettings()
    )
    return judge_settings(replace(other, judge=judge.plugin if judge else "pydantic-ai"))


def model_for_products(config: Config, model: str) -> Config:
    """`config` with `model` given to each product that it runs, or to the model APIs if it runs none."""
    products = [name for name in config.runner_names if capabilities_of(config, name).is_product]
    if takes_none := [name for name in products if agent_settings(config, name).plugin == "cli"]:
        raise UserError(f"runner {takes_none[0]!r} takes no --model; put it in `args`")
    named = [name for name in config.runner_names if name in products or config.table_of(name).plugin]
    tables = {name: replace(config.table_of(name), model=model) for name in named}
    return replace(config, runners=config.runners | tables, model=config.model if products else model)


def refuse_unread_flags(config: Config, flagged: Collection[str]) -> None:
    """A flag that nothing reads would let the user believe that another model was measured."""
    judge_reads = capabilities_of(config, config.judge).reads_model
    if "judge_model" in flagged and not judge_reads:
        raise UserError(f"--judge-model is not read by the judge {config.judge!r}; add --judge pydantic-ai")
    if judge_reads and not config.judge_model:
        return
    apis = [
        config.table_of(name) for name in config.runner_names if capabilities_of(config, name).reads_model
    ]
    is_read = {
        "model": any(not table.model for table in apis) or any("@" in name for name in config.runner_names),
        "base_url": any(not table.base_url for table in apis),
    }
    for key in ("model", "base_url"):
        if key in flagged and not is_read[key]:
            raise UserError(
                f"--{key.replace('_', '-')} is read by nothing in this run (runner: "
                f"{', '.join(config.runner_names)}; judge: {config.judge}); "
                "add --runner pydantic-ai, give a product its model as --runner NAME@MODEL, or drop the flag"
            )
