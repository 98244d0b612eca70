"""What a skill's frontmatter and placeholders mean when no Claude Code is there to read them."""

import re
import shlex

from skilllens_records import SkillSnapshot

from ._conversation import Conversation

_MAX_LISTING_CHARS = 1_536
_PLACEHOLDER = re.compile(r"(\\?)\$(ARGUMENTS\[\d{1,9}\]|\w+)")


def listing(skill: SkillSnapshot) -> str:
    """What a model is told about a skill that it is offered."""
    return " - ".join(filter(None, (skill.description, skill.when_to_use)))[:_MAX_LISTING_CHARS]


def takes_arguments(skill: SkillSnapshot) -> bool:
    """In a skill that shows no sign of it, `$1` is a price or a piece of shell."""
    return skill.arguments is not None or "$ARGUMENTS" in skill.body


def instructions(skill: SkillSnapshot, conversation: Conversation) -> str:
    """The body, with the task in place of `$ARGUMENTS`, and its words in place of `$0`, `$1` and named arguments."""
    if not takes_arguments(skill):
        return skill.body
    values = _argument_values(skill.arguments or (), conversation.prompt)

    def fill(found: re.Match[str]) -> str:
        escape, name = found.groups()
        if name not in values:
            return found[0]
        return f"${name}" if escape else values[name]

    body = _PLACEHOLDER.sub(fill, skill.body)
    if body != skill.body:
        conversation.notes.append(f"the task was filled in as the arguments of the skill {skill.name}")
    return body


def _argument_values(names: tuple[str, ...], task: str) -> dict[str, str]:
    words = _words(task)
    values = dict.fromkeys(names, "") | dict(zip(names, words, strict=False))
    for position, word in enumerate(words):
        values[str(position)] = values[f"ARGUMENTS[{position}]"] = word
    return values | {"ARGUMENTS": task}


def _words(task: str) -> list[str]:
    try:
        return shlex.split(task)
    except ValueError:
        return task.split()  # A lone apostrophe opens no quotation.
