// Which skill each query was for, and which one the agent chose. A cell lists its trials.
function heatMap([runner, trials]) {
  const named = (side) => [...new Set(trials.map((trial) => trial.route[side]))];
  const inOrder = (names) => [...new Set(names)].sort((a, b) => (a === null) - (b === null) || a.localeCompare(b));
  const [expected, chosen] = [inOrder(named("expected")), inOrder([...named("expected"), ...named("chosen")])];
  const title = (name) => name ?? "no skill";
  const opened = el("div.opened", { "aria-live": "polite" });
  const link = (trial) => el("li", {}, el("a", { href: linkTo(trial) }, data.texts[trial.prompts?.[0]] ?? trial.case_name), el("span.quiet", {}, ` run ${trial.repeat_index + 1}`));
  const row = (wanted) => {
    const own = trials.filter((trial) => trial.route.expected === wanted);
    const cell = (got) => {
      const found = own.filter((trial) => trial.route.chosen === got);
      const label = `For ${title(wanted)}, chose ${title(got)}: ${plural(found.length, "trial")}`;
      const onclick = () => opened.replaceChildren(el("h3", {}, label), el("ul", {}, found.map(link)));
      const background = `color-mix(in srgb, var(--tone) ${Math.round(8 + (37 * found.length) / own.length)}%, transparent)`;
      return el("td", {}, found.length > 0 && el(`button.${wanted === got ? "passed" : "failed"}`, { type: "button", "aria-label": label, title: label, style: { background }, onclick }, found.length));
    };
    return el("tr", {}, el("th", { scope: "row" }, title(wanted)), chosen.map(cell));
  };
  const headings = [el("span", {}, "Expected \\ chosen"), ...chosen.map((name) => el("span.upright", {}, title(name)))];
  return el("div.card", {}, el("h3", {}, runner), el("div.scroll", {}, table("table.heat", headings, expected.map(row))), opened);
}

function routingSection() {
  const routed = data.trials.filter((trial) => trial.route && trial.arm === "candidate");
  return data.has_routing && section("Routing", [...groupBy(routed, (trial) => trial.runner)].map(heatMap));
}
