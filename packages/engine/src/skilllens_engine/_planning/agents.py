"""From a config to the settings of each runner and of the judge."""

from collections.abc import Collection

from msgspec.structs import replace

from skilllens_records import ProductSettings, RunnerSettings
from skilllens_runners import Capabilities, find_runner
from skilllens_runners._internal import rejects_temperature, suffers_when_cold
from skilllens_schema import Config, ModelSettings, RunnerConfig, UserError


def capabilities_of(config: Config, name: str) -> Capabilities:
    """Raises `UserError` if no runner has that name."""
    table = config.runners.get(name)
    return find_runner((table and table.protocol) or name).capabilities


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
    table = config.runners.get(name)
    return (table and table.timeout_seconds) or config.timeout_seconds


def agent_settings(config: Config, name: str) -> RunnerSettings:
    """The settings of one runner. It gets only those that it reads."""
    settings = RunnerSettings(name=name, sandbox_readable=config.sandbox_readable)
    capabilities = capabilities_of(config, name)
    if capabilities.is_product or config.allow_scripts:
        settings = replace(settings, allow_hosts=config.allow_hosts, pass_env=config.pass_env)
    if capabilities.is_product:
        table = config.runners.get(name, RunnerConfig())
        settings = replace(settings, model=table.model, product=_product_settings(config, table))
    else:
        settings = replace(
            settings, retries=config.retries, retry_backoff_seconds=config.retry_backoff_seconds
        )
        if capabilities.reads_model:
            settings = replace(
                settings,
                model=config.model,
                base_url=config.base_url,
                temperature=_temperature(config),
                model_settings=config.model_settings,
            )
    endpoint = find_runner(settings.plugin).endpoint(settings)
    return replace(settings, endpoint=endpoint, price=config.prices.get(settings.model))


def _temperature(config: Config) -> float | None:
    if config.temperature is None:
        return None if suffers_when_cold(config.model) else 0.0
    return None if config.temperature == "unset" else config.temperature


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
    provider = (config.judge_model or config.model).partition(":")[0]
    url = (
        (judge.base_url if judge else config.base_url) if config.user_model.startswith(f"{provider}:") else ""
    )
    other = replace(
        config, judge_model=config.user_model, judge_base_url=url, judge_model_settings=ModelSettings()
    )
    return judge_settings(other if judge else replace(other, judge="pydantic-ai"))


def model_for_products(config: Config, model: str) -> Config:
    """`config` with `model` given to each product that it runs, or to the model APIs if it runs none."""
    products = [name for name in config.runner_names if capabilities_of(config, name).is_product]
    if takes_none := [
        name for name in products if name == "cli" and not config.runners.get(name, RunnerConfig()).protocol
    ]:
        raise UserError(f"runner {takes_none[0]!r} takes no --model; put it in `args`")
    tables = {name: replace(config.runners.get(name, RunnerConfig()), model=model) for name in products}
    return replace(config, runners=config.runners | tables) if products else replace(config, model=model)


def refuse_unread_flags(config: Config, flagged: Collection[str]) -> None:
    """A flag that nothing reads would let the user believe that another model was measured."""
    judge_reads = capabilities_of(config, config.judge).reads_model
    if "judge_model" in flagged and not judge_reads:
        raise UserError(f"--judge-model is not read by the judge {config.judge!r}; add --judge pydantic-ai")
    agent_reads = any(capabilities_of(config, name).reads_model for name in config.runner_names)
    if agent_reads or (judge_reads and not config.judge_model):
        return
    for key in ("model", "base_url"):
        if key in flagged:
            raise UserError(
                f"--{key.replace('_', '-')} is read by nothing in this run (runner: "
                f"{', '.join(config.runner_names)}; judge: {config.judge}); "
                "add --runner pydantic-ai, or drop the flag"
            )
