"""Versions of a skill, made by editing its text in memory."""

import difflib
import json
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from skilllens_records import SkillSnapshot
from skilllens_schema import Skill, UserError

from .._planning.contents import as_file
from .._planning.skill_files import with_files

SKILL_FILE = "SKILL.md"
_CHARS_A_TOKEN = 4
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n.*?^---[ \t]*(\n|\Z)", re.DOTALL | re.MULTILINE)
_DESCRIPTION = re.compile(r"""^["']?description["']?[ \t]*:.*\n((?:[ \t]*\n)*[ \t]+\S.*\n)*""", re.MULTILINE)


class Section(NamedTuple):
    heading: str
    """Empty for text that is no section: what comes before the first, and a heading with nothing under it."""
    text: str


class SkillText(NamedTuple):
    """A `SKILL.md`, with `\\n` for line endings."""

    head: str
    body: str

    @classmethod
    def of(cls, content: bytes, name: str = SKILL_FILE) -> "SkillText":
        try:
            text = content.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            raise UserError(f"{name} is not UTF-8 text; save it as UTF-8") from error
        end = found.end() if (found := _FRONTMATTER.match(text)) else 0
        return cls(text[:end], text[end:])

    @property
    def text(self) -> str:
        return self.head + self.body

    def with_body(self, body: str) -> "SkillText":
        gap = self.body[: len(self.body) - len(self.body.lstrip("\n"))]
        return self._replace(body=f"{gap}{body.strip()}\n")

    def with_description(self, description: str) -> "SkillText":
        line = f"description: {json.dumps(' '.join(description.split()), ensure_ascii=False)}\n"
        head, count = _DESCRIPTION.subn(lambda _: line, self.head, 1)
        return self._replace(
            head=head if count else (self.head or "---\n---\n").replace("\n", f"\n{line}", 1)
        )

    def sections(self) -> list[Section]:
        """Each runs from its heading to the next, of any level."""
        from markdown_it import MarkdownIt

        lines, tokens = re.findall(r".*\n|.+", self.body), MarkdownIt().parse(self.body)
        headings = [
            (opening.map, words.content)
            for opening, words in zip(tokens, tokens[1:], strict=False)  # noqa: RUF007
            if opening.type == "heading_open" and opening.level == 0 and opening.map
        ]
        starts = [span[0] for span, _ in headings] + [len(lines)]
        found = [Section("", "".join(lines[: starts[0]]))]
        for (span, words), end in zip(headings, starts[1:], strict=True):
            has_text = any(line.strip() for line in lines[span[1] : end])
            found.append(Section((words or "(untitled)") * has_text, "".join(lines[span[0] : end])))
        return found


def text_of(skill: SkillSnapshot) -> SkillText:
    return SkillText.of(_saved(skill))


def edited(
    skill: SkillSnapshot, text: SkillText, *, without: Collection[str] = (), read: Skill | None = None
) -> SkillSnapshot:
    """`skill` with this text, saved as its file was. `read` is what the text says, if its frontmatter has changed."""
    saved = _saved(skill)
    content = text.text.replace("\n", "\r\n") if b"\r\n" in saved else text.text
    encoded = content.encode("utf-8-sig" if saved.startswith(b"\xef\xbb\xbf") else "utf-8")
    files = (as_file(SKILL_FILE, encoded) if file.path == SKILL_FILE else file for file in skill.files)
    skill = with_files(
        replace(skill, body=text.body.strip()), (file for file in files if file.path not in without)
    )
    return replace(skill, description=read.description, when_to_use=read.when_to_use) if read else skill


def changes(before: SkillSnapshot, after: SkillSnapshot) -> dict[str, tuple[bytes, bytes | None]]:
    """Each file that differs, as it was and as it is to be. `None` is no file."""
    new = {file.path: file for file in after.files}
    return {
        file.path: (file.content or b"", new[file.path].content if file.path in new else None)
        for file in before.files
        if file.path not in new or new[file.path].digest != file.digest
    }


def diff(before: SkillSnapshot, after: SkillSnapshot) -> str:
    return "".join(
        f"{line}\n" for path, pair in changes(before, after).items() for line in _diff_lines(path, *pair)
    )


def _diff_lines(path: str, old: bytes, new: bytes | None) -> Iterator[str]:
    was, now = (each.decode(errors="replace").splitlines() for each in (old, new or b""))
    return difflib.unified_diff(
        was, now, f"a/{path}", "/dev/null" if new is None else f"b/{path}", lineterm=""
    )


def tokens_in(text: str) -> int:
    return -(-len(text) // _CHARS_A_TOKEN)


def _saved(skill: SkillSnapshot) -> bytes:
    return next(file.content or b"" for file in skill.files if file.path == SKILL_FILE)
