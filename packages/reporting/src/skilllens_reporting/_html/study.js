// What `ablate`, `optimize` or an audit found.
function partRow(part) {
  const tone = { needed: "better", harmful: "worse" }[part.finding] ?? "inconclusive";
  const label = `${part.change}, ${part.interval}`;
  return el(
    "div.card.part",
    {},
    el("div", {}, part.is_file && el("h3", {}, part.name), el("pre", { tabindex: 0 }, part.text)),
    el(
      "div",
      {},
      el("p", {}, el(`span.badge.${tone}`, {}, part.finding), " ", el("strong", {}, part.change), el("span.quiet", {}, ` ${part.interval} · about ${plural(part.tokens, "token")}`)),
      part.effect != null && plot(tone, part.effect, [part.low, part.high], -1, label),
      part.cases.length > 0 && el("p.quiet", {}, `Needed by: ${part.cases.join(", ")}`),
    ),
  );
}

function studySections() {
  const { study } = data;
  if (!study) return false;
  const entrant = (each) => el("li", {}, el("strong", {}, each.name), `: ${each.fate}`);
  const cases = ([job, names]) => names.length > 0 && el("li", {}, el("strong", {}, job), `: ${names.join(", ")}`);
  const findings = ([title, headings, rows]) => section(title, el("div.scroll", {}, table("table.runners.prose", headings, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell)))))));
  return [
    study.tables?.toReversed().map(findings),
    study.parts.length > 0 && section("The skill, part by part", el("p.quiet", {}, study.not_shown), study.opening && el("div.card.part", {}, el("pre", {}, study.opening), el("p.quiet", {}, "Always kept")), study.parts.map(partRow)),
    study.diff && section(study.parts.length ? "The shorter skill" : "The winning edit", el("div.card", {}, diffLines(study.diff.trimEnd().split("\n")))),
    study.entrants?.length > 0 && section("Entrants", el("ul.card.plain", {}, study.entrants.map(entrant))),
    study.split && section("How the cases were split", el("ul.card.plain", {}, Object.entries(study.split).map(cases))),
  ];
}
