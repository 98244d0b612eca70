"""One question to an agent, outside any run."""

from collections.abc import Sequence

from skilllens_records import Fault, Limits, Question, Recording, RunnerSettings, Trial, TrialId, Usage
from skilllens_schema import Config, UserError

from ._local import open_local
from ._settings import agent_settings, capabilities_of, timeout_of
from ._spend import Ceiling
from ._trust import trusted


async def ask(config: Config, question: Question, paid: Sequence[Usage] = ()) -> Recording:
    """Put `question` to the config's runner, which gets no skill and no tools. Raises `UserError`.

    What the command has `paid` for earlier questions counts against the config's spend ceiling.
    """
    config = trusted(config)
    name, *others = config.runner_names
    if others:
        raise UserError(f"choose one of {', '.join(config.runner_names)} with --runner")
    if not capabilities_of(config, name).judges:
        raise UserError(f"runner {name!r} has no model to ask; choose another with --runner")
    trial = as_trial(question, TrialId("", "", name), agent_settings(config, name), config)
    ceiling = Ceiling(config.max_spend_usd)
    for usage in paid:
        ceiling.add(usage)
    if ceiling.objection:
        return Recording(fault=Fault(ceiling.objection))
    async with open_local([trial.runner]) as executor:
        return await executor.execute(trial)


def as_trial(
    question: Question, id: TrialId, runner: RunnerSettings, config: Config, hidden: tuple[str, ...] = ()
) -> Trial:
    return Trial(
        id=id,
        runner=runner,
        prompts=(question.prompt,),
        instructions=question.instructions,
        response_schema=question.response_schema,
        limits=Limits(timeout_seconds=timeout_of(config, runner.name), max_turns=1),
        hidden=hidden,
    )
