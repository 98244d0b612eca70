"""The folders of `benchmark`, `trial` and `grade`: who else reads them, and what a full disk does to them."""

import json
import resource

from support.model import Call, Calls, Say
from support.reports import every_report, page_text

BENCHMARK = ["benchmark", "--skill-path", "skills/greeter"]


def greeter(project):
    evals = [
        {
            "id": id,
            "prompt": f"Greet {id}",
            "files": [],
            "assertions": [{"type": "contains", "value": "Hello"}],
        }
        for id in (1, "b")
    ]
    project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": evals})})
    return project.root / "skills/greeter-workspace"


def replying(text, *paths):
    def script(request):
        if "reply A" in request.text:
            return Say('{"winner": "A", "evidence": "warmer"}')
        if paths and not request.turn:
            return Calls(*(Call("write_file", {"path": path, "content": path}) for path in paths))
        return Say(text)

    return script


def read(path):
    return json.loads(path.read_bytes())


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_iteration_has_what_skill_creator_reads_and_its_run_has_no_gate(project, model):
    folder = greeter(project) / "iteration-1"
    model.script = replying("Go away", "a.md", "deep/a.md", "response.md")

    assert project.run(*BENCHMARK, *model.flags).code == 0

    arm = folder / "eval-1/with_skill"
    metadata = read(folder / "eval-1/eval_metadata.json")
    assert (metadata["eval_id"], metadata["prompt"]) == ("1", "Greet 1")
    shown = {path.read_text() for path in (arm / "outputs").iterdir() if path.is_file()}
    assert shown == {"Go away", "a.md", "deep/a.md", "response.md"}
    assert (arm / "outputs/response.md").read_text() == "Go away"
    for where in (arm, arm / "run-1"):
        [expectation] = read(where / "grading.json")["expectations"]
        assert (expectation["text"], expectation["passed"]) == ("contains: Hello", False)
        assert read(where / "timing.json")["total_duration_seconds"] > 0
    benchmark = read(folder / "benchmark.json")
    assert benchmark["metadata"]["evals_run"] == ["1", "b"]
    runs = [(run["eval_id"], run["configuration"], run["result"]["total"]) for run in benchmark["runs"]]
    assert runs == [(id, arm, 1) for id in "1b" for arm in ("with_skill", "without_skill")]

    reports = every_report(project, "runs", "show")
    assert reports.json["gate"]["applies"] is False
    for text in (reports.console, reports.markdown, page_text(project)):
        assert "no gate" in text.lower() and "gate failed" not in text.lower()


def test_feedback_has_a_limit_and_may_begin_with_a_byte_order_mark(project, model):
    workspace = greeter(project)
    model.script = replying("Hello")
    with (project.root / "huge.json").open("wb") as huge:
        huge.truncate(2_500_000_000)
    project.write("notes.json", '{"eval-1": "curt"}'.encode("utf-8-sig"))

    refused = project.run(*BENCHMARK, *model.flags, "--feedback", "huge.json")
    assert (refused.code, "limit of 5 MB" in refused.stderr, model.requests) == (2, True, [])

    assert project.run(*BENCHMARK, *model.flags, "--feedback", "notes.json").code == 0
    assert json.loads((workspace / "iteration-1/feedback.json").read_text()) == {"eval-1": "curt"}


def test_a_full_disk_leaves_the_earlier_folder_and_no_fragment(project, model):
    workspace = greeter(project)
    model.script = replying("Hello")
    assert project.run(*BENCHMARK, *model.flags, "--no-store").code == 0
    earlier = files_in(workspace / "iteration-1")
    # The store compresses such a reply, so only the folders lack the room.
    model.script = replying("Hello " * 100_000)
    project.limits = {resource.RLIMIT_FSIZE: 500_000}

    benchmark = project.run(*BENCHMARK, *model.flags, "--no-store")
    trial = project.run(
        "trial", "skills/greeter", "--case", "eval-1", *model.flags, "--no-store", "--output", "out"
    )

    for result in (benchmark, trial):
        assert (result.code, "cannot be written: File too large" in result.stderr) == (2, True), result.stderr
    assert files_in(workspace / "iteration-1") == earlier
    left = {
        path.name for folder in (workspace / "iteration-2", project.root / "out") for path in files_in(folder)
    }
    assert left == {"feedback.json", "eval_metadata.json", "run.json", "transcript.jsonl"}
