// Which skill each query was for, and which one the agent chose. A cell lists its trials.
function routeName(name) {
  return name ?? "no skill";
}

function inRouteOrder(names) {
  return [...new Set(names)].sort((a, b) => (a === null) - (b === null) || a.localeCompare(b));
}

function routedItem(trial) {
  const query = data.texts[trial.prompts?.[0]] ?? trial.case_name;
  const link = el("a", { href: linkTo(trial, NO_FILTER), dir: "auto" }, query);
  return el("li", {}, link, el("span.quiet", {}, ` run ${trial.repeat_index + 1}`));
}

// `share` of its row's trials are in it, and it lists them in `opened`.
function heatCell(trials, share, opened) {
  const { expected, chosen } = trials[0].route;
  const label = `For ${routeName(expected)}, chose ${routeName(chosen)}: ${plural(trials.length, "trial")}`;
  const onclick = () => fill(opened, el("h4", {}, label), el("ul", {}, trials.map(routedItem)));
  const background = `color-mix(in srgb, var(--tone) ${Math.round(8 + 37 * share)}%, transparent)`;
  const attributes = { type: "button", "aria-label": label, title: label, style: { background }, onclick };
  return el(`button.${expected === chosen ? "passed" : "failed"}`, attributes, trials.length);
}

function heatMap([runner, trials]) {
  const byExpected = groupBy(trials, (trial) => trial.route.expected);
  const expected = inRouteOrder(byExpected.keys());
  const chosen = inRouteOrder([...expected, ...trials.map((trial) => trial.route.chosen)]);
  const opened = el("div.opened", { "aria-live": "polite" });
  const row = (wanted) => {
    const own = byExpected.get(wanted);
    const byChosen = groupBy(own, (trial) => trial.route.chosen);
    const cell = (found) => el("td", {}, found && heatCell(found, found.length / own.length, opened));
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, routeName(wanted)),
      chosen.map((name) => cell(byChosen.get(name))),
    );
  };
  const headings = ["Expected ↓  Chosen →", ...chosen.map((name) => el("span.upright", {}, routeName(name)))];
  const map = el("div.scroll", {}, table("table.heat", headings, expected.map(row)));
  return el("div.card", {}, el("h3", {}, runner), map, opened);
}

function routingSection() {
  if (!data.has_routing) return null;
  const routed = data.trials.filter((trial) => trial.route && trial.arm === "candidate");
  const about = el(
    "p.quiet",
    {},
    "Which skill each query was for, and which the agent chose. A cell opens its trials.",
  );
  return section(
    "Routing",
    about,
    el("div.columns", {}, [...groupBy(routed, (trial) => trial.runner)].map(heatMap)),
  );
}
