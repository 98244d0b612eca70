// Tables of figures with their intervals: each skill's change, its pass rate, and its stored versions.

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
  return el(
    "span.axis",
    {},
    labels.map((label) => el("span", {}, label)),
  );
}

function skillLink(skill, text, show = "") {
  return el("a", { href: linkToCases({ show, skill }) }, text);
}

function figureRow(title, figure, drawing, detail) {
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, title),
    el("td.number", {}, figure),
    el("td.wide", {}, drawing),
    el("td.detail", {}, detail),
  );
}

function verdictRow(each) {
  const moved = (cases, verb) =>
    cases.length > 0 && skillLink(each.skill_name, `${plural(cases.length, "case")} ${verb}`, verb);
  const remarks = dotted(moved(each.worse_cases, "fell"), moved(each.better_cases, "rose"), each.remarks);
  const isMeasured = each.delta != null;
  return figureRow(
    [
      skillLink(each.skill_name, each.subject),
      " ",
      badge(each.verdict),
      el("div.quiet.remarks", {}, remarks),
    ],
    isMeasured && each.change,
    each.low != null && plot(each.verdict, each.delta, [each.low, each.high], -1, each.size),
    isMeasured ? each.certainty : each.size,
  );
}

function verdictSection() {
  if (!data.verdicts.length) return null;
  const headings = ["Skill", "Change", axis("−100%", "0", "+100%"), "Interval"];
  const about = el(
    "p.quiet",
    {},
    "From here on, the candidate is the version shown above, and the baseline is the skill as it stands.",
  );
  return section(
    "Against the baseline",
    data.study?.diff && about,
    longTable("table.figures", headings, data.verdicts, verdictRow),
  );
}

function rateHeadings(first) {
  return [first, "Rate", axis("0", "50%", "100%"), "Interval"];
}

function rateRow(title, rate, interval, basis, aside) {
  const range = `95%: ${percent(interval[0])} to ${percent(interval[1])}`;
  const drawing = plot("rate", rate, interval, 0, `${percent(rate)}, ${range}`);
  return figureRow(title, percent(rate), drawing, [`${range}, from ${basis}`, aside]);
}

function skillRow(skill) {
  const title = skillLink(skill.skill_name, skill.subject);
  const basis = `${number(skill.passed)} of ${plural(skill.total, skill.unit)}`;
  const beside = present([
    skill.errored > 0 && `${number(skill.errored)} errored`,
    skill.not_run > 0 && `${plural(skill.not_run, "trial")} not run`,
    skill.about,
  ]);
  const aside = el("div", {}, beside.join("; "));
  if (!skill.interval) return figureRow(title, "n/a", null, ["nothing was scored", aside]);
  if (!skill.errored) return rateRow(title, skill.pass_rate, skill.interval, basis, aside);
  // The rate is the gate's, as in the headline. The interval leaves errors out, so it is not shown beside them.
  const range = [skill.pass_rate, skill.best_pass_rate ?? skill.pass_rate];
  return figureRow(title, skill.rate, plot("errored", skill.pass_rate, range, 0, skill.rate), [basis, aside]);
}

function passRateSection() {
  if (!data.skills.length) return null;
  const skills = data.skills.toSorted((a, b) => (a.pass_rate ?? -1) - (b.pass_rate ?? -1));
  return section("Pass rate", longTable("table.figures", rateHeadings("Skill"), skills, skillRow));
}

function versionRow(each) {
  const version = each.skill_version.replace("sha256:", "").slice(0, 8) || "without it";
  const title = [
    skillLink(each.skill_name, each.skill_name),
    " ",
    el("code.quiet", {}, version),
    " ",
    each.role && badge(each.role, each.role === "this run" ? "new" : ""),
    el("div.quiet", {}, dotted(each.dates, each.runner, each.model || "model unresolved")),
  ];
  const aside =
    each.baseline_trials > 0 && el("div", {}, `${number(each.baseline_trials)} run as a baseline`);
  const basis = `${number(each.passes)} of ${plural(each.trials, "trial")}`;
  return rateRow(title, each.passes / each.trials, each.interval, basis, aside);
}

function historySection() {
  if (!data.history.length) return null;
  const about =
    "Here each stored trial counts once, under a person's grade if it has one. " +
    "The run's own figures weigh cases, and so can differ. Versions may have met different cases.";
  return section(
    "Across versions",
    el("p.quiet", {}, about),
    longTable("table.figures", rateHeadings("Version"), data.history, versionRow),
  );
}
