// Long things are folded, so that what follows them stays within reach.
const MOST_LINES = 24;
const MOST_CHARS = 3000;
const MOST_ROWS = 12;

// `content` shows `text`. If that is long, only its start shows until the reader asks.
function clipped(content, text) {
  const lines = text.trimEnd().split("\n").length;
  if (lines <= MOST_LINES && text.length <= MOST_CHARS) return content;
  const size = lines > MOST_LINES ? plural(lines, "line") : plural(text.length, "character");
  const toggle = button(
    `Show all ${size}`,
    () => {
      const isOpen = box.classList.toggle("open");
      toggle.textContent = isOpen ? "Show less" : `Show all ${size}`;
      toggle.setAttribute("aria-expanded", isOpen);
      if (!isOpen && toggle.matches(":focus")) toggle.scrollIntoView({ block: "nearest" });
    },
    { "aria-expanded": "false" },
  );
  const box = el("div.clipped", {}, content, toggle);
  return box;
}

// The `first` and `last` few of a long list, with the rest folded between them.
function abridged(items, noun, first, last = 0) {
  const rest = items.slice(first, Math.max(first, items.length - last));
  if (rest.length < 3) return items;
  const fold = el("details.rest", {}, el("summary", {}, plural(rest.length, `more ${noun}`)), rest);
  return [items.slice(0, first), fold, items.slice(first + rest.length)];
}

// A table whose later rows are drawn when the reader asks.
function longTable(spec, headings, items, drawRow) {
  const shown = table(spec, headings, items.slice(0, MOST_ROWS).map(drawRow));
  const showAll = ({ target }) => {
    const rest = items.slice(MOST_ROWS).map(drawRow);
    for (const row of rest) shown.tBodies[0].append(row);
    target.parentNode.remove();
    rest[0].querySelector("a").focus();
  };
  return [
    shown,
    items.length > MOST_ROWS && el("p.more", {}, button(`Show all ${number(items.length)}`, showAll)),
  ];
}

// Opens every fold around `node`.
function unfold(node) {
  for (let parent = node.parentElement; parent; parent = parent.parentElement) {
    if (parent.matches("details")) parent.open = true;
    if (parent.matches(".clipped:not(.open)")) parent.lastChild.click();
  }
}
