// What `ablate`, `optimize` or an audit found.
const SPLIT_JOBS = {
  learn: "To learn from",
  choose: "To choose a winner",
  untouched: "Untouched, to measure the gain",
};

function auditSections() {
  return data.audit_tables
    .toReversed()
    .map(([title, headings, rows]) => section(title, listing(headings, rows, "prose")));
}

function partCard(part) {
  const tone = { needed: "better", harmful: "worse" }[part.finding] ?? "inconclusive";
  const figures = el(
    "span.quiet",
    {},
    " ",
    dotted(`(${part.interval})`, `about ${plural(part.tokens, "token")}`),
  );
  const finding = [
    el("p", {}, badge(part.finding, tone), " ", el("strong", {}, part.change), figures),
    part.effect != null &&
      plot(tone, part.effect, [part.low, part.high], -1, `${part.change}, ${part.interval}`),
    part.cases.length > 0 && el("p.quiet", {}, `Needed by: ${part.cases.join(", ")}`),
  ];
  const text = [part.is_file && el("h3", {}, part.name), block(part.text.trim())];
  return el("div.card.part", {}, el("div", {}, text), el("div", {}, finding));
}

function partsSection({ not_shown, opening, parts }) {
  const kept =
    opening.trim() && el("div.card.part", {}, block(opening.trim()), el("p.quiet", {}, "Always kept"));
  return section("The skill, part by part", el("p.quiet", {}, not_shown), kept, parts.map(partCard));
}

function studySections() {
  if (!data.study) return null;
  const { parts, diff, entrants = [], split = {}, is_sound } = data.study;
  const edit = is_sound ? "The winning edit" : "The best edit, which was not shown to be better";
  const jobs = Object.entries(split).filter(([, names]) => names.length > 0);
  return [
    parts.length > 0 && partsSection(data.study),
    diff && section(parts.length ? "The shorter skill" : edit, el("div.card.change", {}, diffBlock(diff))),
    entrants.length > 0 &&
      section(
        "Entrants",
        listing(
          ["Version", "Fate"],
          entrants.map((each) => [each.name, each.fate]),
          "prose",
        ),
      ),
    jobs.length > 0 &&
      section(
        "How the cases were split",
        listing(
          ["Job", "Cases"],
          jobs.map(([job, names]) => [SPLIT_JOBS[job], names.join(", ")]),
          "prose",
        ),
      ),
  ];
}
