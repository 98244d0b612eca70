// The address decides the view, so each trial has a link and Back works.
const views = Object.fromEntries(["overview", "trial", "grading", "missing"].map((id) => [id, document.getElementById(id)]));
const trialsByLink = new Map(data.trials.map((trial) => [linkTo(trial), trial]));
let cameFrom = null;

function route() {
  const trial = trialsByLink.get(location.hash);
  views.missing.hidden = Boolean(trial) || !location.hash.startsWith("#trial/");
  const wasOverview = !views.overview.hidden;
  if (trial && wasOverview) cameFrom = { focus: document.activeElement, top: scrollY };
  views.grading.hidden = location.hash !== "#grade";
  views.overview.hidden = Boolean(trial) || !views.grading.hidden;
  views.trial.hidden = !trial;
  if (trial) {
    const isAnotherCase = wasOverview || views.trial.dataset.case !== caseKey(trial);
    views.trial.dataset.case = caseKey(trial);
    views.trial.replaceChildren(...trialPage(trial));
    views.trial.querySelector("h1").focus({ preventScroll: true });
    if (isAnotherCase) scrollTo(0, 0);
  } else if (!views.grading.hidden) {
    drawGrading();
  } else if (!wasOverview && cameFrom) {
    cameFrom.focus.focus({ preventScroll: true });
    scrollTo(0, cameFrom.top);
  }
}

addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, select") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && views.overview.hidden) location.hash = "#cases";
  if (!views.grading.hidden && !event.repeat && Object.hasOwn(GRADING_KEYS, event.key)) GRADING_KEYS[event.key][1]();
  if (!views.trial.hidden && ["j", "k"].includes(event.key)) views.trial.querySelector(`[aria-keyshortcuts=${event.key}]`)?.click();
  if (event.key === "/" && !views.overview.hidden && filters.search) {
    event.preventDefault();
    filters.search.focus();
  }
});
addEventListener("hashchange", route);

showHeader(`run ${data.run_id}`);
views.overview.append(...overview());
route();
