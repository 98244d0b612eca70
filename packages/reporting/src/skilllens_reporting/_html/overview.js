// The first screen, and the sections below the grid.
function gateBanner() {
  const { gate } = data;
  return el(
    `section.banner.${gate.passed ? "passed" : "failed"}`,
    {},
    el("h1", {}, gate.passed ? "Gate passed" : "Gate failed", data.partial && " (partial run)"),
    gate.reasons.length > 0 && el("ul.reasons", {}, gate.reasons.map((reason) => el("li", {}, reason))),
    el("p.quiet", {}, data.headline),
    data.spending.map((line) => el("p.quiet", {}, line)),
  );
}

// A point with its interval, on a scale from `least` to 1.
function plot(kind, value, [low, high], least, label) {
  const along = (x) => (100 * (x - least)) / (1 - least);
  return el(
    `div.plot.${kind}`,
    { role: "img", "aria-label": label, title: label },
    least < 0 && el("span.zero", {}),
    el("span.range", { style: { left: `${along(low)}%`, width: `${along(high) - along(low)}%` } }),
    el("span.point", { style: { left: `${along(value)}%` } }),
  );
}

function axis(...labels) {
  return el("span.axis", {}, labels.map((label) => el("span", {}, label)));
}

function skillLink(skill, text) {
  return el("a", { href: "#cases", onclick: () => showOnly(skill) }, text);
}

function verdictTable() {
  const rows = data.verdicts.map((each) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, skillLink(each.skill_name, each.subject)),
      el("td", {}, badge(each.verdict)),
      el("td.wide", {}, each.delta != null && plot(each.verdict, each.delta, [each.low, each.high], -1, each.size)),
      el("td.detail", {}, each.size, each.remarks.map((remark) => el("div.quiet", {}, remark))),
    ),
  );
  return rows.length > 0 && section("Against the baseline", table("table.figures", ["Skill", "Verdict", axis("−100%", "0", "+100%"), "Change"], rows));
}

function rateCells(passes, scored, rate, interval, extra) {
  const range = interval && `95%: ${percent(interval[0])} to ${percent(interval[1])}`;
  return [
    el("td.number", {}, interval ? percent(rate) : "n/a"),
    el("td.wide", {}, interval && plot("rate", rate, interval, 0, `${percent(rate)}, ${range}`)),
    el("td.detail", {}, interval ? `${passes} of ${scored} (${range})` : "nothing was scored", extra),
  ];
}

function skillTable() {
  const skills = [...data.skills].sort((a, b) => (a.measured_pass_rate ?? -1) - (b.measured_pass_rate ?? -1));
  const rows = skills.map((each) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, skillLink(each.skill_name, each.skill_name)),
      rateCells(each.passed, each.passed + each.failed, each.measured_pass_rate, each.interval, each.errored > 0 && el("div.quiet", {}, `${each.errored} errored, left out`)),
    ),
  );
  return rows.length > 0 && section("Pass rate", table("table.figures", ["Skill", "Rate", axis("0", "50%", "100%"), "Passed"], rows));
}

function confusion(each) {
  const cell = (count, isWrong) => el(isWrong && count ? "td.number.wrong" : "td.number", {}, count);
  const row = (title, ...cells) => el("tr", {}, el("th", { scope: "row" }, title), cells);
  const misfire = (miss) => {
    const runs = trialsByCase.get(caseKey({ ...each, ...miss })).filter((trial) => trial.runner === each.runner);
    const wrong = runs.find((trial) => trial.arm === "candidate" && trial.skill_triggered === !miss.should_trigger);
    const what = `${miss.should_trigger ? "Missed" : "Fired wrongly"} in ${miss.misfired} of ${miss.runs}: `;
    return el("li", {}, el("span.quiet", {}, what), el("a", { href: linkTo(wrong ?? runs[0]) }, miss.query));
  };
  return el(
    "div.card",
    {},
    el("h3", {}, each.skill_name, el("span.quiet", {}, ` on ${each.runner}: precision ${percent(each.precision)}, recall ${percent(each.recall)}`)),
    table("table.confusion", ["", "Fired", "Did not"], [
      row("Should fire", cell(each.true_positives), cell(each.false_negatives, true)),
      row("Should not", cell(each.false_positives, true), cell(each.true_negatives)),
    ]),
    el("ul", {}, each.misfires.map(misfire)),
  );
}

function versionHistory() {
  const rows = Object.entries(data.history).flatMap(([skill, versions]) =>
    versions.map((each) =>
      el(
        "tr",
        {},
        el("th", { scope: "row" }, skill, " ", el("code.quiet", {}, each.skill_version.replace("sha256:", "").slice(0, 8))),
        rateCells(each.passes, each.n, each.pass_rate, each.ci, el("div.quiet", {}, `${each.runner}, ${each.model ?? "model unresolved"}`)),
      ),
    ),
  );
  return (
    rows.length > 0 &&
    section("Across versions", el("p.quiet", {}, "Every stored trial, oldest version first. Versions may have met different cases."), table("table.figures", ["Version", "Rate", axis("0", "50%", "100%"), "Passed"], rows))
  );
}

function remarks() {
  const blocks = data.notes.map(([title, lines]) => [el("h3", {}, title), el("ul", {}, lines.map((line) => el("li", {}, line)))]);
  return blocks.length > 0 && section("About this run", el("div.card", {}, blocks));
}

function overview() {
  const triggers = data.triggering.length > 0 && section("Triggering", el("div.columns", {}, data.triggering.map(confusion)));
  return present([gateBanner(), verdictTable(), skillTable(), trialsByCase.size > 0 && caseGrid(), triggers, versionHistory(), remarks()]);
}
