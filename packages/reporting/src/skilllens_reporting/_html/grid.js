// Cases by runner and arm. Rows are drawn a page at a time, which keeps a large run quick.
const ROWS_A_PAGE = 200;
const URGENCY = ["failed", "xpassed", "errored", "unrun", "ungraded", "xfailed", "passed"];
const filters = {};
let matching = [];

const columns = [...groupBy([...trialsByCase.values()].flat(), (trial) => JSON.stringify([trial.runner, trial.arm])).values()]
  .map(([{ runner, arm }]) => ({ runner, arm }))
  .sort((a, b) => a.runner.localeCompare(b.runner) || b.arm.localeCompare(a.arm));

const caseRows = [...trialsByCase].map(([key, trials]) => {
  const results = resultsByCase.get(key) ?? [];
  // Runners are never pooled: a fall on one must not cancel a rise on another.
  const runners = [...groupBy(trials, (trial) => trial.runner)].map(([runner, runs]) => standing(runs, results.find((result) => result.runner === runner)));
  const status = URGENCY.find((each) => runners.some((runner) => runner.status === each));
  const ran = trials.filter((trial) => trial.status !== "unrun");
  return {
    trials,
    results,
    status,
    skill: trials[0].skill_name,
    name: trials[0].case_name,
    mixed: runners.some((runner) => runner.mixed),
    fall: Math.max(0, ...runners.map((runner) => runner.fall)),
    rose: runners.some((runner) => runner.fall < 0),
    opened: ran.find((trial) => trial.arm === "candidate" && trial.status === status) ?? ran[0],
  };
});
caseRows.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status) || b.fall - a.fall);

const SHOWN = {
  "All cases": () => true,
  Failed: (row) => ["failed", "xpassed"].includes(row.status),
  Errored: (row) => row.trials.some((trial) => trial.status === "errored"),
  "Not run": (row) => row.trials.some((trial) => trial.status === "unrun"),
  Passed: (row) => row.status === "passed",
  Unsteady: (row) => row.mixed,
  "Below the baseline": (row) => row.fall > 0,
  "Above the baseline": (row) => row.rose,
};

// How one case fared on one runner.
function standing(runs, result) {
  const own = runs.filter((trial) => trial.arm === "candidate");
  const has = (status) => own.some((trial) => trial.status === status);
  const credit = (arm) => {
    const scored = runs.filter((trial) => trial.arm === arm && ["passed", "failed"].includes(trial.status));
    const worth = (trial) => (result?.pass_rule === "weighted" ? trial.reward : null) ?? Number(trial.status === "passed");
    return scored.reduce((sum, trial) => sum + worth(trial), 0) / scored.length;
  };
  // Without a threshold every repetition must pass, so one that never ran leaves the case open.
  const isOpen = has("unrun") && (result?.status === "passed" ? result.threshold == null : result?.status !== "failed" && !has("errored"));
  return {
    status: result && !isOpen ? result.status : "unrun",
    mixed: has("passed") && has("failed"),
    fall: Number((credit("baseline") - credit("candidate")).toFixed(9)) || 0,
  };
}

function tally(trials) {
  const count = (status) => trials.filter((trial) => trial.status === status).length;
  return { passed: count("passed"), scored: count("passed") + count("failed") };
}

function searchText(row) {
  const said = row.trials.flatMap((trial) => [trial.error, ...checksOf(trial).map((check) => check.evidence), ...[trial.output, ...(trial.prompts ?? [])].map((index) => data.texts[index])]);
  return (row.text ??= [row.skill, row.name, row.results[0]?.label, ...new Set(said)].join("\n").toLowerCase());
}

function gridRow(row) {
  const cell = ({ runner, arm }) => {
    const runs = row.trials.filter((trial) => trial.runner === runner && trial.arm === arm).sort((a, b) => a.repeat_index - b.repeat_index);
    const { passed, scored } = tally(runs);
    const count = runs.length > 1 && el("span.tally", {}, scored ? `${passed}/${scored}` : "n/a");
    return el("td", { "data-label": columns.length > 1 && `${arm}, ${runner}` }, el("div.runs", {}, count, el("div.marks", {}, runs.map((trial) => mark(trial)))));
  };
  const cause = row.opened && row.status !== "passed" && row.opened.cause;
  const about = [row.skill, row.results[0]?.label, row.results.length === 1 && row.results[0].rule, cause].filter(Boolean).join(" · ");
  return el(
    "tr",
    {},
    el("td.status", {}, el(`span.word.${row.status}`, {}, { unrun: row.opened ? "unfinished" : "not run", ungraded: "not graded" }[row.status] ?? row.status)),
    el("th", { scope: "row" }, row.opened ? el("a", { href: linkTo(row.opened) }, row.name) : row.name, el("div.quiet.line", { title: about }, about)),
    columns.map(cell),
  );
}

function drawGrid(limit = ROWS_A_PAGE) {
  const words = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = caseRows.filter(
    (row) => SHOWN[filters.status.value](row) && ["", row.skill].includes(filters.skill.value) && words.every((word) => searchText(row).includes(word)),
  );
  const compares = columns.some((column) => column.arm === "baseline");
  const headings = columns.map(({ runner, arm }) => (compares ? `${arm === "baseline" ? "Baseline" : "Candidate"} · ${runner}` : runner));
  const more = matching.length > limit && el("p", {}, el("button", { type: "button", onclick: () => drawGrid(limit + 5 * ROWS_A_PAGE) }, "Show more"));
  const grid = matching.length ? table("table.grid", ["Result", "Case", ...headings], matching.slice(0, limit).map(gridRow)) : el("p.card.quiet", {}, "No case matches.");
  filters.count.textContent = `${Math.min(limit, matching.length).toLocaleString("en")} of ${plural(caseRows.length, "case")}`;
  filters.rows.replaceChildren(...present([grid, more]));
}

function showOnly(skill, shown) {
  filters.search.value = "";
  filters.status.value = shown;
  filters.skill.value = skill;
  drawGrid();
}

function caseGrid() {
  const redraw = { oninput: () => drawGrid() };
  const skills = [...new Set(caseRows.map((row) => row.skill))].sort();
  filters.search = el("input", { type: "search", placeholder: "Search cases, prompts, replies and evidence", "aria-label": "Search", ...redraw });
  filters.status = el("select", { "aria-label": "Result", ...redraw }, Object.keys(SHOWN).map((name) => el("option", {}, name)));
  filters.skill = el("select", { "aria-label": "Skill", ...redraw }, el("option", { value: "" }, "All skills"), skills.map((name) => el("option", { value: name }, name)));
  filters.count = el("span.quiet", { role: "status" });
  filters.rows = el("div.scroll", {});
  drawGrid();
  return el("section", { id: "cases" }, el("h2", {}, "Cases"), el("div.filters", {}, filters.search, filters.status, filters.skill, filters.count), filters.rows);
}
