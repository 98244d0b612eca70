"""The store leaves default values out, so a change of one would change what old stores say."""

import msgspec

from skilllens_records import Recording, Session, Trial


def defaults(kind):
    return {
        field.name: msgspec.to_builtins(
            field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        )
        for field in msgspec.structs.fields(kind)
        if not field.required
    }


def test_the_defaults_that_stores_rely_on():
    limits = {
        "timeout_seconds": 600,
        "max_turns": 50,
        "max_tokens": None,
        "max_file_bytes": 1_000_000,
        "max_files": 200,
        "max_total_bytes": 5_000_000,
    }
    usage = {
        "tokens": 0,
        "cost_usd": 0,
        "retry_cost_usd": 0,
        "user_cost_usd": 0,
        "usage_note": "",
        "cost_note": "",
    }
    not_empty = {
        Trial: {"role": "agent", "mode": "loaded", "limits": limits},
        Recording: {"usage": usage, "calls_known": True},
        Session: {},
    }
    unknown = {
        Trial: {
            "skill",
            "workspace",
            "scripts",
            "response_schema",
            "user",
            "user_runner",
            "requires",
            "container",
        },
        Recording: {"fault", "stop", "workspace"},
        Session: {"skill_triggered"},
    }
    for kind, expected in not_empty.items():
        assert {name: value for name, value in defaults(kind).items() if value} == expected
        assert {name for name, value in defaults(kind).items() if value is None} == unknown[kind]
