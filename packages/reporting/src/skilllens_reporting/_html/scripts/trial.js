// One trial, beside one of the other arm.
function dollars(amount) {
  return `$${amount.toFixed(amount > 0 && amount < 0.0001 ? 6 : 4)}`;
}

function usage(trial) {
  return dotted(
    trial.model || "model unresolved",
    trial.tokens == null ? "tokens not measured" : plural(trial.tokens, "token"),
    trial.cost_usd == null ? "cost not measured" : dollars(trial.cost_usd),
    trial.user_cost_usd !== 0 &&
      `played user ${trial.user_cost_usd == null ? "not measured" : dollars(trial.user_cost_usd)}`,
    trial.latency_ms < 1000 ? `${trial.latency_ms} ms` : `${(trial.latency_ms / 1000).toFixed(1)} s`,
    trial.reward != null && `reward ${percent(trial.reward)}`,
    trial.reused_from && `reused from run ${trial.reused_from}`,
  );
}

function hookView(hook) {
  return step(
    "note",
    `Hook ${hook.name}: ${hook.outcome}`,
    hook.outcome !== "success",
    block(hook.stdout + hook.stderr),
  );
}

function armView(trial, siblings) {
  const repetitions = inArm(siblings, trial.arm);
  const marks = repetitions.length > 1 && [
    el("span.quiet", {}, `run ${trial.repeat_index + 1}`),
    el(
      "div.marks",
      {},
      repetitions.map((each) => mark(each, trial)),
    ),
  ];
  const status = badge(trial.status === "ungraded" ? "not graded" : trial.status, trial.status);
  return el(
    "article.card",
    {},
    el("div.arm", {}, el("h2", {}, hasBaseline ? trial.arm : "Trial"), status, marks),
    el("p.quiet", {}, usage(trial)),
    trial.notes.map((note) => el("p.quiet", {}, note)),
    trial.grades.filter((grade) => !grade.line).map(gradeView),
    el("h3", {}, "Checks"),
    checkList(trial),
    el("h3", {}, "Conversation"),
    conversation(trial),
    trial.hooks.map(hookView),
    leftBehind(trial),
  );
}

// Repetitions are independent, so any two may stand side by side. Where the case moved, the pair shows the move.
function counterpart(trial, siblings) {
  const others = siblings.filter((each) => each.arm !== trial.arm && each.status !== "unrun");
  const sameRunFirst = [...others.filter((each) => each.repeat_index === trial.repeat_index), ...others];
  const fall = fallOf(siblings);
  if (!fall) return sameRunFirst[0];
  const betterArm = fall > 0 ? "baseline" : "candidate";
  return trial.arm === betterArm ? worst(sameRunFirst) : best(sameRunFirst);
}

function skillChangeSection({ lines, others }) {
  return section(
    "SKILL.md, from baseline to candidate",
    lines.length
      ? el("div.card.change", {}, diffBlock(lines.join("\n")))
      : el("p.quiet", {}, "It is the same in both arms."),
    others.length > 0 && el("p.quiet", {}, `Other files that differ: ${others.join(", ")}`),
  );
}

function commandSection(command) {
  const text = el("pre.command", {}, command);
  // A CI system may serve the page without leave to use the clipboard.
  const copy = async ({ target }) => {
    try {
      await navigator.clipboard.writeText(command);
      target.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      target.textContent = "Selected";
    }
  };
  const needsAddress = command.endsWith('"${BASE_URL:?}"');
  const where = `From the folder in which the run started${needsAddress ? ", with BASE_URL set: no report holds that address" : ""}.`;
  return section(
    "Run this case again",
    el("div.copyable", {}, text, button("Copy", copy)),
    el("p.quiet", {}, where),
  );
}

function keyHint(key) {
  return el("kbd", { "aria-hidden": "true" }, key);
}

// The neighbours are those of the grid as it is filtered.
function pager(trial) {
  const at = placeInGrid(trial);
  const link = (match, rel, text, key) =>
    at >= 0 &&
    match &&
    el("a", { rel, href: linkTo(match.trial), "aria-keyshortcuts": key }, text, keyHint(key));
  return el(
    "nav",
    {},
    el("a", { href: linkToCases(), "aria-keyshortcuts": "Escape" }, "← Back to the cases", keyHint("Esc")),
    link(
      grid.matches.slice(0, at).findLast((match) => match.trial),
      "prev",
      "Previous",
      "k",
    ),
    link(
      grid.matches.slice(at + 1).find((match) => match.trial),
      "next",
      "Next",
      "j",
    ),
  );
}

function trialPage(trial) {
  const siblings = trialsByCase.get(caseKey(trial)).filter((each) => each.runner === trial.runner);
  const result = resultOf(trial);
  const pair = present([trial, counterpart(trial, siblings)]).sort((a, b) => b.arm.localeCompare(a.arm));
  const prompts = trial.prompts?.map((index) => block(data.texts[index]));
  return [
    pager(trial),
    el("h1", { tabindex: -1 }, el("bdi", {}, trial.case_name)),
    el(
      "p.quiet",
      {},
      dotted(
        trial.skill_name,
        result?.label,
        trial.runner,
        result?.rule,
        result?.file && `${result.file}:${result.line}`,
      ),
    ),
    prompts && el("section.prompt", {}, el("h2", {}, "Prompt"), highlight(el("div.card", {}, prompts))),
    highlight(
      el(
        "section.columns",
        {},
        pair.map((each) => armView(each, siblings)),
      ),
    ),
    Object.hasOwn(data.diffs, trial.skill_name) && skillChangeSection(data.diffs[trial.skill_name]),
    result && section("Your note", noteEditor(result)),
    result?.command && commandSection(result.command),
  ];
}
