// Runners and models side by side, and their pass rate against their cost.
function costPlot(runners) {
  const costs = runners.map((each) => Math.log10(each.cost_per_pass_usd));
  const [least, most] = [Math.floor(Math.min(...costs) - 0.1), Math.ceil(Math.max(...costs) + 0.1)];
  const across = (cost) => (100 * (cost - least)) / (most - least);
  const point = (each, at) => {
    const { pass_rate: rate, interval } = each.results;
    const left = `${across(costs[at])}%`;
    const label = `${each.runner}: ${percent(rate)} at $${each.cost_per_pass_usd.toPrecision(2)} a pass`;
    return el(
      `div.${each.works ? "passed" : "failed"}`,
      { role: "img", "aria-label": label, title: label },
      el("span.whisker", {
        style: { left, bottom: `${100 * interval[0]}%`, height: `${100 * (interval[1] - interval[0])}%` },
      }),
      el("span.point", { style: { left, top: `${100 - 100 * rate}%` } }),
      el("span.name", { style: { left, top: `${100 - 100 * rate}%` } }, at + 1),
    );
  };
  const decades = Array.from({ length: most - least + 1 }, (_, step) => least + step);
  return el(
    "figure.card",
    {},
    el(
      "div.scatter",
      {},
      [0, 0.5, 1].map((rate) => el("span.level", { style: { top: `${100 - 100 * rate}%` } }, percent(rate))),
      decades.map((power) =>
        el(
          "span.tick",
          { style: { left: `${across(power)}%` } },
          `$${(10 ** power).toFixed(Math.max(0, -power))}`,
        ),
      ),
      runners.map(point),
    ),
    el(
      "figcaption.quiet",
      {},
      "Pass rate with its 95% interval, against the cost of a pass. Green meets the required pass rate.",
      el(
        "ol",
        {},
        runners.map((each) => el("li", {}, each.runner)),
      ),
    ),
  );
}

function runnersSection() {
  if (!data.runners) return null;
  const { headings, rows, figures, cheapest, answer } = data.runners;
  const withFigures = (cells) => cells.filter((_, at) => rows.some((each) => each[at] !== "n/a"));
  const row = ([name, ...cells]) => [[name, " ", name === cheapest && badge("cheapest", "passed")], ...cells];
  const priced = figures.filter((each) => each.cost_per_pass_usd > 0 && each.results.interval);
  const unplotted = figures.filter((each) => !priced.includes(each)).map((each) => each.runner);
  return section(
    "Runners and models",
    el("p.quiet", {}, answer),
    listing(withFigures(headings), rows.map(withFigures).map(row), "runners"),
    priced.length > 0 && [
      costPlot(priced),
      unplotted.length > 0 &&
        el("p.quiet", {}, `Not plotted, for want of a pass or a price: ${unplotted.join(", ")}`),
    ],
  );
}
