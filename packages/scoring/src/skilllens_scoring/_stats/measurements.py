"""Pass rates over a skill's history."""

from collections import defaultdict
from collections.abc import Iterable

from skilllens_records import Measurement, Observation

from .intervals import wilson


def measure(observations: Iterable[Observation]) -> list[Measurement]:
    """Never pooled across versions, runners or models. An unresolved model is known only by what was asked for."""
    groups: dict[tuple[str, str, str, str, str], list[str]] = defaultdict(list)
    for each in observations:
        requested = "" if each.model else each.requested_model
        groups[each.case_name, each.skill_version, each.runner, each.model, requested].append(each.verdict)
    return [_measurement(*key, verdicts) for key, verdicts in groups.items()]


def _measurement(
    case: str, version: str, runner: str, model: str, requested: str, verdicts: list[str]
) -> Measurement:
    n, passes = len(verdicts), verdicts.count("pass")
    return Measurement(
        case_name=case,
        skill_version=version,
        runner=runner,
        model=model or None,
        requested_model=requested,
        n=n,
        passes=passes,
        partial=verdicts.count("partial"),
        fail=verdicts.count("fail"),
        pass_rate=passes / n,
        ci=wilson(passes, n),
        guidance="ship-gate" if n >= 100 else "estimate" if n >= 30 else "smoke" if n >= 5 else None,
    )
