// One trial, beside the same repetition of the other arm.
const FOLDED_FROM_CHARS = 1500;

function block(index) {
  return el("pre", {}, data.texts[index] || el("span.quiet", {}, "(empty)"));
}

function turn(kind, title, isOpen, ...content) {
  return el(`details.turn.${kind}`, { open: isOpen }, el("summary", {}, title), content);
}

function eventView(event) {
  if (event.role) {
    const title = { system: "System prompt", user: "User", assistant: "Assistant", note: "Note" }[event.role];
    return turn(event.role, title, event.role !== "system", block(event.text));
  }
  const isShort = data.texts[event.arguments].length + (data.texts[event.result] ?? "").length < FOLDED_FROM_CHARS;
  return turn(
    event.failed ? "tool.failed" : "tool",
    ["Tool call ", el("code", {}, event.tool), event.failed && " failed", event.action && el("span.quiet.action", {}, ` · ${event.action}`)],
    isShort,
    data.texts[event.arguments] !== "{}" && block(event.arguments),
    el("div.label", {}, event.result == null ? "No result" : "Result"),
    event.result != null && block(event.result),
  );
}

function conversation(trial) {
  if (!trial.sessions?.length) return turn("assistant", "Reply", true, block(trial.output));
  return trial.sessions.map((events, number) => [trial.sessions.length > 1 && el("h4", {}, `Session ${number + 1}`), turns(events)]);
}

function turns(events) {
  const opensTurn = (event, at) => events.at(-1).turn > 0 && event.role === "user" && !events.slice(0, at).some((each) => each.role === "user" && each.turn === event.turn);
  return events.map((event, at) => [opensTurn(event, at) && el("h4", {}, `Turn ${event.turn + 1}`), eventView(event)]);
}

function diffLines(lines) {
  const kinds = { "+": "added", "-": "removed", "@": "quiet" };
  return el("pre.diff", {}, lines.map((line) => el(`span.${kinds[line[0]] ?? ""}`, {}, line)));
}

function checkList(trial) {
  const item = (status, title, aside, evidence) =>
    el("li", {}, el(`span.mark.${status}`, { role: "img", "aria-label": status }, MARKS[status]), el("div", {}, el("div.claim", {}, title, "  ", el("span.quiet", {}, aside)), el("div.evidence", {}, evidence)));
  const aside = (check) => [check.id, check.weight !== 1 && `weight ${check.weight}`, check.score != null && `score ${check.score}`, !check.required && "not critical"].filter(Boolean).join(", ");
  const claim = (check) => (check.text ? `${check.passed ? "" : "Not met: "}${check.text}` : check.evidence);
  const items = present([
    trial.error && item("errored", "The trial broke", "", [trial.error, trial.stderr && el("pre", {}, trial.stderr)]),
    trial.stop_note && item("failed", trial.stop_note),
    trial.scores.filter((score) => score.errored || !score.checks.length).map((score) => item("errored", "Not decided", score.evaluator, score.detail)),
    checksOf(trial).sort((a, b) => a.passed - b.passed || b.required - a.required).map((check) => item(check.passed ? "passed" : "failed", claim(check), aside(check), check.text && check.evidence)),
  ]);
  return items.length ? el("ul.checks", {}, items) : el("p.quiet", {}, trial.status === "ungraded" ? "Not graded: this case has only a rubric, and no judge was set." : "This case has no checks.");
}

function fileView(file) {
  const title = [el("code", {}, file.path), el("span.quiet", {}, ` ${plural(file.size, "byte")}`)];
  const unshown = (why) => el("p.quiet", {}, `Not shown: ${why}.`);
  const onerror = ({ target }) => target.replaceWith(unshown("it is not a valid image"));
  if (file.image != null) return turn("file", title, true, el("img", { src: data.texts[file.image], alt: file.path, onerror }));
  return turn("file", title, true, file.text != null ? block(file.text) : unshown(file.unshown));
}

function usage(trial) {
  return [
    trial.model || "model unresolved",
    trial.tokens == null ? "tokens not measured" : plural(trial.tokens, "token"),
    trial.cost_usd == null ? "cost not measured" : `$${trial.cost_usd.toFixed(trial.cost_usd > 0 && trial.cost_usd < 0.0001 ? 6 : 4)}`,
    trial.user_cost_usd !== 0 && `played user ${trial.user_cost_usd == null ? "not measured" : `$${trial.user_cost_usd.toFixed(6)}`}`,
    trial.latency_ms < 1000 ? `${trial.latency_ms} ms` : `${(trial.latency_ms / 1000).toFixed(1)} s`,
    trial.reward != null && `reward ${trial.reward}`,
    trial.reused_from && `reused from run ${trial.reused_from}`,
  ].filter(Boolean).join(" · ");
}

function armView(trial, runs) {
  const hooks = trial.hooks.map((hook) => turn("note", `Hook ${hook.name}: ${hook.outcome}`, hook.outcome !== "success", el("pre", {}, hook.stdout + hook.stderr)));
  return el(
    "article.card",
    {},
    el("div.arm", {}, el("h2", {}, trial.arm), badge(trial.status), runs.length > 1 && el("div.marks", {}, runs.map((each) => mark(each, trial)))),
    el("p.quiet", {}, usage(trial)),
    trial.notes.map((note) => el("p.quiet", {}, note)),
    el("h3", {}, "Checks"),
    checkList(trial),
    el("h3", {}, "Conversation"),
    conversation(trial),
    hooks,
    trial.git_changes != null && [el("h3", {}, "Git changes"), diffLines(data.texts[trial.git_changes].trimEnd().split("\n"))],
    trial.files?.length > 0 && [el("h3", {}, "Files produced"), trial.files.map(fileView), trial.more_files > 0 && el("p.quiet", {}, `and ${trial.more_files} more`)],
  );
}

function diffView({ lines, others }) {
  return section(
    "SKILL.md, from baseline to candidate",
    lines.length ? diffLines(lines) : el("p.quiet", {}, "It is the same in both arms."),
    others.length > 0 && el("p.quiet", {}, `Other files that differ: ${others.join(", ")}`),
  );
}

function commandView(command) {
  const text = el("pre.command", {}, command);
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(command);
    target.textContent = "Copied";
  };
  const where = `From the folder in which the run started${command.endsWith('"${BASE_URL:?}"') ? ", with BASE_URL set: no report holds that address" : ""}.`;
  return section("Run this case again", el("div.copyable", {}, text, navigator.clipboard && el("button", { type: "button", onclick: copy }, "Copy")), el("p.quiet", {}, where));
}

// The neighbours are those of the grid as it is filtered.
function pager(trial) {
  const rows = matching.filter((row) => row.opened);
  const at = rows.findIndex((row) => row.skill === trial.skill_name && row.name === trial.case_name);
  const step = (row, rel, text, key) => at >= 0 && row && el("a", { rel, href: linkTo(row.opened), "aria-keyshortcuts": key }, text, el("kbd", { "aria-hidden": "true" }, key));
  return el("nav", {}, el("a", { href: "#cases" }, "← All cases"), step(rows[at - 1], "prev", "Previous", "k"), step(rows[at + 1], "next", "Next", "j"));
}

function trialPage(trial) {
  const siblings = trialsByCase.get(caseKey(trial)).filter((each) => each.runner === trial.runner);
  const result = resultsByCase.get(caseKey(trial))?.find((each) => each.runner === trial.runner);
  const arms = present(
    ["candidate", "baseline"].map((arm) => {
      const runs = siblings.filter((each) => each.arm === arm);
      const shown = runs.find((each) => each.repeat_index === trial.repeat_index && each.status !== "unrun");
      return shown && armView(shown, runs);
    }),
  );
  return present([
    pager(trial),
    el("h1", { tabindex: -1 }, trial.case_name),
    el("p.quiet", {}, [trial.skill_name, result?.label, trial.runner, `run ${trial.repeat_index + 1}`, result?.rule].filter(Boolean).join(" · ")),
    trial.prompts && el("section.prompt", {}, el("h2", {}, "Prompt"), trial.prompts.map(block)),
    el("section.columns", {}, arms),
    Object.hasOwn(data.diffs, trial.skill_name) && diffView(data.diffs[trial.skill_name]),
    result?.command && commandView(result.command),
    result && section("Your note", noteEditor(result)),
  ]);
}
