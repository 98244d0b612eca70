// Cases by runner and arm. Rows are drawn a page at a time, which keeps a large run quick.
const ROWS_A_PAGE = 200;

const grid = {
  // Each row that passes the filter, with the trial that it opens.
  matches: [],
  limit: ROWS_A_PAGE,
  heading: el("h2", { tabindex: -1 }, "Cases"),
  count: el("span.quiet", { role: "status" }),
  body: el("div", {}),
};

const skillNames = [...new Set(caseRows.map((row) => row.skill_name))].sort();
const controls = {
  q: el("input", {
    type: "search",
    dir: "auto",
    placeholder: "Search cases and transcripts",
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
  }),
  show: el(
    "select",
    { "aria-label": "Result" },
    [...SHOWN].map(([value, { label }]) => el("option", { value }, label)),
  ),
  skill: el(
    "select",
    { "aria-label": "Skill" },
    ["", ...skillNames].map((value) => el("option", { value }, value || "All skills")),
  ),
};

const columns = [...groupBy(allTrials, (trial) => `${trial.arm} ${trial.runner}`).values()]
  .map(([{ runner, arm }]) => ({ runner, arm }))
  .sort((a, b) => a.runner.localeCompare(b.runner) || b.arm.localeCompare(a.arm));

function columnTitle({ runner, arm }) {
  if (!hasBaseline) return runner;
  return `${arm === "baseline" ? "Baseline" : "Candidate"} · ${runner}`;
}

// An address may name a choice that this report lacks, which is then ignored.
function setFilter(chosen) {
  if (Object.keys(filter).some((name) => filter[name] !== chosen[name])) grid.limit = ROWS_A_PAGE;
  filter.q = chosen.q;
  filter.show = SHOWN.has(chosen.show) ? chosen.show : "";
  filter.skill = skillNames.includes(chosen.skill) ? chosen.skill : "";
  for (const [name, control] of Object.entries(controls)) {
    if (control.value !== filter[name]) control.value = filter[name];
  }
  const { has, opens = (row) => row.opened } = SHOWN.get(filter.show);
  const finders = wordFinders();
  grid.matches = caseRows
    .filter((row) => ["", row.skill_name].includes(filter.skill) && has(row))
    .flatMap((row) => {
      const found = findIn(row, finders, opens(row));
      return found ? [{ row, ...found }] : [];
    });
}

function placeInGrid(trial) {
  return grid.matches.findIndex(
    ({ row }) => row.skill_name === trial.skill_name && row.case_name === trial.case_name,
  );
}

// Under the weighted rule a change is one of rewards, so the grid gives those.
function tally(trials) {
  const counted = scored(trials);
  const isWeighted = counted.length > 0 && resultOf(counted[0])?.pass_rule === "weighted";
  if (isWeighted) return el("span.tally", { title: "mean reward" }, percent(meanCredit(counted)));
  const passed = counted.filter((trial) => trial.status === "passed");
  return (
    trials.length > 1 && el("span.tally", {}, counted.length ? `${passed.length}/${counted.length}` : "n/a")
  );
}

function trialsCell(row, column) {
  const trials = inArm(
    row.trials.filter((trial) => trial.runner === column.runner),
    column.arm,
  );
  const marks = el(
    "div.marks",
    {},
    trials.map((trial) => mark(trial)),
  );
  return el(
    "td",
    { "data-label": columns.length > 1 && columnTitle(column) },
    el("div.runs", {}, tally(trials), marks),
  );
}

function tags(row) {
  const given = new Set(
    row.ran.flatMap((trial) => trial.grades.map((grade) => (grade.line ? "" : grade.verdict))),
  );
  const graded = (verdict) =>
    verdict ? badge(`graded ${verdict}`, GRADE_TONES[verdict]) : badge("statement graded", "");
  return present([noteOn(row) && badge("note", "new"), [...given].map(graded)]).map((tag) => [" ", tag]);
}

function gridRow({ row, trial, excerpt }) {
  const status =
    { unrun: trial ? "unfinished" : "not run", ungraded: "not graded" }[row.status] ?? row.status;
  const rule = row.results.length === 1 && row.results[0].rule;
  const cause = row.status !== "passed" && row.opened?.cause;
  const about = present([row.skill_name, row.results[0]?.label, rule, cause]);
  const title = [
    el("bdi", {}, trial ? el("a", { href: linkTo(trial) }, row.case_name) : row.case_name),
    el("span.tags", {}, tags(row)),
    el("div.quiet.line", { title: about.join(" · ") }, dotted(about)),
    excerpt && highlight(el("div.quiet.line.excerpt", {}, el("bdi", {}, excerpt))),
  ];
  return el(
    "tr",
    {},
    el("td.status", {}, el(`span.word.${row.status}`, {}, status)),
    el("th", { scope: "row" }, title),
    columns.map((column) => trialsCell(row, column)),
  );
}

function drawGrid() {
  const { matches, limit } = grid;
  const all = plural(caseRows.length, "case");
  grid.count.textContent = matches.length === caseRows.length ? all : `${number(matches.length)} of ${all}`;
  const rows = matches.slice(0, limit).map(gridRow);
  const cases = table("table.grid", ["Result", "Case", ...columns.map(columnTitle)], rows);
  const rest = el("span.quiet", {}, `${number(rows.length)} of ${number(matches.length)} shown`);
  const buttons = present([
    matches.length > limit && [button("Show more", () => focusRow(limit)), rest],
    caseRows.some(noteOn) && allNotesButton(),
  ]);
  fill(
    grid.body,
    rows.length ? el("div.scroll", {}, cases) : el("p.card.quiet", {}, "No case matches."),
    buttons.length > 0 && el("p.more.buttons", {}, buttons),
  );
}

// Nothing else is redrawn, so the focus stays where it is.
function redrawTags() {
  grid.body.querySelectorAll(".tags").forEach((place, at) => fill(place, tags(grid.matches[at].row)));
}

// Draws as far as the row, if need be. The focus goes to its mark with the address `href`, or else to its name.
function focusRow(at, href) {
  if (at >= grid.limit) {
    grid.limit = (Math.floor(at / ROWS_A_PAGE) + 1) * ROWS_A_PAGE;
    drawGrid();
  }
  const row = grid.body.querySelector("tbody").rows[at];
  const target =
    [...row.querySelectorAll("a.mark")].find((link) => link.hash === href) ?? row.querySelector("a");
  // A case that never ran has no link.
  if (!target) row.tabIndex = -1;
  (target ?? row).focus();
}

function caseGrid(onFilter) {
  const oninput = () => {
    setFilter({ q: controls.q.value, show: controls.show.value, skill: controls.skill.value });
    drawGrid();
    onFilter();
  };
  const filters = el("div.filters", { oninput }, Object.values(controls), grid.count);
  return el("section", { id: "cases" }, grid.heading, filters, grid.body);
}
