// Cases by runner and arm. Rows are drawn a page at a time, which keeps a large run quick.
const ROWS_A_PAGE = 200;
const URGENCY = ["failed", "errored", "unrun", "passed"];
const filters = {};

const columns = [...groupBy([...trialsByCase.values()].flat(), (trial) => JSON.stringify([trial.runner, trial.arm])).values()]
  .map(([{ runner, arm }]) => ({ runner, arm }))
  .sort((a, b) => a.runner.localeCompare(b.runner) || b.arm.localeCompare(a.arm));

const caseRows = [...trialsByCase].map(([key, trials]) => {
  const results = resultsByCase.get(key) ?? [];
  const status = URGENCY.find((each) => results.some((result) => result.status === each)) ?? "unrun";
  const rate = (arm) => {
    const scored = trials.filter((trial) => trial.arm === arm && ["passed", "failed"].includes(trial.status));
    return scored.filter((trial) => trial.status === "passed").length / scored.length;
  };
  const mixed = rate("candidate") > 0 && rate("candidate") < 1;
  return { trials, results, status, mixed, fall: rate("baseline") - rate("candidate") || 0, skill: trials[0].skill_name, name: trials[0].case_name };
});
caseRows.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status) || b.fall - a.fall);

const SHOWN = {
  "All cases": () => true,
  Failed: (row) => row.status === "failed",
  Errored: (row) => row.trials.some((trial) => trial.status === "errored"),
  Passed: (row) => row.status === "passed",
  Unsteady: (row) => row.mixed,
  "Below the baseline": (row) => row.fall > 0,
};

function searchText(row) {
  const said = row.trials.flatMap((trial) => [trial.error, ...[trial.output, ...(trial.prompts ?? [])].map((index) => data.texts[index])]);
  return (row.text ??= [row.skill, row.name, row.results[0]?.label, ...new Set(said)].join("\n").toLowerCase());
}

function gridRow(row) {
  const opened = row.trials.find((trial) => trial.arm === "candidate" && trial.status === row.status && trial.status !== "unrun") ?? row.trials.find((trial) => trial.status !== "unrun");
  const cell = ({ runner, arm }) => {
    const runs = row.trials.filter((trial) => trial.runner === runner && trial.arm === arm).sort((a, b) => a.repeat_index - b.repeat_index);
    return el("td", { "data-label": columns.length > 1 && `${runner}, ${arm}` }, el("div.marks", {}, runs.map((trial) => mark(trial))));
  };
  const about = [row.skill, row.results[0]?.label, row.results.length === 1 && row.results[0].rule].filter(Boolean).join(" · ");
  return el(
    "tr",
    {},
    el("td.status", {}, el(`span.badge.${row.status}`, {}, row.status === "unrun" ? "not run" : row.status)),
    el("th", { scope: "row" }, opened ? el("a", { href: linkTo(opened) }, row.name) : row.name, el("div.quiet", {}, about)),
    columns.map(cell),
  );
}

function drawGrid(limit = ROWS_A_PAGE) {
  const words = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = caseRows.filter(
    (row) => SHOWN[filters.status.value](row) && ["", row.skill].includes(filters.skill.value) && words.every((word) => searchText(row).includes(word)),
  );
  const compares = columns.some((column) => column.arm === "baseline");
  const headings = columns.map(({ runner, arm }) => (compares ? [arm, el("div.quiet", {}, runner)] : runner));
  const more = matching.length > limit && el("p", {}, el("button", { type: "button", onclick: () => drawGrid(limit + 5 * ROWS_A_PAGE) }, "Show more"));
  const grid = matching.length ? table("table.grid", ["Result", "Case", ...headings], matching.slice(0, limit).map(gridRow)) : el("p.card.quiet", {}, "No case matches.");
  filters.count.textContent = `${Math.min(limit, matching.length).toLocaleString("en")} of ${plural(caseRows.length, "case")}`;
  filters.rows.replaceChildren(...present([grid, more]));
}

function showOnly(skill) {
  filters.skill.value = skill;
  drawGrid();
}

function caseGrid() {
  const redraw = { oninput: () => drawGrid() };
  const skills = [...new Set(caseRows.map((row) => row.skill))].sort();
  filters.search = el("input", { type: "search", placeholder: "Search cases, prompts and replies", "aria-label": "Search", ...redraw });
  filters.status = el("select", { "aria-label": "Result", ...redraw }, Object.keys(SHOWN).map((name) => el("option", {}, name)));
  filters.skill = el("select", { "aria-label": "Skill", ...redraw }, el("option", { value: "" }, "All skills"), skills.map((name) => el("option", { value: name }, name)));
  filters.count = el("span.quiet", { role: "status" });
  filters.rows = el("div.scroll", {});
  drawGrid();
  return el("section", { id: "cases" }, el("h2", {}, "Cases"), el("div.filters", {}, filters.search, filters.status, filters.skill, filters.count), filters.rows);
}
