// The first screen, and the sections below the grid.
function gateBanner() {
  const { kind, title } = data.standing;
  const caveat = ([heading, lines]) => [el("h3", {}, heading), el("ul", {}, lines.map((line) => el("li", {}, line)))];
  const total = ([title, figure, details]) => el("div", {}, el("dt", {}, title), el("dd.figure", {}, figure), el("dd.quiet", {}, details.join(", ")));
  return el(
    "section.banner",
    {},
    el("h1", {}, el(`span.mark.${kind}`, { "aria-hidden": "true" }, MARKS[kind]), data.study?.title ?? title),
    el("ul.reasons", {}, (data.study?.conclusion ?? data.why).map((reason) => el("li", {}, reason))),
    data.caveats.map(caveat),
    toGrade.length > 0 && el("p", {}, el("a", { href: "#grade" }, "Grade the replies yourself"), el("span.quiet", {}, ", without the judge's answers")),
    data.totals.length > 0 && el("dl.totals", {}, data.totals.map(total)),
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

function skillLink(skill, text, shown = "All cases") {
  return el("a", { href: "#cases", onclick: () => showOnly(skill, shown) }, text);
}

function verdictRow(each) {
  const moved = (cases, verb, shown) => cases.length > 0 && el("span", {}, skillLink(each.skill_name, `${plural(cases.length, "case")} ${verb}`, shown));
  const remarks = [moved(each.worse_cases, "fell", "Below the baseline"), moved(each.better_cases, "rose", "Above the baseline"), each.remarks.map((remark) => el("span", {}, remark))];
  const isMeasured = each.delta != null;
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, skillLink(each.skill_name, each.subject), " ", badge(each.verdict), el("div.quiet.remarks", {}, remarks)),
    el("td.number", {}, isMeasured && each.change),
    el("td.wide", {}, each.low != null && plot(each.verdict, each.delta, [each.low, each.high], -1, each.size)),
    el("td.detail", {}, isMeasured ? each.certainty : each.size),
  );
}

function verdictTable() {
  const headings = ["Skill", "Change", axis("−100%", "0", "+100%"), "Interval"];
  return data.verdicts.length > 0 && section("Against the baseline", table("table.figures", headings, data.verdicts.map(verdictRow)));
}

function rateCells(passes, scored, rate, interval) {
  const range = interval && `95%: ${percent(interval[0])} to ${percent(interval[1])}`;
  return [
    el("td.number", {}, interval ? percent(rate) : "n/a"),
    el("td.wide", {}, interval && plot("rate", rate, interval, 0, `${percent(rate)}, ${range}`)),
    el("td.detail", {}, interval ? `${range}, from ${passes} of ${scored}` : "nothing was scored"),
  ];
}

// The rate is the gate's, as in the headline. The interval leaves errors out, so it is not shown beside them.
function skillCells(skill) {
  const range = [skill.pass_rate, skill.best_pass_rate ?? skill.pass_rate];
  const cells =
    skill.errored && skill.interval
      ? [el("td.number", {}, skill.rate), el("td.wide", {}, plot("errored", skill.pass_rate, range, 0, skill.rate)), el("td.detail", {}, `${skill.passed} of ${skill.total}`)]
      : rateCells(skill.passed, skill.total, skill.pass_rate, skill.interval);
  const beside = present([skill.errored > 0 && `${skill.errored} errored`, skill.not_run > 0 && `${skill.not_run} not run`, skill.about]);
  if (beside.length) cells.at(-1).append(el("div.quiet", {}, beside.join("; ")));
  return cells;
}

function skillTable() {
  const skills = [...data.skills].sort((a, b) => (a.pass_rate ?? -1) - (b.pass_rate ?? -1));
  const rows = skills.map((each) => el("tr", {}, el("th", { scope: "row" }, skillLink(each.skill_name, each.subject)), skillCells(each)));
  return rows.length > 0 && section("Pass rate", table("table.figures", ["Skill", "Rate", axis("0", "50%", "100%"), "Interval"], rows));
}

function confusion(each) {
  const cell = (count, isWrong) => el(isWrong && count ? "td.number.wrong" : "td.number", {}, count);
  const row = (title, ...cells) => el("tr", {}, el("th", { scope: "row" }, title), cells);
  const misfire = (miss) => {
    const runs = trialsByCase.get(caseKey({ ...miss, skill_name: miss.of_skill || each.skill_name })).filter((trial) => trial.runner === each.runner);
    const wrong = runs.find((trial) => trial.arm === "candidate" && (miss.of_skill ? trial.route?.chosen === each.skill_name : trial.skill_triggered) === !miss.should_trigger);
    const what = `${miss.should_trigger ? "Missed" : "Fired wrongly"} in ${miss.misfired} of ${miss.runs}: `;
    return el("li", {}, el("span.quiet", {}, what), el("a", { href: linkTo(wrong ?? runs[0]) }, miss.query));
  };
  return el(
    "div.card.trigger",
    {},
    table("table.confusion", ["", "Fired", "Did not"], [
      row("Should fire", cell(each.true_positives), cell(each.false_negatives, true)),
      row("Should not", cell(each.false_positives, true), cell(each.true_negatives)),
    ]),
    el(
      "div",
      {},
      el("h3", {}, each.skill_name),
      el("p.quiet", {}, `${each.runner} · precision ${percent(each.precision)} · recall ${percent(each.recall)}`),
      each.unknown > 0 && el("p", {}, `${plural(each.unknown, "trial")} unknown, and left out: errored, cut short or not run.`),
      each.misfires.length ? el("ul", {}, each.misfires.map(misfire)) : !each.unknown && el("p", {}, "No query misfired."),
    ),
  );
}

function versionHistory() {
  const rows = Object.entries(data.history).flatMap(([skill, versions]) =>
    versions.map((each) =>
      el(
        "tr",
        {},
        el("th", { scope: "row" }, skill, " ", el("code.quiet", {}, each.skill_version.replace("sha256:", "").slice(0, 8)), el("span.quiet", {}, ` ${each.runner}, ${each.model ?? "model unresolved"}`)),
        rateCells(each.passes, each.n, each.pass_rate, each.ci),
      ),
    ),
  );
  return (
    rows.length > 0 &&
    section("Across versions", el("p.quiet", {}, "Every stored trial, oldest version first. Versions may have met different cases."), table("table.figures", ["Version", "Rate", axis("0", "50%", "100%"), "Interval"], rows))
  );
}

function remarks() {
  const fold = ([title, lines]) =>
    el("details", { open: !["Advice", "Reliability"].includes(title) }, el("summary", {}, title), el("ul", {}, lines.map((line) => el("li", {}, line))));
  return data.notes.length > 0 && section("About this run", el("div.card.about", {}, data.notes.map(fold)));
}

function overview() {
  const triggers = data.triggering.length > 0 && section("Triggering", data.triggering.map(confusion));
  return present([gateBanner(), studySections(), runnersSection(), verdictTable(), skillTable(), routingSection(), trialsByCase.size > 0 && caseGrid(), triggers, versionHistory(), remarks()]);
}
