"""Putting the shards of a run together again."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from math import fsum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from skilllens_records import Outcome, Report, RunFacts, Shard, StoredRun
from skilllens_schema import Case, Config
from skilllens_schema._internal import listing
from skilllens_scoring import build_report
from skilllens_store import Store

from .outline import Outline, stored_report


class _Part(NamedTuple):
    run: StoredRun
    outline: Outline
    shard: Shard


def join_shards(store: Store, sources: Sequence[Collection[str]]) -> list[Report]:
    """The whole runs, each stored once. `sources` has the ids of the runs that came from each store.

    Each store's latest shard says what to join, and no other store fills a gap: its shard would be of another day.
    """
    given, everything = {run_id for source in sources for run_id in source}, store.runs()
    outlines = ((run, store.outline(run, Outline)) for run in everything if run.id in given)
    shards = [
        _Part(run, outline, outline.facts.shard)
        for run, outline in outlines
        if outline and outline.facts.shard
    ]
    latest = {next((each.run.id for each in shards if each.run.id in source), "") for source in sources}
    groups: dict[tuple[str, str, int], dict[int, _Part]] = defaultdict(dict)
    for part in shards:
        groups[part.shard.plan, part.shard.attempt, part.shard.count].setdefault(part.shard.index, part)
    wanted = (parts for parts in groups.values() if any(part.run.id in latest for part in parts.values()))
    whole_runs = (run for run in everything if run.status != "interrupted")
    spent = {run_id for run in whole_runs for run_id in run.origin.options.get("shards", ())}
    return [
        _joined(store, _of_one_attempt([parts[index] for index in sorted(parts)], spent)) for parts in wanted
    ]


def _of_one_attempt(parts: list[_Part], spent: set[str]) -> list[_Part]:
    """Without a name for the attempt, a shard that has made up a whole run cannot stand in for one that broke today."""
    fresh = [part for part in parts if part.run.id not in spent]
    return parts if parts[0].shard.attempt or not fresh else fresh


def _joined(store: Store, parts: Sequence[_Part]) -> Report:
    ids = sorted(part.run.id for part in parts)
    run_id = f"{ids[-1][:15]}-{hashlib.sha256(repr(ids).encode()).hexdigest()[:6]}"
    if any(run.id == run_id for run in store.runs()):
        return stored_report(store, run_id)
    reports = [stored_report(store, part.run.id) for part in parts]
    rank = {skill: position for position, skill in enumerate(parts[0].shard.skills)}
    outcomes: list[Outcome] = [each for report in reports for each in report.outcomes]
    outcomes.sort(key=lambda each: rank.get(each.skill_name, 0))
    planned = sorted(
        (each for part in parts for each in part.outline.cases), key=lambda each: rank.get(each.skill_name, 0)
    )
    facts, settings = _facts(parts, reports, rank), parts[0].outline.settings
    if settings.get("max_spend_usd"):
        settings = settings | {
            "max_spend_usd": fsum(part.outline.settings.get("max_spend_usd") or 0 for part in parts)
        }
    cases = {(each.skill_name, each.case["name"]): msgspec.convert(each.case, Case) for each in planned}
    report = build_report(outcomes, replace(facts, run_id=run_id), msgspec.convert(settings, Config), cases)

    origin = parts[0].run.origin
    origin = replace(
        origin,
        command=("skill-lens", "runs", "import", *ids),
        options=origin.options | {"shards": ids},
        skills={name: digest for part in parts for name, digest in part.run.origin.skills.items()},
    )
    keys = {id: entry.key for part in parts for id, entry in store.trials(part.run.id).items()}
    with closing(store.begin(run_id, "", origin, Outline(facts, settings, tuple(planned)))) as journal:
        for outcome in outcomes:
            journal.score(outcome, keys.get(outcome.id))
        journal.finish(report)
    return report


def _facts(parts: Sequence[_Part], reports: Sequence[Report], rank: dict[str, int]) -> RunFacts:
    """Each shard has planned the whole run, and so knows all but how the others went."""
    not_run = sorted(
        (each for report in reports for each in report.not_run), key=lambda each: rank.get(each.skill_name, 0)
    )
    return replace(
        parts[0].outline.facts,
        shard=None,
        partial="; ".join(_gaps(parts, reports)),
        not_run=tuple(not_run),
        products=tuple({each.name: each for report in reports for each in report.products}.values()),
        unscored_cost_usd=fsum(report.unscored_cost_usd for report in reports),
        unscored_judge_cost_usd=fsum(report.unscored_judge_cost_usd for report in reports),
    )


def _gaps(parts: Sequence[_Part], reports: Sequence[Report]) -> Iterator[str]:
    whole, present = parts[0].shard, {part.shard.index for part in parts}
    if len(present) < whole.count:
        untested = [skill for skill, index in whole.skills.items() if index not in present]
        yield (
            f"only shard {', '.join(map(str, sorted(present)))} of {whole.count} came, which leaves out {listing(untested)}; "
            "import all in one command, from jobs of one pipeline, with the same commit and settings"
        )
    for part, report in zip(parts, reports, strict=True):
        if report.partial:
            yield f"shard {part.shard.index}: {report.partial}"
