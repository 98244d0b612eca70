"""What the judge is shown of a trial, and what it cannot be shown."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from skilllens_records import File, Image, Recording, ToolCall
from skilllens_schema import FileTarget, Rubric

from .._checks import files as _files

# About 75,000 tokens, which leaves room for the task and the reply in a context of 128,000.
_BYTES_IN_ALL = 300_000
_PRODUCED_FILES = 200
_MOST_IMAGES = 8
# In base 64 this is the 5 MB that Anthropic takes.
_IMAGE_BYTES = 3_750_000
_IMAGE_STARTS = {
    "png": rb"\x89PNG\r\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
}


class Block(NamedTuple):
    """One titled part of the material."""

    title: str
    text: str
    gap: Literal["cut", "unreadable", "text only"] | None = None
    """`cut`: there is evidence that is left out. `unreadable`: there is none. `text only`: of a document."""
    image: Image | None = None


def material(
    tasks: Sequence[str], rubric: Rubric, recording: Recording, *, shows_images: bool = False
) -> list[Block]:
    """The task and the reply are whole. The other blocks share an allowance."""
    blocks = [
        Block("task" if len(tasks) == 1 else f"task of session {number} of {len(tasks)}", task)
        for number, task in enumerate(tasks, 1)
    ]
    if rubric.expected:
        blocks.append(Block("what a good result looks like", rubric.expected))
    if rubric.activation:
        blocks.append(_activation(recording))
    work = list(_transcript(recording)) if rubric.transcript else []
    work += [
        Block(f"what the agent said in session {number}", "\n\n".join(session.messages()))
        for number, session in enumerate(recording.sessions[:-1], 1)
    ]
    work += _conversation(recording) or [
        Block(f"message {number} of the agent to the user, before its final reply", text)
        for number, text in enumerate(recording.earlier_messages, 1)
    ]
    shown = _within_allowance([*work, *_workspace(rubric, recording, _MOST_IMAGES if shows_images else 0)])
    reply = Block("the agent's final reply", recording.output)
    return [*blocks, *shown[: len(work)], reply, *shown[len(work) :]]


def _conversation(recording: Recording) -> list[Block]:
    """What was said between the task and the final reply, if the user spoke again."""
    said = []
    for event in recording.sessions[-1].events if recording.sessions else ():
        if isinstance(event, ToolCall):
            said += [(event.turn, "assistant", each) for each in event.subjects if event.action == "ask"]
        elif event.role in ("user", "assistant") and event.text.strip():
            said.append((event.turn, event.role, event.text))
    between = said[1 : -1 if recording.output.strip() else None]
    if not any(role == "user" for _, role, _ in between):
        return []
    return [
        Block(f"turn {turn + 1}, the {'user' if role == 'user' else 'agent'} says", text)
        for turn, role, text in between
    ]


def _within_allowance(blocks: Sequence[Block]) -> list[Block]:
    """Only the longest are cut, so that one huge result cannot push a later call out of sight."""
    encoded = [block.text.encode(errors="replace") for block in blocks]
    left = share = _BYTES_IN_ALL
    for done, size in enumerate(sorted(map(len, encoded))):
        share = left // (len(blocks) - done)
        if size > share:
            break
        left -= size
    return [
        block if len(whole) <= share else _cut(block.title, whole, share)
        for block, whole in zip(blocks, encoded, strict=True)
    ]


def _cut(title: str, whole: bytes, size: int) -> Block:
    shown = whole[:size].decode(errors="ignore")
    return Block(
        f"{title} (cut: only the first {len(shown.encode()):,} of {len(whole):,} bytes)", shown, "cut"
    )


def _activation(recording: Recording) -> Block:
    title = "whether the agent activated the skill that it was offered"
    seen = [session.skill_triggered for session in recording.sessions]
    if not seen or None in seen:
        return Block(title, "This was not recorded.", "unreadable")
    return Block(title, "It did." if any(seen) else "It did not.")


def _transcript(recording: Recording) -> Iterator[Block]:
    if not recording.calls_known:
        yield Block("tool calls (not recorded: the agent may have made any)", "", "unreadable")
    elif not recording.tool_calls:
        yield Block("tool calls (the agent made none)", "")
    for number, call in enumerate(recording.tool_calls, 1):
        yield from _call(f"tool call {number}", call)


def _call(title: str, call: ToolCall) -> Iterator[Block]:
    yield Block(
        f"{title}, arguments to {json.dumps(call.name)}", json.dumps(call.arguments, ensure_ascii=False)
    )
    if call.result is not None:
        yield Block(f"{title}, {'error' if call.failed else 'result'}", call.result)


def _workspace(rubric: Rubric, recording: Recording, most_images: int) -> Iterator[Block]:
    paths = (
        [file.path for file in recording.produced if not file.path.endswith(".pyc")]
        if rubric.produced
        else []
    )
    if rubric.produced:
        title, names = "the files that the agent made or changed", ", ".join(paths) or "nothing"
        if len(paths) > _PRODUCED_FILES:
            yield Block(f"{title} (cut: only the first {_PRODUCED_FILES} are shown below)", names, "cut")
        else:
            yield Block(title, names)
    produced = [FileTarget((path,)) for path in paths[:_PRODUCED_FILES]]
    images = 0
    for target in dict.fromkeys([*rubric.artifacts, *produced]):
        block = _file(target, recording.files, images + 1 if images < most_images else 0)
        images += block.image is not None
        yield block
    if rubric.produced and recording.git_changes:
        yield Block("the agent's commits, and the diff from where it started", recording.git_changes)


def _file(target: FileTarget, files: Sequence[File], image_number: int) -> Block:
    """`image_number` is 0 if no further image can be shown."""
    excuse = f"why file {json.dumps(_files.describe(target))} cannot be shown"
    try:
        file = _files.find(target, files)
        title = f"file {json.dumps(file.path)}"
        if image_number and (image := _as_image(file)):
            return Block(title, f"It is attached image number {image_number}.", image=image)
        if file.is_document:
            return Block(
                f"{title} (its text, without its look or pictures)", _files.read_text(file), "text only"
            )
        return Block(title, _files.read_text(file))
    except _files.Missing as reason:
        return Block(excuse, str(reason))
    except (_files.Unrecorded, _files.NotText) as reason:
        return Block(excuse, str(reason), "cut")
    except _files.Unreadable as reason:
        return Block(excuse, str(reason), "unreadable")


def _as_image(file: File) -> Image | None:
    content = file.content or b""
    kind = next((kind for kind, start in _IMAGE_STARTS.items() if re.match(start, content, re.DOTALL)), None)
    return Image(f"image/{kind}", content) if kind and file.size <= _IMAGE_BYTES else None
