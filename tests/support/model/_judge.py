"""Playing the judge."""

import json
import re

from ._steps import Call, Say


def verdicts(request, passed=True):
    """Grade each rubric id in the prompt. `passed` is a verdict, or a function from id to verdict."""
    ids = dict.fromkeys(re.findall(r"\br[1-9]\d*\b", request.prompt))
    assert ids, f"no rubric id in the prompt: {request.prompt!r}"
    checks = [
        {"id": id, "passed": passed(id) if callable(passed) else passed, "evidence": f"evidence for {id}"}
        for id in ids
    ]
    if request.output_tool:
        return Call(request.output_tool, {"checks": checks})
    return Say(json.dumps({"checks": checks}))
