"""The keys that people write in `evals.json` and in trigger sets. A new dialect is a new entry here."""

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
        "testcases",
        "test_prompts",
        "functional_evals",
        "quality_evals",
        "behavioral_evals",
    ),
    "triggers": ("trigger_evals", "triggers", "trigger_tests", "trigger_cases", "trigger_queries", "queries"),
    "positives": (
        "should_trigger",
        "positive",
        "positives",
        "should_activate",
        "shouldTrigger",
        "positive_triggers",
        "should_fire",
    ),
    "negatives": (
        "should_not_trigger",
        "near_neighbor",
        "negative",
        "negatives",
        "should_not_activate",
        "shouldNotTrigger",
        "negative_triggers",
        "should_not_fire",
        "near_misses",
    ),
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
    "id": ("id", "eval_id", "case_id", "test_id"),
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
        "userPrompt",
        "user_query",
        "user_request",
        "input_prompt",
        "utterance",
    ),
    "context": ("context",),
    "expected": (
        "expected_output",
        "ground_truth",
        "expected_result",
        "expected_outcome",
        "expected_answer",
        "reference",
        "reference_answer",
        "expected_response",
        "expectedOutput",
    ),
    # Text is the expected output, and a list is statements.
    "behavior": (
        "expected_behavior",
        "expected_behaviors",
        "expected_behaviour",
        "expected_behaviours",
        "expectedBehavior",
        "expected",
    ),
    "statements": (
        "assertions",
        "expectations",
        "checks",
        "rubric",
        "criteria",
        "success_criteria",
        "pass_criteria",
        "acceptance_criteria",
        "grading_criteria",
        "evaluation_criteria",
    ),
    "vetoes": ("veto", "anti_expectations", "must_not", "should_not", "forbidden_behaviors", "anti_patterns"),
    "mechanical": ("selftune_assertions",),
    "phrases": ("must_include", "must_contain", "should_contain", "expected_contains", "required"),
    "banned_phrases": (
        "must_not_include",
        "must_not_contain",
        "should_not_contain",
        "expected_not_contains",
        "forbidden",
    ),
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
        "should_fire",
        "should_invoke",
        "expect_trigger",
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
        "drafted_by",
        "skill_name",
        "timeout_ms",
        "reason",
        "rationale",
    ),
}

# A case of one of these types asks whether the skill fires, so the skill must not be forced on it.
CASE_TYPE = ("type", "kind", "category")
ABOUT_TRIGGERING = (
    "trigger",
    "triggering",
    "activation",
    "should_trigger",
    "should_not_trigger",
)

# In a repository's one routing file, these name the skill that should win.
ROUTED_WINNER = (*CASE["winner"], "expected", "expect")

STATEMENT: Aliases = {
    "text": (
        "text",
        "description",
        "check",
        "criterion",
        "assertion",
        "statement",
        "expectation",
        "criteria",
    ),
    "type": ("type", "kind"),
    "operand": ("value", "pattern", "phrase", "regex"),
    "file": ("file", "path"),
    "remarks": ("id", "name"),
}

# These types hold their statement where the others hold a value.
JUDGED_TYPES = ("semantic", "llm", "llm_rubric", "llm_judge", "judge", "rubric")

# A type's kind, and whether it is negated. A statement of any other type goes to the judge.
TYPES: dict[str, tuple[str, bool]] = {
    **dict.fromkeys(("contains", "contains_phrase", "output_contains"), ("contains", False)),
    **dict.fromkeys(("not_contains", "not_contains_phrase", "output_not_contains"), ("not_contains", False)),
    **dict.fromkeys(("regex", "contains_pattern", "matches", "output_matches"), ("regex", False)),
    **dict.fromkeys(("not_regex", "not_contains_pattern", "output_not_matches"), ("regex", True)),
    "file_contains": ("contains", False),
    "file_not_contains": ("not_contains", False),
    "file_exists": ("file-exists", False),
    "equals": ("equals", False),
    "json_path": ("json-path", False),
    "tool_called": ("tool-used", False),
    "tool_not_called": ("tool-used", True),
}
