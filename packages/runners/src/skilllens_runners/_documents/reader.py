"""Reads a document from standard input, and prints its text as JSON. It runs alone, so it imports none of ours.

usage: reader.py SUFFIX [FOLDER OF LIBRARIES...]
"""

import io
import json
import sys
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

_MAX_UNPACKED_BYTES = 100_000_000
_MAX_CHARS = 1_000_000


class TooLarge(Exception):
    """The message names the limit."""


def _row(cells: Iterable[Any]) -> str:
    return "| " + " | ".join(" ".join(cell.text.split()) for cell in cells) + " |"


def _table(table: Any) -> Iterator[str]:
    yield "[table]"
    yield from (_row(row.cells) for row in table.rows)
    yield "[end of table]"


def _docx(content: bytes) -> Iterator[str]:
    import docx

    document = docx.Document(io.BytesIO(content))
    yield from _blocks(document)
    for section in document.sections:
        for label, part in (("header", section.header), ("footer", section.footer)):
            if not part.is_linked_to_previous:
                yield from (f"[{label}] {line}" for line in _blocks(part))


def _blocks(container: Any) -> Iterator[str]:
    """From the XML, since the library leaves out tracked insertions, content controls, text boxes and nested tables."""
    from docx.text.paragraph import Paragraph

    root = container._element
    for block in root.xpath(
        ".//w:p[not(ancestor::w:p or ancestor::w:tbl)] | .//w:tbl[not(ancestor::w:p or ancestor::w:tbl)]"
    ):
        if block.tag.endswith("}tbl"):
            rows = (
                [" ".join(_words(cell).split()) for cell in row.xpath("./w:tc | ./w:sdt")]
                for row in block.xpath("./w:tr | ./w:sdt//w:tr")
            )
            yield from ("[table]", *("| " + " | ".join(row) + " |" for row in rows), "[end of table]")
            continue
        style = Paragraph(block, container).style
        name = (style and style.name) or ""
        level = "1" if name == "Title" else name.removeprefix("Heading ")
        if text := _words(block).strip():
            yield (
                "#" * int(level) + " " if level.isdecimal() else "- " if name.startswith("List") else ""
            ) + text
        if block.xpath(".//w:drawing"):
            yield "[picture]"


def _words(element: Any) -> str:
    pieces = []
    for each in element.iter("{*}p", "{*}r"):
        # A text box is saved twice, once for older programs.
        if next(each.iterancestors("{*}Fallback"), None) is None:
            pieces.append("\n" if each.tag.endswith("}p") else each.text or "")
    return "".join(pieces)


def _xlsx(content: bytes) -> Iterator[str]:
    import openpyxl

    formulas, values = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=each) for each in (False, True)
    )
    for sheet, results in zip(formulas.worksheets, values.worksheets, strict=True):
        yield f"[sheet {sheet.title}]"
        # Some writers declare a wrong size, which would hide cells.
        sheet.reset_dimensions()
        results.reset_dimensions()
        for row, computed in zip(sheet.iter_rows(), results.iter_rows(), strict=True):
            cells = [_cell(*pair) for pair in zip(row, computed, strict=True) if pair[0].value is not None]
            if cells:
                yield " | ".join(cells)


def _cell(cell: Any, computed: Any) -> str:
    """A formula has a result only if a spreadsheet program has saved the file."""
    result = f" -> {computed.value}" if cell.data_type == "f" and computed.value is not None else ""
    return f"{cell.coordinate}: {getattr(cell.value, 'text', cell.value)}{result}"


def _pptx(content: bytes) -> Iterator[str]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(content)).slides, 1):
        yield f"[slide {number}]"
        yield from _shapes(slide.shapes, slide.shapes.title)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes and notes.text.strip():
            yield f"[notes] {notes.text}"


def _shapes(shapes: Iterable[Any], title: Any) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, title)
        elif getattr(shape, "has_table", False):
            yield from _table(shape.table)
        elif getattr(shape, "has_chart", False):
            yield "[chart]"
        elif shape.has_text_frame:
            text = shape.text_frame.text.replace("\v", "\n")
            yield from [f"# {text}" if shape == title else text] if text.strip() else ()
        elif hasattr(type(shape), "image"):
            yield "[picture]"


def _pdf(content: bytes) -> Iterator[str]:
    import pypdf

    for number, page in enumerate(pypdf.PdfReader(io.BytesIO(content)).pages, 1):
        yield f"[page {number}]"
        yield page.extract_text()


def _text(suffix: str, content: bytes) -> str:
    if suffix != "pdf":
        unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > _MAX_UNPACKED_BYTES:
            raise TooLarge(f"unpacked, it is past the limit of {_MAX_UNPACKED_BYTES:,} bytes")
    lines, size = [], 0
    for line in {"docx": _docx, "xlsx": _xlsx, "pptx": _pptx, "pdf": _pdf}[suffix](content):
        lines.append(line)
        if (size := size + len(line) + 1) > _MAX_CHARS:
            raise TooLarge(f"its text is past the limit of {_MAX_CHARS:,} characters")
    return "\n".join(lines).encode(errors="replace").decode()


def read(suffix: str, content: bytes) -> dict[str, str]:
    """The fields of a `Document`."""
    try:
        return {"text": _text(suffix, content)}
    except (TooLarge, MemoryError, ImportError) as error:
        return {"unread": str(error) or "reading it needs too much memory"}
    except Exception as error:
        # The libraries do not validate what they read, so a damaged file can raise anything.
        cause = f"{type(error).__name__}: {str(error)[:200]!a}"
        if type(error).__name__ in ("DependencyError", "FileNotDecryptedError", "LimitReachedError"):
            return {"unread": cause}
        return {"damage": f"it is not a valid .{suffix} file ({cause})"}


if __name__ == "__main__":
    sys.path += sys.argv[2:]
    print(json.dumps(read(sys.argv[1], sys.stdin.buffer.read())))
