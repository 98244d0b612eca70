"""Office files, PDFs and images, as assertions and the judge see them."""

import base64
import io
import json
import zipfile

import docx
import openpyxl
import pptx
import pytest

from support.model import Call, Say, verdicts

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def word():
    document = docx.Document()
    document.add_heading("Costs", 2)
    document.add_paragraph("Rent", style="List Bullet")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("May", "900"), strict=True):
        cell.text = text
    return saved(document)


def excel():
    book = openpyxl.Workbook()
    book.create_sheet("May").append([900, "=A1*2"])
    return saved(book)


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Costs", "Rent"
    slide.notes_slide.notes_text_frame.text = "Pause"
    return saved(deck)


def pdf():
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        "<< /Length 24 >>\nstream\nBT /F 9 Tf (Rent) Tj ET \nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    text, index = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{text}{index}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n".encode()


def bomb():
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(101_000_000))
    return stream.getvalue()


def case(name, **checks):
    return {"name": name, "task": "Look", "workspace": {"copy": [name]}} | checks


def with_files(project, cases, files):
    project.skill(cases=cases, files={f"evals/{name}": content for name, content in files.items()})


def test_assertions_read_a_document_s_text_with_its_structure(project):
    texts = {
        "a.docx": (word(), "## Costs\n- Rent\n[table]\n| May | 900 |\n[end of table]"),
        "a.XLSX": (excel(), "[sheet Sheet]\n[sheet May]\nA1: 900 | B1: =A1*2"),
        "a.pptx": (slides(), "[slide 1]\n# Costs\nRent\n[notes] Pause"),
        "a.pdf": (pdf(), "[page 1]\nRent"),
    }
    cases = [
        case(name, assertions=[{"kind": "equals", "value": text, "file": name}])
        for name, (_, text) in texts.items()
    ]
    with_files(project, cases, {name: content for name, (content, _) in texts.items()})
    result = project.report()
    assert (result.code, result.json["summary"]["passed"]) == (0, 4), result.stdout


def test_a_damaged_document_fails_even_a_ban_and_an_enormous_one_is_not_scored(project):
    files = {"cut.docx": word()[:2000], "text.pdf": b"Rent", "huge.docx": bomb()}
    cases = [
        case(name, assertions=[{"kind": "not_contains", "value": "Debt", "file": name}]) for name in files
    ]
    with_files(project, cases, files)
    result = project.report()
    assert [each["status"] for each in result.outcomes.values()] == ["failed", "failed", "errored"]
    assert (
        "cut.docx is damaged: it is not a valid .docx" in result.stdout
        and "past the limit of 100," in result.stdout
    )


def test_text_under_a_document_s_name_is_no_produced_document(project, model):
    checks = [{"kind": "file-produced", "file": "a.docx"}]
    project.skill(cases=[{"name": "a", "task": "Write", "workspace": {}, "assertions": checks}])
    model.script = [Call("write_file", {"path": "a.docx", "content": "Rent"}), Say("Done")]
    assert project.report(*model.flags).outcomes["a"]["status"] == "failed"


@pytest.mark.parametrize("runner", ["pydantic-ai", pytest.param("langchain", marks=pytest.mark.slow)])
def test_a_judge_is_shown_an_image_if_it_takes_them_and_otherwise_does_not_guess(project, model, runner):
    with_files(
        project,
        [case("a.png", judge={"rubric": ["The chart is blue"], "artifacts": ["a.png"]})],
        {"a.png": PNG},
    )
    model.script = verdicts

    def outcome(judge_model):
        project.config(judge=runner, judge_model=judge_model, judge_base_url=f"{model.url}/v1")
        return project.report().outcomes["a.png"], base64.b64encode(PNG).decode() in model.requests[-1].text

    (seeing, was_sent), (blind, was_sent_too) = outcome("openai:gpt-4o"), outcome("openai:text-only")
    assert (seeing["status"], was_sent, blind["status"], was_sent_too) == ("passed", True, "errored", False)
    assert 'a.png\\" cannot be shown' in json.dumps(blind["scores"])


def test_a_verdict_that_depends_on_a_document_s_look_is_an_error(project, model):
    rubric = {"rubric": ["It names the rent", "Its colours match"], "artifacts": ["a.pptx"]}
    with_files(project, [case("a.pptx", judge=rubric)], {"a.pptx": slides()})
    checks = [{"id": id, "evidence": "seen", "passed": True, "settled": id == "r1"} for id in ("r1", "r2")]
    model.script = lambda request: (
        Call(request.output_tool, {"checks": checks})
        if request.output_tool
        else Say(json.dumps({"checks": checks}))
    )
    project.config(judge="pydantic-ai", judge_model="openai:gpt-4o", judge_base_url=f"{model.url}/v1")
    result = project.report()
    assert "[notes] Pause" in model.requests[0].prompt
    assert result.outcomes["a.pptx"]["status"] == "errored" and "r2 could not be decided" in result.stdout


def test_text_in_nested_tables_tracked_changes_and_content_controls_is_read(project):
    document, namespace = docx.Document(), docx.oxml.ns.nsdecls("w")
    run = "<w:r><w:t>{}</w:t></w:r>"
    document.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0).text = "Nested"
    document.add_paragraph()._p.append(docx.oxml.parse_xml(f"<w:ins {namespace}>{run.format('New')}</w:ins>"))
    control = f"<w:sdt {namespace}><w:sdtContent><w:p>{run.format('Field')}</w:p></w:sdtContent></w:sdt>"
    document.element.body.insert(0, docx.oxml.parse_xml(control))
    text = "Field\n[table]\n| Nested |\n[end of table]\nNew"
    assertions = [{"kind": "equals", "value": text, "file": "a.docx"}]
    with_files(project, [case("a.docx", assertions=assertions)], {"a.docx": saved(document)})
    assert project.report().code == 0
