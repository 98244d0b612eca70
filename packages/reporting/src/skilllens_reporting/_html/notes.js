// A note for each case, which `benchmark --feedback` takes.
const NOTES_KEY = `skill-lens notes ${data.run_id}`;
const notes = new Map(withStorage(() => JSON.parse(localStorage.getItem(NOTES_KEY))) ?? []);

// A CI system may serve the page without storage. Notes then last until it is closed.
function withStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

function noteEditor(result) {
  const keep = (event) => {
    notes.set(caseKey(result), event.target.value);
    withStorage(() => localStorage.setItem(NOTES_KEY, JSON.stringify([...notes])));
  };
  return [
    el("textarea", { rows: 3, "aria-label": "Your note on this case", placeholder: "What should the next version do differently?", oninput: keep }, notes.get(caseKey(result))),
    el("p", {}, el("button", { type: "button", onclick: () => downloadNotes(result.skill_name) }, "Download feedback.json"), el("span.quiet", {}, ` with your notes on every case of ${result.skill_name}`)),
  ];
}

function downloadNotes(skill) {
  // Two names can share a slug, and a run that died has none. Neither may cost a note.
  const bySlug = groupBy(data.cases.filter((result) => result.skill_name === skill), (result) => result.slug || result.case_name);
  const joined = (results) => present([...new Set(results.map(caseKey))].map((key) => notes.get(key))).join("\n\n");
  const feedback = Object.fromEntries([...bySlug].map(([slug, results]) => [slug, joined(results)]));
  download("feedback.json", feedback);
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([`${JSON.stringify(content, null, 2)}\n`], { type: "application/json" }));
  el("a", { href, download: name }).click();
}
