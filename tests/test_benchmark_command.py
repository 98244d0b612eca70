"""`skill-lens benchmark`, through the real command."""

import json
import re

from support.model import Call, Calls, Say

SKILL = ["--skill-path", "skills/greeter"]
GOOD, POOR = "Hello, Ada", "Go away"


def greeter(project, *more):
    first = {
        "id": 1,
        "prompt": "Greet Ada",
        "files": ["evals/files/names.txt"],
        "assertions": ["It is polite", {"type": "contains", "value": "a"}],
    }
    evals = json.dumps({"skill_name": "greeter", "evals": [first, *more]})
    project.skill(body="BE WARM", files={"evals/evals.json": evals, "evals/files/names.txt": "Ada"})
    return project.root / "skills/greeter-workspace"


def play(request):
    if "reply A" in request.text:
        winner = (
            "A"
            if request.text.index(GOOD) < request.text.index("reply B") or "Greet Bo" in request.text
            else "B"
        )
        return Say(json.dumps({"winner": winner, "evidence": "warmer"}))
    if "Rubric:" in request.text:
        return Say(json.dumps({"checks": [{"id": "r1", "passed": GOOD in request.text, "evidence": "tone"}]}))
    return Say(GOOD if "BE WARM" in request.text else POOR)


def read(path):
    return json.loads(path.read_text())


def test_an_iteration_follows_the_highest_and_compares_blind_in_both_orders(project, model):
    biased = {"id": "2", "prompt": "Greet Bo", "assertions": ["It is polite"]}
    workspace = greeter(project, biased, {"id": 3, "prompt": "Hi", "should_trigger": True})
    project.write(workspace / "iteration-9/eval-1/SKILL.md", "---\nname: stray\ndescription: No.\n---\n")
    project.write("notes.json", '{"eval-1": "too curt"}')
    model.script = play

    result = project.run("benchmark", *SKILL, *model.flags, "--feedback", "notes.json", "--json")

    assert result.code == 0, result.stderr
    folder, benchmark = workspace / "iteration-10", json.loads(result.stdout)
    assert benchmark == read(folder / "benchmark.json")
    winners = [(case["id"], case["blind_comparison"]["winner"]) for case in benchmark["cases"]]
    assert winners == [(1, "with_skill"), ("2", "tie")]
    assert benchmark["run_summary"]["without_skill"]["pass_rate"] == {"mean": 0.25, "stddev": 0.25}
    assert benchmark["run_summary"]["delta"]["pass_rate"] == 0.75
    always = benchmark["assertion_analysis"]["always_pass_both_arms"]
    assert always == [{"eval_id": 1, "assertion": "contains: a"}]
    arm = folder / "eval-1/without_skill"
    assert (arm / "inputs/names.txt").read_text() == "Ada"
    assert (arm / "outputs/response.md").read_text() == POOR
    assert read(arm / "timing.json")["token_measurement"] == "reported"
    assert [each["passed"] for each in read(arm / "grading.json")["assertion_results"]] == [False, True]
    assert read(folder / "feedback.json") == {"eval-1": "too curt"}
    assert "triggering: eval-3" in result.stderr
    blind = [request.text for request in model.requests if "reply A" in request.text]
    assert len(blind) == 4
    assert not any(re.search("skill|baseline|BE WARM", text) for text in blind)
    assert "stray" not in project.run("list").stdout


def test_a_file_that_is_left_out_of_the_outputs_is_named(project, model):
    workspace = greeter(project)
    writes = Calls(*(Call("write_file", {"path": path, "content": "hunter2"}) for path in ("a.md", "b/.env")))
    model.script = lambda request: (
        writes if "write_file" in request.tools and not request.turn else play(request)
    )

    assert project.run("benchmark", *SKILL, *model.flags).code == 0

    outputs = workspace / "iteration-1/eval-1/with_skill/outputs"
    assert [path.name for path in (outputs / "files").rglob("*")] == ["a.md"]
    assert read(outputs / "omitted.json") == {"b/.env": "it is named like a credential"}


def test_a_malformed_comparison_writes_no_benchmark_and_a_rerun_asks_only_for_it(project, model):
    greeter(project)
    workspace = project.root / "skills/greeter/out"
    command = ["benchmark", *SKILL, *model.flags, "--baseline-skill-path", SKILL[1], "--workspace", workspace]
    model.script = lambda request: Say('{"winner": "C"}') if "reply A" in request.text else play(request)

    broken = project.run(*command)

    assert broken.code == 1
    assert "unusable in 2 attempts" in broken.stderr
    assert not (workspace / "iteration-1/benchmark.json").exists()
    assert (workspace / "iteration-1/eval-1/old_skill/grading.json").exists()

    model.script = play
    model.requests.clear()
    mended = project.run(*command, "--reuse")

    assert mended.code == 0, mended.stderr
    assert {"reply A" in request.text for request in model.requests} == {True}
    assert read(workspace / "iteration-2/benchmark.json")["baseline"] == "old_skill"
    assert read(workspace / "iteration-2/feedback.json") == {"eval-1": ""}


def test_a_verdict_without_evidence_is_never_a_score(project, model):
    workspace = greeter(project)
    bare = Say('{"checks": [{"id": "r1", "passed": true}]}')
    model.script = lambda request: bare if "Rubric:" in request.text else play(request)

    result = project.run("benchmark", *SKILL, *model.flags)

    assert result.code == 1
    assert "without evidence" in result.stderr
    assert not [*workspace.rglob("benchmark.json"), *workspace.rglob("grading.json")]


def test_bad_input_is_refused_before_any_write_or_request(project, model):
    workspace = greeter(project, {"id": "a b", "prompt": "x"}, {"id": "A-B", "prompt": "y"})
    project.write("notes.json", "{")

    for flags, cause in (
        ([], "would share eval-a-b"),
        (["--feedback", "notes.json"], "is not JSON"),
        (["--workspace", "notes.json/in"], "not a writable folder"),
    ):
        result = project.run("benchmark", *SKILL, *model.flags, *flags)
        assert (result.code, cause in result.stderr) == (2, True), result.stderr

    assert not model.requests
    assert not workspace.exists()
    assert not (project.root / ".skill-lens").exists()
