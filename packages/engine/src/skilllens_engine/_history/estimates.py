"""What a trial that has no history may take, from the size of what it sends. These are rough bounds, not measurements."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import Role, RunnerSettings, Trial
from skilllens_runners._internal import priced
from skilllens_schema import Case

_CHARS_A_TOKEN = 4
# Each pair is the least and the most: tokens of a reply, of a product's own prompt, and seconds of a request.
_REPLY = (10, 1_500)
_PRODUCT_PROMPT = (3_000, 25_000)
_REQUEST_SECONDS = (0.5, 20)
_MOST_REQUESTS_WITH_TOOLS = 6
_JUDGE_INSTRUCTIONS = 200
_MOST_FILE_TOKENS = 20_000


class Range(Struct, frozen=True):
    low: float
    high: float


class Estimate(NamedTuple):
    cost_usd: Range | None
    seconds: Range
    is_from_history: bool = False


def by_size(agent: RunnerSettings, role: Role, trial: Trial, case: Case) -> Estimate:
    """For the trial itself with its played user or, as the `judge`, for one question about it."""
    task = sum(map(len, (*trial.prompts, *trial.follow_ups))) // _CHARS_A_TOKEN
    files = min(_MOST_FILE_TOKENS, sum(file.size for file in trial.workspace or ()) // _CHARS_A_TOKEN)
    if role == "judge":
        rubric = sum(len(each.text) for each in case.rubrics[0].criteria) // _CHARS_A_TOKEN
        sent = _JUDGE_INSTRUCTIONS + task + rubric
        return _requests(agent, (1, 1), (sent // 2, sent + files + 2 * _REPLY[1]))
    offered = [each for each in (trial.skill, *trial.rivals) if each]
    listed = sum(len(each.description) for each in offered) + sum(
        len(repr(tool.input_schema)) for tool in trial.tools
    )
    body = len(trial.skill.body) // _CHARS_A_TOKEN if trial.skill else 0
    sent = task + listed // _CHARS_A_TOKEN
    turns = len(trial.prompts) + len(trial.follow_ups)
    most_turns = max(turns, trial.user.max_turns) if trial.user else turns
    has_tools = trial.tools or trial.workspace is not None or agent.product
    each_turn = min(
        trial.limits.max_turns,
        _MOST_REQUESTS_WITH_TOOLS if has_tools else 2 if trial.mode == "offered" else 1,
    )
    # A played user's requests are counted as further ones of the agent's.
    most = most_turns * (each_turn + bool(trial.user_runner))
    least_sent = (sent + (body if trial.mode == "loaded" else 0)) // 2
    return _requests(
        agent, (turns, most), (least_sent, 2 * (sent + body) + files + (most - 1) * _REPLY[1] // 2)
    )


def _requests(agent: RunnerSettings, counts: tuple[int, int], sent: tuple[int, int]) -> Estimate:
    own = _PRODUCT_PROMPT if agent.product else (0, 0)
    # A product names its model without a provider.
    agent = agent if ":" in agent.model else replace(agent, model=f"{_maker(agent.model)}:{agent.model}")
    low, high = (
        priced(agent, "", input_tokens=sent[end] + own[end], output_tokens=_REPLY[end]).cost_usd
        for end in (0, 1)
    )
    cost = None if low is None or high is None else Range(counts[0] * low, counts[1] * high)
    return Estimate(cost, Range(counts[0] * _REQUEST_SECONDS[0], counts[1] * _REQUEST_SECONDS[1]))


def _maker(model: str) -> str:
    return {"claude": "anthropic", "gemini": "google"}.get(model.partition("-")[0], "openai")
