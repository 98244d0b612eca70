"""Each format through the real command: a good skill passes, a bad one fails, and the answer key stays hidden.

Whatever the agent must not see holds the word SECRET.
"""

import json
import re
from xml.etree import ElementTree

import pytest

from support.model import Call, Calls, Say, verdicts

GOOD, BAD = "Total: 42 EUR", "No idea"
GRADER = """\
# SECRET grader
if grep -q 42 "$1"; then echo '{"score": 1}'; else echo '{"score": 0, "details": "no total"}'; fi
exit 1
"""


def is_judge(request):
    return bool(request.response_schema)


def agent(request):
    """Looks at all that it can, then writes and says an answer as good as its skill."""
    if is_judge(request):
        # A statement about giving up is true of the bad answer, and any other of the good one.
        giving_up = re.findall(r"(r\d+): .*gives up", request.prompt)
        return verdicts(request, lambda id: (GOOD in request.prompt) != (id in giving_up))
    steps = [Call(name) for name in ("good", "bad") if name in request.tools]
    answer = GOOD if "BE CAREFUL" in request.text else BAD
    if "write_file" in request.tools:
        looks = [Call("list_files"), Call("read_file", {"path": "graders/total.sh"})]
        if "read_skill_file" in request.tools:
            looks += [Call("list_skill_files"), *(Call("read_skill_file", {"path": path}) for path in KEYS)]
        steps += [Calls(*looks), Call("write_file", {"path": "output.md", "content": answer})]
    return [*steps, Say(answer)][min(request.turn, len(steps))]


KEYS = (
    "evals/evals.json",
    "evals/one/graders/judge.md",
    "eval.yaml",
    "eval/eval.yaml",
    "graders/total.sh",
    "eval/graders/total.sh",
    "rubric.md",
)


@pytest.fixture
def run(project, model):
    def run(files, *flags, script=agent):
        for name, body in (("good", "BE CAREFUL"), ("bad", "Guess")):
            written = {
                path: json.dumps(content) if isinstance(content, dict | list) else content
                for path, content in files.items()
            }
            project.skill(name, body=body, files=written | {"references/notes.md": "Sums are in euros."})
        project.config(judge_base_url=f"{model.url}/v1")
        model.script = script
        result = project.report(*model.flags, "--judge", "pydantic-ai", *flags)
        asked = [request.text for request in model.requests if not is_judge(request)]
        assert asked
        assert not [text for text in asked if "SECRET" in text]
        return result

    return run


def assert_only_good_passes(result, *names):
    statuses = {(case["skill_name"], case["case_name"]): case["status"] for case in result.json["cases"]}
    expected = {("good", name): "passed" for name in names} | {("bad", name): "failed" for name in names}
    assert statuses == expected, result.stdout
    assert result.code == 1


def test_evals_json_gives_the_agent_its_inputs_and_the_judge_its_files_and_calls(run, model):
    case = {
        "id": 1,
        "name": "march",
        "prompt": "Add up March",
        "expected_output": "SECRET one total",
        "trap": "SECRET trap",
        "files": ["evals/files/scan.png", "evals/files/books"],
        "expectations": ["SECRET gives a total"],
        "selftune_assertions": [
            {"type": "regex", "value": r"(?<sum>\d+) EUR"},
            {"type": "tool_called", "value": "write_file"},
        ],
    }
    files = {
        "evals/evals.json": {"skill_name": "good", "evals": [case, {"id": 2, "prompt": "Not selected"}]},
        "evals/files/scan.png": b"\x89PNG\xff\x00",
        "evals/files/books/2026/march.csv": "40\n2\n",
    }
    result = run(files, "--case", "march")

    assert_only_good_passes(result, "eval-1")
    seen = "".join(text for request in model.requests for text in request.tool_results)
    assert "scan.png" in seen
    assert "march.csv" in seen
    assert "references/notes.md" in seen, "the agent did not get to search the skill's folder"
    for question in filter(is_judge, model.requests):
        assert all(part in question.prompt for part in ('file "output.md"', "write_file", "SECRET one total"))
        assert "SECRET trap" not in question.text


def test_unit_tests_need_no_judge_and_a_missing_fixture_errors_its_case_alone(run, model):
    checks = [{"type": "contains", "value": "42"}, {"type": "not_contains", "value": "SECRET"}]
    test = {"id": "sums", "skill_name": "good", "query": "Add up March", "assertions": checks}
    result = run(
        {"evals/unit-tests.json": [test, test | {"id": "lost", "query": "LOST", "files": ["no.csv"]}]}
    )

    assert {(each["skill_name"], each["case_name"]): each["status"] for each in result.json["cases"]} == {
        ("good", "sums"): "passed",
        ("bad", "sums"): "failed",
        ("good", "lost"): "errored",
        ("bad", "lost"): "errored",
    }
    assert "no.csv" in result.stdout
    assert not [request for request in model.requests if is_judge(request) or "LOST" in request.text]


def test_a_trigger_set_is_decided_by_the_majority_of_three_runs(run):
    def chooses(request):
        name = "good" if "good" in request.tools else "bad"
        fires = ("March" in request.prompt) == (name == "good")
        return Call(name) if fires and not request.turn else Say("done")

    queries = [
        {"query": "Add up March", "should_trigger": True, "note": "SECRET"},
        {"query": "Will it rain?", "should_trigger": False},
    ]
    result = run({"evals/routing.json": queries}, script=chooses)

    assert_only_good_passes(result, "routing-1", "routing-2")
    assert {case["runs"] for case in result.json["cases"]} == {3}


def test_cases_yaml_fails_only_on_a_critical_miss_and_writes_a_scorecard(run, project):
    cases = """
        - name: totals
          description: SECRET description
          scenario: A sheet is open.
          mock_input: Add up March
          expected:
            - {criterion: SECRET gives a total, weight: critical}
            - {criterion: SECRET gives up politely, weight: nice-to-have}
          anti_expected:
            - {criterion: SECRET gives up, weight: critical}
    """
    result = run({"evals/cases.yaml": cases}, "--scorecard-output", "card.md")

    assert_only_good_passes(result, "totals")
    card = (project.root / "card.md").read_text()
    assert "| totals | PASS | 2/3 | 1 |" in card
    assert "| totals | FAIL | 1/3 | 2 |" in card
    assert "**Overall: 2/3 criteria passed (67%)**" in card


def skillgrade(folder, workspace="fx/march.csv"):
    tasks = f"""
        defaults: {{trials: 2, threshold: 0.7, docker: {{base: "node:20"}}}}
        tasks:
          - name: totals
            instruction: Add up March into output.md
            workspace: [{workspace}]
            graders:
              - {{type: deterministic, run: bash graders/total.sh output.md, weight: 0.7}}
              - {{type: llm_rubric, rubric: rubric.md, weight: 0.1}}
          - name: partly
            instruction: Add up March into output.md
            graders:
              - {{type: deterministic, run: bash graders/total.sh output.md, weight: 0.7}}
              - {{type: deterministic, run: "echo '{{\\"score\\": 0.5}}'", weight: 0.3}}
    """
    files = {"eval.yaml": tasks, "graders/total.sh": GRADER, "rubric.md": "SECRET total", "fx/march.csv": "1"}
    return {folder + path: content for path, content in files.items()}


@pytest.mark.parametrize(
    ("files", "flags", "rule", "partly", "runs"),
    [
        (skillgrade("", workspace="{src: ., dest: .}"), (), "weighted", "passed", 2),
        (skillgrade("eval/"), (), "all-graders", "failed", 1),
        (skillgrade("eval/"), ("--pass-rule", "weighted"), "weighted", "passed", 2),
    ],
)
def test_the_place_of_eval_yaml_or_a_flag_chooses_its_pass_rule(
    run, project, files, flags, rule, partly, runs
):
    result = run(files, "--allow-scripts", "--scorecard-output", "card.md", *flags)

    assert {(c["skill_name"], c["case_name"]): (c["status"], c["runs"]) for c in result.json["cases"]} == {
        ("good", "totals"): ("passed", runs),
        ("good", "partly"): (partly, runs),
        ("bad", "totals"): ("failed", runs),
        ("bad", "partly"): ("failed", runs),
    }, result.stdout
    assert rule in result.stdout
    assert "Docker settings are not applied" in result.stdout + result.stderr
    card = (project.root / "card.md").read_text()
    assert "| partly | 0.85 | deterministic(0.7): 1.0, deterministic(0.3): 0.5 |" in card
    assert f"0/2 tasks passed (threshold 0.7, {rule} rule)" in card
    assert not list(project.root.glob("skills/**/output*.md"))


def test_script_graders_are_refused_before_any_request_unless_allowed(project, model):
    project.skill(files=skillgrade(""))
    result = project.run("run", *model.flags, "--judge", "pydantic-ai")
    assert (result.code, model.requests) == (2, [])
    assert "--allow-scripts" in result.stderr


def test_plugin_eval_folders_run_with_every_type_of_grader(run):
    def page(front, body=""):
        return f"---\n{front}\n---\n{body}\n"

    graders = {
        "text": page("type: regex\npattern: total\nflags: i\ntarget: last_message\nweight: 2"),
        "fired": page("type: tool_used\ntool: Skill\ninput_match: good|bad\nmin: 1\nmax: 2"),
        "order": page("type: tool_order\nbefore: Skill\nafter: Write"),
        "file": page("type: file_exists\npath: output.md"),
        "judge": page("type: llm\nfocus: last_message", "SECRET gives a total"),
    }
    files = {f"evals/one/graders/{name}.md": text for name, text in graders.items()} | {
        "evals/one/prompt.md": page("runs: 1\nmax_turns: 6\nexpected_outcome: SECRET", "Add up March"),
        "evals/two/case.yaml": """
            schema_version: "1.1"
            name: two
            runs: 1
            execution: {prompt: Add up April, allowed_tools: [Skill, Write]}
            graders: [{name: absent, type: regex, pattern: No idea|SECRET, match: not_contains}]
        """,
    }
    result = run(files)

    assert_only_good_passes(result, "one", "two")
    (one,) = (o for o in result.json["outcomes"] if (o["skill_name"], o["case_name"]) == ("good", "one"))
    assert [check["passed"] for score in one["scores"] for check in score["checks"]] == [True] * 5


def test_a_native_case_copies_files_runs_a_script_and_is_one_junit_test_at_four_of_five(run, project):
    cases = """
        cases:
          - name: totals
            task: Add up March
            workspace: {copy: [{from: files/march.csv, to: in/march.csv}]}
            script: {run: test -f in/march.csv && bash total.sh output.md, files: [total.sh], score: true}
            judge:
              produced: true
              rubric: [{criterion: SECRET gives up, negate: true, weight: 2}]
          - name: mostly
            task: Five times
            repeat: 5
            threshold: 0.8
            assertions: [{kind: contains, value: "42"}]
    """
    slips = [Say(BAD)]

    def slips_once(request):
        due = slips and "Five times" in request.prompt and "BE CAREFUL" in request.text
        return slips.pop() if due else agent(request)

    files = {"evals/sum.eval.yaml": cases, "evals/files/march.csv": "1", "evals/total.sh": GRADER}
    result = run(files, "--allow-scripts", "--junit-output", "junit.xml", script=slips_once)

    assert_only_good_passes(result, "totals", "mostly")
    assert sorted(c["passed"] for c in result.json["cases"] if c["case_name"] == "mostly") == [0, 4]
    tests = ElementTree.parse(project.root / "junit.xml").iter("testcase")
    assert sorted(test.find("failure") is None for test in tests if "mostly" in test.get("name")) == [
        False,
        True,
    ]


def test_a_skillmaker_bundle_shows_its_answer_key_to_the_judge_alone(project, model):
    for name, body in (("good", "BE CAREFUL"), ("bad", "Guess")):
        described = {"evals": {"cases": [{"name": "basic", "class": "golden", "checks": ["SECRET total"]}]}}
        project.write(f"skills/{name}/skill.json", json.dumps(described))
        project.write(f"skills/{name}/output/SKILL.md", f"---\nname: {name}\ndescription: Sums.\n---\n{body}")
        for path, text in (
            ("prompt.md", "Add up March"),
            ("expected.md", "SECRET key"),
            ("files/a.csv", "1"),
        ):
            project.write(f"skills/{name}/evals/cases/basic/{path}", text)
    project.config(judge_base_url=f"{model.url}/v1")
    model.script = agent

    assert_only_good_passes(project.report(*model.flags, "--judge", "pydantic-ai"), "basic")
    assert all(("SECRET" in request.text) == is_judge(request) for request in model.requests)
