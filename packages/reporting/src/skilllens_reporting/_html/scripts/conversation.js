// What the agent said and did in one trial, and what it left behind.
const ROLES = { system: "System prompt", user: "User", assistant: "Assistant", note: "Note" };
const SHORT_CALL_CHARS = 1500;
const STEPS_AT_EACH_END = 5;
const FILES_SHOWN = 5;

function block(text) {
  return clipped(el("pre", {}, text || el("span.quiet", {}, "(empty)")), text);
}

function diffBlock(text) {
  const kinds = { "+": "added", "-": "removed", "@": "quiet" };
  const kindOf = (line) =>
    /^(---|\+\+\+) ([ab]\/|\/dev\/null)/.test(line) ? "quiet" : (kinds[line[0]] ?? "");
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => el(`span.${kindOf(line)}`, {}, line));
  return clipped(el("pre.diff", {}, lines), text);
}

function step(kind, title, isOpen, ...content) {
  return el(`details.turn.${kind}`, { open: isOpen }, el("summary", {}, title), content);
}

function messageView({ role, text }) {
  return step(role, ROLES[role], role !== "system", block(data.texts[text]));
}

function callView(call) {
  const [given, result] = [data.texts[call.arguments], data.texts[call.result]];
  const passages = call.passages.map(([name, index]) => [name, data.texts[index]]);
  const isShort = [given, result, passages].flat(2).join("").length < SHORT_CALL_CHARS;
  const action = call.action && el("span.quiet.action", {}, " · ", call.action.split("\n")[0]);
  return step(
    call.failed ? "tool.failed" : "tool",
    ["Tool call ", el("code", {}, call.tool), call.failed && " failed", action],
    isShort,
    given !== "{}" && block(given),
    passages.map(([name, text]) => [el("div.label", {}, el("code", {}, name)), block(text)]),
    el("div.label", {}, result == null ? "No result" : "Result"),
    result != null && block(result),
  );
}

function sessionView(events) {
  const hasTurns = events.at(-1)?.turn > 0;
  let turn = -1;
  const steps = events.map((event) => {
    const opensTurn = hasTurns && event.role === "user" && event.turn > turn;
    if (opensTurn) turn = event.turn;
    return [opensTurn && el("h4", {}, `Turn ${turn + 1}`), event.role ? messageView(event) : callView(event)];
  });
  return abridged(steps, "step", STEPS_AT_EACH_END, STEPS_AT_EACH_END);
}

function conversation({ sessions, output }) {
  if (!sessions?.length) return step("assistant", "Reply", true, block(data.texts[output]));
  return sessions.map((events, at) => [
    sessions.length > 1 && el("h4", {}, `Session ${at + 1}`),
    sessionView(events),
  ]);
}

function fileView(file) {
  const title = [
    el("code", {}, el("bdi", {}, file.path)),
    el("span.quiet", {}, ` ${plural(file.size, "byte")}`),
  ];
  const unshown = (why) => el("p.quiet", {}, `Not shown: ${why}.`);
  if (file.text != null) return step("file", title, true, block(data.texts[file.text]));
  if (file.image == null) return step("file", title, true, unshown(file.unshown));
  const onerror = ({ target }) => target.replaceWith(unshown("it is not a valid image"));
  return step("file", title, true, el("img", { src: data.texts[file.image], alt: file.path, onerror }));
}

function leftBehind(trial) {
  return [
    trial.git_changes != null && [el("h3", {}, "Git changes"), diffBlock(data.texts[trial.git_changes])],
    trial.files?.length > 0 && [
      el("h3", {}, "Files produced"),
      abridged(trial.files.map(fileView), "file", FILES_SHOWN),
    ],
    trial.more_files > 0 &&
      el(
        "p.quiet",
        {},
        `And ${number(trial.more_files)} more, which `,
        el("code", {}, "skill-lens runs export"),
        " writes.",
      ),
  ];
}
