// Elements are only ever built from text nodes, so nothing that a model wrote can become markup.
const data = JSON.parse(document.getElementById("data").textContent);

// `spec` is a tag and its classes, such as "p.quiet". Children may be nested, and empty ones are left out.
function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

function section(title, ...children) {
  return el("section", {}, el("h2", {}, title), children);
}

function button(text, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, text);
}

function badge(word, tone = word) {
  return el(`span.badge.${tone}`, {}, word);
}

function table(spec, headings, rows) {
  const head = headings.map((text) => (text ? el("th", { scope: "col" }, text) : el("td", {})));
  return el(spec, {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows));
}

// It takes the focus, so that the arrow keys can scroll it.
function scrolling(content) {
  return el("div.scroll", { tabindex: 0 }, content);
}

// A table of plain cells, each row headed by its first. On a phone each cell shows its own label.
function listing(headings, rows, kind = "") {
  const row = ([first, ...rest]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, first),
      rest.map((cell, at) => el("td", { "data-label": headings[at + 1] }, cell)),
    );
  return scrolling(table(`table.listing.${kind}`, headings, rows.map(row)));
}

function percent(rate) {
  if (rate == null) return "n/a";
  // A half goes to the even number, as it does in the figures that Python worded.
  const rounded = (digits) =>
    (rate * 100).toLocaleString("en", { maximumFractionDigits: digits, roundingMode: "halfEven" });
  // 199 of 200 must not read as 100%.
  const telling = [0, 1, 2, 3].map(rounded).find((text) => text !== "0" && text !== "100");
  return `${telling ?? rounded(0)}%`;
}

function number(count) {
  return count.toLocaleString("en");
}

function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// Each part keeps its own direction, so that a right-to-left one does not reorder its neighbours.
function dotted(...parts) {
  return present(parts).map((part, at) => [at > 0 && " · ", el("bdi", {}, part)]);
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

function download(name, content) {
  const file = new Blob([`${JSON.stringify(content, null, 2)}\n`], { type: "application/json" });
  el("a", { href: URL.createObjectURL(file), download: name }).click();
}

// Puts what the scripts drew in the place of the summary that needs none.
function showOverview(...sections) {
  document.querySelector("header").append(button("Light / dark", switchTheme));
  document.getElementById("plain").replaceWith(...present(sections));
}
