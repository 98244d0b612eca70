// A repository over time.
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

function aboutRun(index) {
  const run = data.runs[index];
  return present([run.date, run.commit, run.label]).join(" · ");
}

function chart({ title, points }) {
  const x = (at) => `${points.length > 1 ? (100 * at) / (points.length - 1) : 50}%`;
  const y = (rate) => `${100 - 100 * rate}%`;
  const level = (rate) => [
    svg("line", { x1: 0, x2: "100%", y1: y(rate), y2: y(rate) }),
    svg("text", { x: -40, y: y(rate), dy: 4 }, percent(rate)),
  ];
  const step = (point, at) =>
    at > 0 &&
    svg("line", { class: "step", x1: x(at - 1), y1: y(points[at - 1].rate), x2: x(at), y2: y(point.rate) });
  const change = (point, at) =>
    point.new_model && svg("line", { class: "switch", x1: x(at), x2: x(at), y1: 0, y2: "100%" });
  const dot = (point, at) =>
    svg(
      "circle",
      { cx: x(at), cy: y(point.rate), r: points.length > 60 ? 2 : 3.5 },
      svg("title", {}, `${percent(point.rate)} · ${aboutRun(point.run)} · ${point.model}`),
    );
  const label = `${title}: from ${percent(points[0].rate)} to ${percent(points.at(-1).rate)} over ${plural(points.length, "run")}`;
  return svg(
    "svg",
    { role: "img", "aria-label": label },
    [0, 0.5, 1].map(level),
    points.map(change),
    points.map(step),
    points.map(dot),
  );
}

// A table is drawn when it is first opened, since there may be thousands of rows in all.
function folded(summary, draw, open = false) {
  const details = el(
    "details",
    { open, ontoggle: () => details.children.length < 2 && details.append(draw()) },
    el("summary", {}, summary),
  );
  return details;
}

function skillCard(series) {
  const { title, points, cases } = series;
  const caseRow = (each) => [
    each.name,
    el(`span.word.${each.status}`, {}, each.status),
    aboutRun(each.run),
    data.runs[each.run].id,
  ];
  const runRow = (point) => [aboutRun(point.run), percent(point.rate), point.model, data.runs[point.run].id];
  return el(
    "div.card.trend",
    {},
    el("h3", {}, title, " ", points.length > 0 && el("span.quiet", {}, `${percent(points.at(-1).rate)} now`)),
    points.length > 0 && [
      chart(series),
      el(
        "div.dates.quiet",
        {},
        [points[0], points.at(-1)].map((point) => el("span", {}, aboutRun(point.run))),
      ),
    ],
    points
      .filter((point) => point.new_model)
      .slice(-5)
      .map((point) => el("p.quiet", {}, `The model became ${point.model}: ${aboutRun(point.run)}`)),
    folded(
      `Latest result of ${plural(cases.length, "case")}`,
      () => listing(["Case", "Result", "When", "Run"], cases.map(caseRow)),
      cases.some((each) => each.needs_attention),
    ),
    folded(plural(points.length, "run"), () =>
      listing(["When", "Pass rate", "Model", "Run"], points.map(runRow).reverse()),
    ),
  );
}

const ABOUT_POINTS =
  "Each point is the pass rate over the latest result of every case, so a rerun of one case moves only that case.";

showOverview(
  data.series.length > 0 && section("Pass rate", el("p.quiet", {}, ABOUT_POINTS), data.series.map(skillCard)),
  data.flakiest.length > 0 &&
    section(
      "Flakiest cases",
      listing(
        ["Case", "Trials that disagreed with the rest, on one version and model"],
        data.flakiest,
        "prose",
      ),
    ),
  data.costliest.length > 0 &&
    section("Costliest cases", listing(["Case", "Mean cost of a trial", "Trials"], data.costliest, "prose")),
);
