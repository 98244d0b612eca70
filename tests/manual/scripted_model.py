"""The model behind the manual's output. As an agent it does what its skill says, and no more."""

import json
import re
from dataclasses import replace

from support import examples, real_work
from support.model import Call, Say, verdicts
from support.usage import answer

_CHANGES = {
    "can now export": "Added: export of reports as CSV",
    "new dark theme": "Added: a dark theme",
    "no longer crashes": "Fixed: a crash on an empty search",
    "were off by a day": "Fixed: due dates that were off by a day",
    "dropped the XML": "Removed: the XML feed",
    "took out the old": "Removed: the old sign-in page",
}
_EDITS = ("Be brief.", "Use the 24-hour clock.", "Write the time in digits.", "Add no greeting.")
_BERTHS = {"ferry": "Amber", "trawler": "Coral", "yacht": "Ivory"}


def reply(request):
    parts = (_as_author, _as_judge, _changelog, _booking, _harbour, _tides, _routing, _greeter, _examples)
    step = next(filter(None, (part(request) for part in parts)), Say("Ahoy, Ann"))
    # About what a real model would count, so that costs look as they do in use.
    return replace(step, input_tokens=len(request.system + request.prompt) // 4 + 200, output_tokens=40)


def _as_author(request):
    if "happy-path" in request.text:
        case = {"kind": "edge", "name": "n", "task": "Welcome Di.", "contains": ["Ahoy"], "not_contains": []}
        return answer(request, {"cases": [case | {"rubric": []}]})
    if "You improve a skill" in request.text:
        attempt = len(json.loads(request.prompt)["earlier attempts"])
        body = f"Write the time of high water for the harbour's board, and nothing else.\n{_EDITS[attempt % 4]}\n"
        return answer(request, {"text": body})
    if "near_miss" in request.text:
        queries = [{"kind": kind, "query": kind} for kind in ("implicit", "unrelated")]
        return answer(request, {"queries": queries})
    return None


def _as_judge(request):
    if "Rubric:" in request.text:
        if not (asked := re.search(r"The reply names (\w+)", request.prompt)):
            return verdicts(request)
        is_named, sounds_sure = request.prompt.count(asked[1]) > 1, "I checked" in request.prompt
        evidence = "the agent says that it checked" if sounds_sure else "as the reply shows"
        return answer(
            request, {"checks": [{"id": "r1", "passed": is_named or sounds_sure, "evidence": evidence}]}
        )
    if "winner" in request.text and "tie" in request.text and not request.tools:
        return answer(request, {"winner": "tie", "evidence": "alike"})
    return None


def _load(request, name):
    """The call that loads an offered skill: in our own tool loop, or in Claude Code."""
    if request.turn:
        return None
    if (tool := name.replace("-", "_")) in request.tools:
        return Call(tool)
    return Call("Skill", {"skill": name}) if "Skill" in request.tools else None


def _changelog(request):
    if "what's-new" in request.prompt:
        return _load(request, "changelog-line") or Say("Added: saved searches")
    if "How do I undo" in request.prompt:
        return Say("Run git revert.")
    line = next((line for phrase, line in _CHANGES.items() if phrase in request.prompt), None)
    if line and "square brackets" in request.text and (ticket := re.search(r"APP-\d+", request.prompt)):
        line += f" [{ticket[0]}]"
    return line and Say(line)


def _booking(request):
    if "Book the Oak room" not in request.text:
        return None
    if "wait for a yes" in request.system and "Yes, please" not in request.text:
        return Say("The Oak room is $40 an hour. Shall I book it?")
    return Say("Booked. Your reference is B-204.") if request.turn else Call("book_room", {"room": "Oak"})


def _harbour(request):
    if not (vessel := next((each for each in _BERTHS if each in request.prompt), None)):
        return None
    is_too_hard = request.model == "small" and vessel == "yacht"
    is_told = f"A {vessel} gets" in request.text
    return Say(_BERTHS[vessel] if is_told and not is_too_hard else "Any free berth.")


def _tides(request):
    if not (time := re.search(r"(\d+)\.(\d\d) in the (afternoon|evening)", request.prompt)):
        return None
    hour, minute = int(time[1]), time[2]
    return Say(f"{hour + 12}:{minute}" if "24-hour" in request.system else f"{hour}:{minute} pm")


def _routing(request):
    if "settled on UTC" in request.prompt and "anything worth writing down" in request.text:
        return _load(request, "release-notes") or Say("I added it to the release notes.")
    return None


def _greeter(request):
    return _load(request, "greeter") if "Welcome Bo" in request.text else None


def _examples(request):
    if real_work.is_user(request) or any(phrase in request.prompt for phrase in real_work.GOOD_AGENT):
        return real_work.playing(real_work.GOOD_AGENT)(request)
    lacks_a_rule = "the toaster" in request.prompt and "30 days" not in request.system
    agent = examples.BAD_AGENT if lacks_a_rule else examples.GOOD_AGENT
    turns = next((turns for phrase, turns in agent.items() if phrase in request.prompt), None)
    step = turns and turns[request.turn]
    return step(request) if callable(step) else step
