// The address decides the view, so each trial has a link and Back works. The keyboard keeps its place throughout.
const views = Object.fromEntries(
  ["overview", "trial", "grading"].map((id) => [id, document.getElementById(id)]),
);
const trialsByPath = new Map(data.trials.map((trial) => [pathOf(trial), trial]));
const runTitle = document.title;

// What is on the screen, and where the reader was on leaving the overview.
let shown = { address: null, view: "overview", trial: null };
let departure = null;

function go(target) {
  location.hash = target;
  route();
}

function route() {
  const { path, filter: chosen } = readAddress();
  const trial = trialsByPath.get(path);
  const before = shown;
  shown = {
    address: location.hash,
    view: trial ? "trial" : path === "grade" ? "grading" : "overview",
    trial,
  };
  const focused = document.activeElement;
  if (before.view === "overview" && shown.view !== "overview") departure = { focused, top: scrollY, trial };

  setFilter(chosen);
  for (const [name, view] of Object.entries(views)) view.hidden = name !== shown.view;
  const isLost = !trial && path.startsWith("trial/");
  document.getElementById("missing").hidden = !isLost;
  // The run's title holds its verdict, which someone who grades must not see.
  document.title = shown.view === "grading" ? `skill-lens: grading run ${data.run_id}` : runTitle;

  if (trial) return showTrial(trial, before.trial, focused);
  if (shown.view === "grading") return enter(fill(views.grading, gradingPage()));
  drawGrid();
  if (isLost) scrollTo(0, 0);
  else if (before.view !== "overview") comeBack(before.trial);
  else if (path === "cases" && grid.heading.isConnected) {
    grid.heading.scrollIntoView();
    grid.heading.focus({ preventScroll: true });
  }
}

function enter(view) {
  view.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function isSameCase(one, other) {
  return Boolean(one && other) && caseKey(one) === caseKey(other);
}

function showTrial(trial, previous, focused) {
  fill(views.trial, trialPage(trial));
  if (!isSameCase(trial, previous)) return enter(views.trial);
  // Another repetition was chosen, so the focus stays on its mark.
  const chosenMark = [...views.trial.querySelectorAll("a.mark")].find((link) => link.hash === focused.hash);
  (chosenMark ?? views.trial.querySelector("h1")).focus({ preventScroll: true });
}

// To the link that the reader left by or, if they have moved on to another case, to that one's row.
function comeBack(trial) {
  const { focused, top } = departure;
  scrollTo(0, top);
  const stayed = !trial || isSameCase(trial, departure.trial);
  const at = trial ? placeInGrid(trial) : -1;
  if (stayed && views.overview.contains(focused)) focused.focus();
  else if (at >= 0) focusRow(at, focused.matches(".mark") && focused.hash);
  else views.overview.querySelector("h1").focus();
}

function keepFilterInAddress() {
  history.replaceState(null, "", linkToCases());
  shown.address = location.hash;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { key } = event;
  if (key === "Escape" && shown.view !== "overview") return go(linkToCases());
  if (event.target.closest("input, textarea, select")) return;
  if (shown.view === "grading") {
    if (toGrade.length && !event.repeat && Object.hasOwn(GRADING_KEYS, key)) GRADING_KEYS[key][1]();
  } else if (key === "/" && controls.q.isConnected) {
    event.preventDefault();
    if (shown.view === "trial") go(linkToCases());
    controls.q.focus();
    controls.q.select();
  } else if (shown.view === "trial" && (key === "j" || key === "k")) {
    views.trial.querySelector(`[aria-keyshortcuts=${key}]`)?.click();
  }
}

// The view changes at once, before the next key, and also for a link to the address that is already there.
function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.hash);
}

// Another tab has written a note or a grade.
function onStorage() {
  if (shown.view === "grading" && toGrade.length) drawProgress();
  if (shown.view === "overview") redrawTags();
  const editor = shown.trial && document.getElementById("note");
  if (editor && editor.value !== noteOn(shown.trial)) editor.value = noteOn(shown.trial);
}

addEventListener("keydown", onKey);
addEventListener("click", onClick);
addEventListener("storage", onStorage);
addEventListener("hashchange", () => {
  if (location.hash !== shown.address) route();
});

showOverview(overview(keepFilterInAddress));
route();
