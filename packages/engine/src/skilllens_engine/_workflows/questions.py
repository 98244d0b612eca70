"""A run that has no cases, and only asks an agent, as for a draft."""

from skilllens_records import RunFacts
from skilllens_schema import Config, UserError

from .._execution.spend import refuse_unpriced
from .._planning.agents import agent_settings, capabilities_of
from .._planning.plan import Plan, new_run_id
from .._planning.trust import Trust, trusted


def plan_questions(config: Config, *, trust: Trust = None) -> Plan:
    """The config's runner answers them, with no skill and no tools. Raises `UserError`."""
    config = trusted(config, trust)
    name, *others = config.runner_names
    if others:
        raise UserError(f"choose one of {', '.join(config.runner_names)} with --runner")
    if not capabilities_of(config, name).judges:
        raise UserError(f"runner {name!r} has no model to ask; choose another with --runner")
    agent = agent_settings(config, name)
    if config.max_spend_usd is not None:
        refuse_unpriced("runner", [agent])
    facts = RunFacts(run_id=new_run_id(), only_measures=True)
    return Plan(
        config=config.without_baseline(), subjects=(), runners=(), judge=agent, facts=facts, warnings=()
    )
