"""Keeps one comment on the pull request up to date, and marks failing cases at their lines.

It runs on the job's own Python, and so needs only the standard library of 3.8. Nothing here fails a job.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

# GitHub refuses a comment of more than 65,536 characters, and shows ten marks of a kind for each step.
MOST_CHARS = 65_536
MOST_MARKS = 10
AUTHOR = "github-actions[bot]"
NO_PERMISSION = (
    "The job's token may not comment: give it `permissions: pull-requests: write`. "
    "A fork's never may. The job summary has the report."
)


def call(method: str, url: str, body: str | None = None) -> tuple[Any, str]:
    """The answer, and the address of its next page."""
    data = None if body is None else json.dumps({"body": body}).encode()
    headers = {
        "Accept": "application/vnd.github+json",
        "Content-Type": "application/json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    request = Request(url, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    with urlopen(request, timeout=30) as response:
        following = re.search(r'<([^>]+)>; rel="next"', response.headers.get("Link", ""))
        return json.load(response), following[1] if following else ""


def comments(url: str) -> Iterator[dict[str, Any]]:
    while url.startswith(os.environ["GITHUB_API_URL"] + "/"):
        page, url = call("GET", url)
        yield from page


def comment(reports: Path, pull_request: dict[str, Any]) -> None:
    repository, marker = (
        os.environ["GITHUB_REPOSITORY"],
        f"<!-- skill-lens {os.environ['SKILL_LENS_JOB']} -->",
    )
    run = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/actions/runs/{os.environ['GITHUB_RUN_ID']}"
    link = os.environ.get("SKILL_LENS_ARTIFACT") or run
    head = f"{marker}\n[The full report]({link}), on {pull_request['head']['sha']}\n\n"
    file = reports / "report.md"
    text = (
        file.read_text(encoding="utf-8") if file.exists() else "skill-lens wrote no report. The log says why."
    )
    if len(head + text) > MOST_CHARS:
        text = "The report is too long for a comment."
    issues = f"{os.environ['GITHUB_API_URL']}/repos/{repository}/issues"
    thread = f"{issues}/{pull_request['number']}/comments"
    # Anyone can copy the marker into a comment of their own.
    ours = (
        each for each in comments(f"{thread}?per_page=100") if (each.get("user") or {}).get("login") == AUTHOR
    )
    if earlier := next((each for each in ours if (each.get("body") or "").startswith(marker)), None):
        call("PATCH", f"{issues}/comments/{earlier['id']}", head + text)
    else:
        call("POST", thread, head + text)


def marks(report: dict[str, Any], folder: Path) -> Iterator[str]:
    """Workflow commands. They need no permission."""
    kind = "warning" if report["gate"]["passed"] else "error"
    at_fault = report["gate"]["skills_at_fault"]
    failing = [
        case
        for case in report["cases"]
        if case["status"] in ("failed", "errored", "xpassed") and case["file"]
    ]
    for case in sorted(failing, key=lambda case: case["skill_name"] not in at_fault)[:MOST_MARKS]:
        file = os.path.relpath(folder / case["file"], os.environ.get("GITHUB_WORKSPACE", "."))
        title = f"{case['skill_name']} :: {case['case_name']} {case['status']}"
        place = f"file={as_property(file)},line={case['line']},title={as_property(title)}"
        yield f"::{kind} {place}::{as_data(evidence(case, report))}"


def evidence(case: dict[str, Any], report: dict[str, Any]) -> str:
    for trial in report["outcomes"]:
        if trial["arm"] == "candidate" and all(
            trial[key] == case[key] for key in ("skill_name", "case_name", "runner")
        ):
            missed = [
                check["evidence"]
                for score in trial["scores"]
                for check in score["checks"]
                if not check["passed"]
            ]
            if causes := list(filter(None, [trial["error"], trial["stop_note"], *missed])):
                return "\n".join(causes)[:1000]
    return f"Trials passed: {case['passed']} of {case['runs']}"


def as_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "# #[")


def as_property(text: str) -> str:
    return as_data(text).replace(":", "%3A").replace(",", "%2C")


def main() -> None:
    reports = Path(os.environ["SKILL_LENS_REPORTS"])
    if (reports / "report.json").exists():
        report = json.loads((reports / "report.json").read_bytes())
        for mark in marks(report, Path(os.environ["SKILL_LENS_FOLDER"])):
            sys.stdout.buffer.write(mark.encode(errors="replace") + b"\n")
    if not (
        pull_request := json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")
    ):
        print("::notice::There is no comment, since no pull request started this job.")
        return
    try:
        comment(reports, pull_request)
    except (OSError, ValueError) as error:
        is_refused = isinstance(error, HTTPError) and error.code in (401, 403, 404)
        print(
            f"::warning::{NO_PERMISSION if is_refused else as_data(f'The comment was not written: {error}')}"
        )


if __name__ == "__main__":
    main()
