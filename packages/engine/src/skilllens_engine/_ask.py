"""One question to an agent, outside any run."""

from skilllens_records import Limits, Question, Recording, RunnerSettings, Trial, TrialId
from skilllens_schema import Config, UserError

from ._local import open_local
from ._settings import agent_settings, capabilities_of, timeout_of


async def ask(config: Config, question: Question) -> Recording:
    """Put `question` to the config's runner, which gets no skill and no tools. Raises `UserError`."""
    name, *others = config.runner_names
    if others:
        raise UserError(f"choose one of {', '.join(config.runner_names)} with --runner")
    if not capabilities_of(config, name).judges:
        raise UserError(f"runner {name!r} has no model to ask; choose another with --runner")
    trial = as_trial(question, TrialId("", "", name), agent_settings(config, name), config)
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
