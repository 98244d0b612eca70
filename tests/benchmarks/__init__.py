"""Speed beside skill-lens 0.25.0: `just bench [NAME]...`.

To add one, write a module that defines a `Benchmark` and list it in `BENCHMARKS`, or a
function that yields figures and list it in `SOLO`.
"""

from . import (
    concurrent_requests,
    containers,
    daily_work,
    fake_run,
    gateway,
    html_report,
    large_files,
    large_repository,
    lint_text,
    listing,
    other_tools,
    product_overhead,
    reuse_growth,
    seeding,
    store_cost,
    transcripts,
    version,
)

BENCHMARKS = {
    "version": version.BENCHMARK,
    "list": listing.BENCHMARK,
    "run": fake_run.BENCHMARK,
    "per-case": concurrent_requests.PER_CASE,
    "burst": concurrent_requests.BURST,
}
SOLO = {
    "sustained": concurrent_requests.sustained,
    "auto": concurrent_requests.by_default,
    "other-tools": other_tools.benchmark,
    "rate-limit": concurrent_requests.rate_limited,
    "store": store_cost.benchmark,
    "html": html_report.benchmark,
    "html-growth": html_report.growth,
    "lint": lint_text.benchmark,
    "transcripts": transcripts.benchmark,
    "seeding": seeding.benchmark,
    "fixture": large_files.shared_fixture,
    "large-skills": large_files.large_skills,
    "changed": large_files.changed,
    "repository": large_repository.benchmark,
    "reuse": reuse_growth.benchmark,
    "watch": daily_work.watch,
    "trend": daily_work.trend,
    "gateway": gateway.benchmark,
    "container": containers.benchmark,
    "product": product_overhead.benchmark,
}
