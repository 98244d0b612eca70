"""A small repository for each of six formats, with one case for each kind of check.

Each case passes if the agent loads the skill `sum`, writes `total.md` and replies `GOOD`, and fails for `bad_agent`.
"""

import json
import re

import yaml

from .model import Call, Calls, Say

GOOD, BAD = "Total: 42 EUR, as the sum of both", "Sorry"
TASK = "Total the invoices."


def good_agent(request):
    steps = [Call("sum")] if "sum" in request.tools and "Sing" not in request.prompt else []
    steps += (
        [Call("write_file", {"path": "total.md", "content": GOOD})] if "write_file" in request.tools else []
    )
    return (
        _judge(request) or [*steps, Say('{"total": 42}' if "JSON" in request.prompt else GOOD)][request.turn]
    )


def bad_agent(request):
    steps = [Call("sum")] if re.search("Sing|Load it", request.prompt) else []
    if "write_file" in request.tools:
        junk = Call("write_file", {"path": "junk.tmp", "content": BAD})
        steps.append(Calls(junk, *[Call("list_files")] * 3))
    reply = Say("" if "Be silent" in request.prompt else BAD, output_tokens=9_000)
    return _judge(request) or [*steps, reply][request.turn]


def _judge(request):
    if not request.response_schema:
        return None
    is_good = "42 EUR" in request.prompt
    ids = dict.fromkeys(re.findall(r"\br[1-9]\d*\b", request.prompt))
    score = {"score": 0.9 if is_good else 0.2} if '"score"' in json.dumps(request.response_schema) else {}
    checks = {"checks": [{"id": id, "passed": is_good, "evidence": "seen"} | score for id in ids]}
    return Call(request.output_tool, checks) if request.output_tool else Say(json.dumps(checks))


def _task(name):
    return {"json": "Answer in JSON.", "silent": "Be silent.", "idle": "Sing."}.get(name, TASK)


def _waza():
    graders = {
        "contains": ("text", {"contains": ["eur"]}),
        "not_contains": ("text", {"not_contains": ["SORRY"]}),
        "contains_cs": ("text", {"contains_cs": ["EUR"], "not_contains_cs": ["eur"]}),
        "regex": ("regex", {"must_match": [r"(?i)total:\s*[[:digit:]]+"]}),
        "not_regex": ("text", {"regex_not_match": ["Sor+y"]}),
        "code": ("code", {"assertions": ["len(output) > 10 and 'total' in output.lower()"]}),
        "javascript": ("code", {"language": "javascript", "assertions": ["output.includes('42')"]}),
        "calls": ("behavior", {"max_tool_calls": 2}),
        "tokens": ("behavior", {"max_tokens": 5_000}),
        "tools": ("behavior", {"forbidden_tools": ["list_files"]}),
        "exists": ("file", {"must_exist": ["total.md"]}),
        "absent": ("file", {"must_not_exist": ["junk.tmp"]}),
        "content": ("file", {"content_patterns": [{"path": "total.md", "must_match": ["42"]}]}),
        "skill": ("skill_invocation", {"required_skills": ["sum"], "mode": "any_order"}),
        "sequence": ("action_sequence", {"expected_actions": ["write_file"], "matching_mode": "exact_match"}),
        "json": ("json_schema", {"schema": {"type": "object", "required": ["total"]}}),
        "prompt": ("prompt", {"prompt": "It gives a total."}),
        "program": ("program", {"command": "grep", "args": ["-q", "42"]}),
    }
    tasks = {
        name: {"graders": [{"type": kind, "name": name, "config": config}]}
        for name, (kind, config) in graders.items()
    }
    tasks["expected"] = {"expected": {"output_contains_any": ["eur", "usd"]}}
    return {
        "evals/sum/eval.yaml": {"name": "sum-eval", "skill": "sum", "tasks": ["tasks/*.yaml"]},
        "evals/sum/fixtures/march.csv": "40\n2\n",
        "evals/sum/trigger_tests.yaml": {
            "skill": "sum",
            "should_trigger_prompts": [{"prompt": TASK}],
            "should_not_trigger_prompts": [{"prompt": "Sing."}],
        },
    } | {
        f"evals/sum/tasks/{name}.yaml": {
            "id": name,
            "inputs": {"prompt": _task(name), "files": [{"path": "march.csv"}]},
        }
        | task
        for name, task in tasks.items()
    }


def _vally():
    graders = {
        "output-matches": {"pattern": r"(?i)\d+ eur"},
        "output-not-matches": {"pattern": "Sorry"},
        "output-contains": {"substring": "total"},
        "output-not-contains": {"substring": "sorry"},
        "skill-invocation": {"required": ["sum"]},
        "prompt": {"scoring": "scale_1_5"},
        "file-matches": {"path": "**/*.md", "pattern": "42"},
        "file-not-matches": {"path": "*", "pattern": "Sorry"},
        "file-contains": {"path": "*.md", "value": "EUR"},
        "file-exists": {"path": "*.md"},
        "file-not-exists": {"path": "*.tmp"},
        "tool-calls": {"required": [{"name": "write", "path": r"\.md$"}], "disallowed": ["^list"]},
        "tool-call-count": {"max": 2},
        "token-budget": {"max": 5_000},
        "run-command": {"command": "cat total.md", "stdout_contains": "42"},
    }
    stimuli = [
        {
            "name": kind,
            "prompt": TASK,
            "rubric": ["Gives a total"],
            "graders": [{"type": kind, "config": config}],
        }
        for kind, config in graders.items()
    ]
    stimuli.append({"name": "completed", "prompt": _task("silent"), "graders": [{"type": "completed"}]})
    environment = {"skills": ["../skills/sum"]}
    # One grader of the three misses even on the good reply, and the threshold allows that.
    three = [{"type": "output-contains", "config": {"substring": each}} for each in ("42", "EUR", "USD")]
    return {
        "evals/sum.eval.yaml": {"name": "sum", "environment": environment, "stimuli": stimuli},
        "evals/scored.eval.yaml": {
            "name": "scored",
            "environment": environment,
            "scoring": {"threshold": 0.6},
            "stimuli": [{"name": "threshold", "prompt": TASK, "graders": three}],
        },
    }


def _skill_up():
    def rule(key, operand, side="success"):
        return {"judge": {"type": "rule_based", side: [{key: operand}]}}

    cases = {
        "must_contain": {"expect": {"must_contain": ["EUR"], "exit_code": 0}},
        "must_not_contain": {"expect": {"must_not_contain": ["Sorry"]}},
        "files_exist": {"expect": {"files_exist": ["total.md"]}},
        "files_not_exist": {"expect": {"files_not_exist": ["junk.tmp"]}},
        "file_contains": {"expect": {"file_contains": [{"path": "total.md", "content": "42"}]}},
        "golden_file": {"expect": {"golden_file": "evals/golden.txt"}},
        "output_contains": rule("output_contains", {"all": ["42"], "any": ["EUR", "USD"], "not": ["GBP"]}),
        "output_matches": rule("output_matches", {"all": [r"\d+ EUR"]}),
        "failure": rule("output_contains", {"any": ["Sorry"]}, "failure"),
        "tool_called": rule("tool_called", {"name": "write_file", "args": {"path": "total.md"}}),
        "script": {"judge": {"type": "script", "script_path": "evals/check.sh"}},
        "agent_judge": {"judge": {"type": "agent_judge", "criteria": ["Gives a total", "Is brief"]}},
    }
    suite = {"schema_version": "v1alpha1", "cases": {"files": [f"evals/cases/{name}.yaml" for name in cases]}}
    files = {f"cases/{name}.yaml": {"input": {"prompt": TASK}} | case for name, case in cases.items()}
    files |= {
        "eval.yaml": suite,
        "golden.txt": f"{GOOD}\n",
        "check.sh": 'echo "$EVAL_FINAL_MESSAGE" | grep -q 42',
    }
    return {f"skills/sum/evals/{path}": content for path, content in files.items()}


def _tessl():
    checklist = [
        {"name": "total", "description": "The total is right", "max_score": 70},
        {"name": "working", "description": "It shows its working", "max_score": 30},
    ]
    return {
        "tile.json": {"name": "acme/sums", "skills": {"sum": {"path": "skills/sum/SKILL.md"}}},
        "evals/march/task.md": TASK,
        "evals/march/scenario.json": {"include": ["./inputs"]},
        "evals/march/inputs/march.csv": "40\n2\n",
        "evals/march/criteria.json": {
            "type": "weighted_checklist",
            "context": "Sums.",
            "checklist": checklist,
        },
    }


def _promptfoo():
    values = {
        "contains": "EUR",
        "icontains": "{{unit}}",
        "not-icontains": "sorry",
        "contains-any": "EUR, USD",
        "icontains-all": ["total", "42"],
        "regex": r"\d+ EUR",
        "not-regex": "^Sorry$",
        "equals": GOOD,
        "starts-with": "Total",
        "javascript": "output.length > 10 && output.includes('42')",
        "python": "'42' in output",
        "llm-rubric": "Gives a total",
        "g-eval": "Gives a total",
        "skill-used": "billing:sum",
    }
    tests = [
        {"description": kind, "vars": {"request": TASK}, "assert": [{"type": kind, "value": value}]}
        for kind, value in values.items()
    ]
    weighed = [{"type": "contains", "value": "42", "weight": 3}, {"type": "contains", "value": "USD"}]
    tests += [
        {"description": "json", "vars": {"request": _task("json")}, "assert": [{"type": "is-json"}]},
        {"description": "cost", "vars": {"request": TASK}, "assert": [{"type": "cost", "threshold": 0.002}]},
        {"description": "threshold", "vars": {"request": TASK}, "threshold": 0.7, "assert": weighed},
    ]
    return {
        "promptfooconfig.yaml": {
            "prompts": ["{{request}}"],
            "providers": ["anthropic:claude-agent-sdk"],
            "defaultTest": {"vars": {"unit": "eur"}, "metadata": {"skill": "sum"}},
            "tests": "file://tests/*.yaml",
        },
        "tests/all.yaml": tests,
    }


def _skill_validator():
    assertions = {
        "output_matches": {"pattern": r"\d+ eur"},
        "output_not_matches": {"pattern": "sorry"},
        "output_contains": {"value": "total"},
        "output_not_contains": {"value": "sorry"},
        "file_exists": {"path": "*.md"},
        "file_not_exists": {"path": "*.tmp"},
        "file_contains": {"path": "*.md", "value": "42"},
        "file_not_contains": {"path": "*.*", "value": "Sorry"},
        "run_command_and_assert": {
            "command_to_run": "cat",
            "command_arguments": "total.md",
            "expected_exit_code": 0,
        },
    }
    checks = {kind: {"assertions": [{"type": kind} | fields]} for kind, fields in assertions.items()}
    checks |= {
        "silent": {"assertions": [{"type": "exit_success"}]},
        "rubric": {"rubric": ["Gives a total"]},
        "reject_tools": {"reject_tools": ["list_files"]},
        "max_tokens": {"max_tokens": 5_000},
    }
    # Told to, the bad agent loads the skill too, so only the scenario's own check can fail it.
    scenarios = [{"name": name, "prompt": f"{_task(name)} Load it."} | each for name, each in checks.items()]
    scenarios += [
        {"name": "activation", "prompt": TASK},
        {"name": "idle", "prompt": _task("idle"), "expect_activation": False},
    ]
    return {"tests/sum/eval.yaml": {"scenarios": scenarios}}


def _conversations():
    """The second message asks for the total, and the workspace must have been prepared."""
    turns, prepare = ["Sing.", TASK], "echo ready > prepared.txt"
    session = [{"type": "user", "message": {"role": "user", "content": [{"type": "text", "text": TASK}]}}]
    of_turn = {"turn_response_contains": {"turn": 2, "contains_all": ["42"]}}
    ready = {"type": "file_contains", "path": "prepared.txt", "value": "ready"}
    return {
        "evals/sum/eval.yaml": {"skill": "sum", "tasks": ["task.yaml"]},
        "evals/sum/task.yaml": {
            "id": "waza",
            "inputs": {"prompt": turns[0], "follow_up_prompts": turns[1:]},
            "expected": {"output_contains": ["42"]},
        },
        "evals/sum/vally.eval.yaml": {
            "stimuli": [
                {
                    "name": "vally",
                    "turns": turns,
                    "environment": {"commands": ["cd /", prepare]},
                    "graders": [
                        {"type": "output-not-contains", "turn": 0, "config": {"substring": "42"}},
                        {"type": "output-contains", "turn": 1, "config": {"substring": "42"}},
                        {"type": "file-exists", "config": {"path": "prepared.txt"}},
                    ],
                }
            ]
        },
        "skills/sum/evals/eval.yaml": {
            "schema_version": "v1alpha1",
            "environment": {"setup_steps": [{"run": prepare}]},
            "cases": {"files": ["evals/cases/skill-up.yaml", "evals/cases/simulated.yaml"]},
        },
        "skills/sum/evals/cases/skill-up.yaml": {
            "input": {
                "turns": [
                    {"content": turns[0], "post_condition": {"must_not_contain": ["42"]}},
                    {"content": TASK},
                ]
            },
            "context": {
                "git": {"init": True, "checkout": "work", "remotes": [{"name": "origin", "url": "x"}]}
            },
            "expect": {"files_exist": ["prepared.txt"]},
            "judge": {"type": "rule_based", "success": [of_turn]},
        },
        "skills/sum/evals/cases/simulated.yaml": {
            "input": {"prompt": turns[0], "user_simulator": {"scenario": "Wants a total."}},
            "expect": {"must_contain": ["42"]},
        },
        "tests/sum/eval.yaml": {
            "scenarios": [
                {
                    "name": "skill-validator",
                    "prompt": TASK,
                    "setup": {"commands": [prepare]},
                    "expect_activation": False,
                    "assertions": [ready, {"type": "output_contains", "value": "42"}],
                }
            ]
        },
        "skills/sum/evals/tessl/task.md": TASK,
        "skills/sum/evals/tessl/setup.sh": prepare,
        "skills/sum/evals/tessl/criteria.json": {"checklist": [{"name": "total", "max_score": 1}]},
        "skills/sum/evals/plugin/case.yaml": {
            "prompt": "Do as I said.",
            "runs": 1,
            "context": {"scaffold_script": "start.sh", "history_file": "earlier.jsonl"},
            "graders": [
                {"type": "regex", "pattern": "42"},
                {"type": "regex", "pattern": "ready", "target": {"source": "file", "path": "prepared.txt"}},
            ],
        },
        "skills/sum/evals/plugin/start.sh": prepare,
        "skills/sum/evals/plugin/earlier.jsonl": "\n".join(map(json.dumps, session)),
    }


CONVERSATIONS = _conversations()
SUITES = {
    "waza": _waza(),
    "vally": _vally(),
    "skill-up": _skill_up(),
    "tessl": _tessl(),
    "promptfoo": _promptfoo(),
    "skill-validator": _skill_validator(),
}


def write(project, files):
    project.skill("sum", description="Totals invoices.")
    project.write(".git/HEAD", "")
    for path, content in files.items():
        if not isinstance(content, str):
            content = json.dumps(content) if path.endswith(".json") else yaml.safe_dump(content)
        project.write(path, content)
