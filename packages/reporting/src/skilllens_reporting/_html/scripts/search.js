// Finding words in a case. All of them must be in its names, its note or one of its trials.
const EXCERPT_BEFORE = 30;
const EXCERPT_AFTER = 120;

function searchWords() {
  const literal = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return filter.q.split(/\s+/).filter(Boolean).map(literal);
}

// A function for each word, which says where a text has it. Many trials share a text, so each is read once.
function wordFinders() {
  return searchWords().map((word) => {
    const pattern = new RegExp(word, "iu");
    const places = new Map();
    return (text) => {
      if (!places.has(text)) places.set(text, text.search(pattern));
      return places.get(text);
    };
  });
}

// The system prompt is left out: it holds the skill, and so would match every case.
function textsOf(trial) {
  const events = (trial.sessions ?? []).flat().filter((event) => event.role !== "system");
  const files = trial.files ?? [];
  const shared = [
    trial.output,
    trial.prompts,
    events.map((event) => [
      event.text,
      event.arguments,
      event.passages?.map(([, index]) => index),
      event.result,
    ]),
    files.map((file) => file.text),
    trial.git_changes,
  ];
  return present([
    trial.error,
    trial.stop_note,
    present(shared).map((index) => data.texts[index]),
    trial.scores.filter((score) => score.errored || !score.checks.length).map((score) => score.detail),
    checksOf(trial).map((check) => [check.text, check.evidence]),
    events.map((event) => event.tool),
    files.map((file) => file.path),
    trial.hooks.map((hook) => [hook.stdout, hook.stderr]),
    trial.grades.map((grade) => grade.notes),
    trial.notes,
    trial.error && trial.stderr,
  ]);
}

// The trial to open, which is `preferred` if that has the words, and the text around the first. Null if none has them.
function findIn(row, finders, preferred) {
  if (!finders.length) return { trial: preferred };
  const reasons = row.trials.map((trial) => trial.reason);
  const own = present([row.skill_name, row.case_name, row.results[0]?.label, noteOn(row), reasons]);
  const isIn = (texts, find) => texts.some((text) => find(text) >= 0);
  const wanted = finders.filter((find) => !isIn(own, find));
  if (!wanted.length) return { trial: preferred };
  for (const trial of present([preferred, inArm(row.ran, "candidate"), inArm(row.ran, "baseline")])) {
    trial.texts ??= textsOf(trial);
    if (wanted.every((find) => isIn(trial.texts, find)))
      return { trial, excerpt: excerpt(trial.texts, wanted[0]) };
  }
  return null;
}

function excerpt(texts, find) {
  const text = texts.find((each) => find(each) >= 0);
  const start = Math.max(0, find(text) - EXCERPT_BEFORE);
  return `${start ? "…" : ""}${text.slice(start, find(text) + EXCERPT_AFTER)}`;
}

// Marks the words wherever `root` shows them, and unfolds those places.
function highlight(root) {
  if (!searchWords().length) return root;
  const pattern = new RegExp(`(${searchWords().join("|")})`, "iu");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes) {
    if (!pattern.test(node.data) || node.parentElement.closest(".system, .arm, button")) continue;
    unfold(node);
    const parts = node.data.split(pattern).map((part, at) => (at % 2 ? el("mark", {}, part) : part));
    node.replaceWith(fill(document.createDocumentFragment(), parts));
  }
  return root;
}
