"""The keys that people write in `evals.json` and in trigger sets. A new dialect is a new entry here."""

from .._case import AssertionKind
from .foreign import Aliases

FILE: Aliases = {
    "cases": (
        "evals",
        "cases",
        "behavior_evals",
        "output_evals",
        "test_cases",
        "testCases",
        "tests",
        "scenarios",
        "eval_cases",
        "evaluations",
        "examples",
    ),
    "triggers": ("trigger_evals", "triggers", "trigger_tests", "trigger_cases", "queries"),
    "positives": ("should_trigger", "positive", "positives", "should_activate"),
    "negatives": ("should_not_trigger", "near_neighbor", "negative", "negatives", "should_not_activate"),
    "skill": ("skill_name", "skill"),
    "remarks": (
        "$schema",
        "schema",
        "schema_version",
        "version",
        "name",
        "description",
        "notes",
        "$comment",
        "drafted_by",
    ),
}

CASE: Aliases = {
    "id": ("id", "eval_id", "case_id"),
    "label": ("name", "eval_name", "title"),
    "prompt": (
        "prompt",
        "query",
        "question",
        "input",
        "task",
        "user_prompt",
        "user_input",
        "user_message",
        "request",
    ),
    "context": ("context",),
    "expected": (
        "expected_output",
        "ground_truth",
        "expected_result",
        "expected_outcome",
        "expected_answer",
        "reference",
    ),
    # Text is the expected output, and a list is statements.
    "behavior": ("expected_behavior", "expected_behaviors", "expected_behaviour", "expected"),
    "statements": ("assertions", "expectations", "checks", "rubric", "criteria", "success_criteria"),
    "vetoes": ("veto", "anti_expectations", "must_not"),
    "mechanical": ("selftune_assertions",),
    "phrases": ("must_include", "must_contain", "should_contain", "required"),
    "banned_phrases": ("must_not_include", "must_not_contain", "should_not_contain", "forbidden"),
    "patterns": ("required_regex", "must_match"),
    "banned_patterns": ("forbidden_regex", "must_not_match"),
    "files": ("files", "fixtures", "input_files"),
    "folder": ("fixture",),
    "tags": ("tags", "expected_checks", "type", "kind", "category", "invocation_type", "prompt_type"),
    "fires": (
        "should_trigger",
        "expected_trigger",
        "expected_activation",
        "should_activate",
        "shouldTrigger",
        "trigger",
    ),
    "winner": ("expected_skill", "expected_mission", "lead_skill"),
    "nested": ("execution",),
    "remarks": (
        "description",
        "note",
        "notes",
        "split",
        "source",
        "created_at",
        "skill_name",
        "timeout_ms",
        "reason",
        "rationale",
    ),
}

# In a repository's one routing file, these name the skill that should win.
ROUTED_WINNER = (*CASE["winner"], "expected", "expect")

STATEMENT: Aliases = {
    "text": ("text", "description", "check", "criterion", "assertion", "statement"),
    "type": ("type", "kind"),
    "operand": ("value", "pattern", "phrase", "regex"),
    "remarks": ("id", "name"),
}

# A type's kind, and whether it is negated. A statement of any other type goes to the judge.
TYPES: dict[str, tuple[AssertionKind, bool]] = {
    **dict.fromkeys(("contains", "contains_phrase", "output_contains"), ("contains", False)),
    **dict.fromkeys(("not_contains", "not_contains_phrase", "output_not_contains"), ("not_contains", False)),
    **dict.fromkeys(("regex", "contains_pattern", "matches", "output_matches"), ("regex", False)),
    **dict.fromkeys(("not_regex", "not_contains_pattern", "output_not_matches"), ("regex", True)),
    "equals": ("equals", False),
    "json_path": ("json-path", False),
    "tool_called": ("tool-used", False),
    "tool_not_called": ("tool-used", True),
}
