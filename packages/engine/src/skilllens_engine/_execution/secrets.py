"""Scoring a trial whose agent let out a credential. Checks see the real text, and nothing else does."""

from collections.abc import Awaitable, Callable

import msgspec
from msgspec.structs import replace

from skilllens_records import Check, Fault, Outcome, Question, Recording, Score
from skilllens_scoring import Judge

Scorer = Callable[[Recording, Judge | None], Awaitable[Outcome]]

_ON_THE_REAL_TEXT = "decided on the real text, which holds a credential where [redacted] is shown"


async def score_real_text(score: Scorer, real: Recording, shown: Recording, judge: Judge | None) -> Outcome:
    """The verdicts that `real` earns, in the words that `shown` gets.

    Redacting an outcome would not do: its evidence is cut and escaped, and a script may print anything.
    """
    answers: list[Recording] = []

    async def ask(question: Question) -> Recording:
        assert judge
        answers.append(await judge(question))
        return answers[-1]

    async def replay(_: Question) -> Recording:
        return answers.pop(0) if answers else Recording(fault=Fault("it is not shown a credential"))

    safe = await score(shown, judge and ask)
    true = await score(real, judge and replay)
    scores = tuple(map(_in_safe_words, true.scores, safe.scores))
    return replace(safe, status=true.status, reward=true.reward, scores=scores)


def _in_safe_words(true: Score, safe: Score) -> Score:
    if _verdicts(true) == _verdicts(safe):
        return safe
    twins = {_verdict(check): check for check in safe.checks}
    checks = tuple(
        twins.get(_verdict(check)) or replace(check, evidence=_ON_THE_REAL_TEXT) for check in true.checks
    )
    return replace(true, detail=_ON_THE_REAL_TEXT, checks=checks)


def _verdicts(score: Score) -> tuple[object, ...]:
    return score.errored, *map(_verdict, score.checks)


def _verdict(check: Check) -> tuple[object, ...]:
    return check.id, check.passed, check.score


def why_not_scorable(stored: Recording) -> str:
    """Why checks could not score a stored recording as they did when it was made; empty if they could."""
    if stored.holds_secret:
        return "it held a credential, which was redacted, so checks cannot see what the agent wrote"
    # Version 0.1 left no mark but the word itself.
    if not stored.finish_checked and b"[redacted]" in msgspec.msgpack.encode((stored.sessions, stored.files)):
        return "a credential may have been redacted from it, so checks cannot see what the agent wrote"
    return ""
