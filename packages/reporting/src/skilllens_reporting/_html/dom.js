// Elements are only ever built from text nodes, so nothing that a model wrote can become markup.
const data = JSON.parse(document.getElementById("data").textContent);
const MARKS = { passed: "✓", failed: "✕", errored: "!", unrun: "·", unfinished: "·", ungraded: "–" };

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
  // 199 of 200 must not read as 100%.
  const digits = [0, 1, 2, 3].find((count) => ![0, 100].includes(Number((rate * 100).toFixed(count))));
  return `${(rate * 100).toFixed(digits ?? 0)}%`;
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

function switchTheme() {
  const isDark = (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  document.documentElement.dataset.theme = isDark ? "light" : "dark";
}

function showHeader(words) {
  document.getElementById("top").append(el("strong", {}, "skill-lens"), el("span.quiet", {}, words), el("button", { type: "button", onclick: switchTheme }, "Light / dark"));
}
