// Elements are only ever built from text nodes, so nothing that a model wrote can become markup.
const data = JSON.parse(document.getElementById("data").textContent);
const MARKS = { passed: "✓", failed: "✕", errored: "!", unrun: "·" };

function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

function section(title, ...children) {
  return el("section", {}, el("h2", {}, title), children);
}

function table(spec, headings, rows) {
  const head = el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)));
  return el(spec, {}, el("thead", {}, head), el("tbody", {}, rows));
}

function badge(word) {
  return el(`span.badge.${word}`, {}, word);
}

function percent(rate) {
  if (rate == null) return "n/a";
  const whole = Math.round(rate * 100);
  // 199 of 200 must not read as 100%.
  return `${(whole === 0 || whole === 100) && whole !== rate * 100 ? (rate * 100).toFixed(1) : whole}%`;
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

function caseKey(item) {
  return JSON.stringify([item.skill_name, item.case_name]);
}

function linkTo(trial) {
  const parts = [trial.skill_name, trial.case_name, trial.runner, trial.arm, trial.repeat_index + 1];
  return `#trial/${parts.map(encodeURIComponent).join("/")}`;
}

const trialsByCase = groupBy([...data.trials, ...data.not_run.map((trial) => ({ ...trial, status: "unrun" }))], caseKey);
const resultsByCase = groupBy(data.cases, caseKey);

function mark(trial, current) {
  const name = `${trial.arm} run ${trial.repeat_index + 1}: ${trial.status === "unrun" ? `not run, ${trial.reason}` : trial.status}`;
  const label = { title: name, "aria-label": name };
  if (trial.status === "unrun") return el("span.mark.unrun", { ...label, role: "img" }, MARKS.unrun);
  return el(`a.mark.${trial.status}`, { ...label, href: linkTo(trial), "aria-current": trial === current && "true" }, MARKS[trial.status]);
}
