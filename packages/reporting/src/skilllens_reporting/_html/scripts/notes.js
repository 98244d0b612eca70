// The reader's note on each case. A regrade shows the same trials, so it shares the notes of its run.
const NOT_SAVED =
  "This browser is not saving what you write here. Download it before you close or reload the page.";

function noteKey(item) {
  return `note ${data.notes_run_id} ${caseKey(item)}`;
}

function noteOn(item) {
  return recall(noteKey(item));
}

function allNotes() {
  return [...resultsByCase.values()]
    .map(([{ skill_name, case_name }]) => ({
      skill_name,
      case_name,
      note: noteOn({ skill_name, case_name }),
    }))
    .filter((each) => each.note);
}

function allNotesButton() {
  return button("Download all notes", () =>
    download("notes.json", { run_id: data.run_id, notes: allNotes() }),
  );
}

// The file that `benchmark --feedback` takes, which is about one skill.
function downloadFeedback(skill) {
  const cases = [...resultsByCase.values()]
    .map(([result]) => result)
    .filter((result) => result.skill_name === skill);
  // Two names can share a slug, which must not cost a note.
  const bySlug = groupBy(cases, (result) => result.slug || result.case_name);
  const entries = [...bySlug].map(([slug, results]) => [slug, present(results.map(noteOn)).join("\n\n")]);
  download("feedback.json", Object.fromEntries(entries));
}

// The function that comes with it brings it up to date.
function unsavedWarning(kind) {
  const warning = el("p.notice", { role: "alert" }, NOT_SAVED);
  const update = () => (warning.hidden = !hasUnsaved(kind));
  update();
  return [warning, update];
}

function noteEditor(result) {
  const [warning, updateWarning] = unsavedWarning("note");
  const oninput = ({ target }) => {
    remember(noteKey(result), target.value);
    updateWarning();
  };
  const hints = {
    "aria-label": "Your note on this case",
    placeholder: "What should the next version do differently?",
  };
  return [
    el("textarea", { id: "note", rows: 3, dir: "auto", ...hints, oninput }, noteOn(result)),
    warning,
    el(
      "p.buttons",
      {},
      allNotesButton(),
      button("Download feedback.json", () => downloadFeedback(result.skill_name)),
      el(
        "span.quiet",
        {},
        `The second has the notes on ${result.skill_name}, for `,
        el("code", {}, "benchmark --feedback"),
      ),
    ),
  ];
}
