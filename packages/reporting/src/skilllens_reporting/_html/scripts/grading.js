// Grading the rubric's statements by hand. Nothing that the judge said is on this view.
const GRADING_KEYS = {
  p: ["True: pass", () => giveGrade("pass")],
  f: ["False: fail", () => giveGrade("fail")],
  s: ["Skip", () => moveGrading(1)],
  b: ["Back", () => moveGrading(-1)],
  d: ["Download grades.json", downloadGrades],
};

// The order is a fixed shuffle, since that of the grid would give the judge's answer away.
const toGrade = data.trials
  .map((trial) => ({ trial, rank: scrambled(pathOf(trial)) }))
  .sort((a, b) => a.rank - b.rank)
  .flatMap(({ trial }) =>
    checksOf(trial)
      .filter((check) => check.evaluator === "judge")
      .map((line) => ({ trial, line, key: `grade ${data.run_id} ${pathOf(trial)}/${line.id}` })),
  );

const [gradesWarning, updateGradesWarning] = unsavedWarning("grade");
// Only their contents change from one statement to the next, so the focus stays on the button that was pressed.
const grading = {
  at: 0,
  lead: el("p.quiet", {}, "Is this true of what the agent did below?"),
  statement: el("h1", { tabindex: -1, "aria-live": "polite" }),
  progress: el("p.quiet", { role: "status" }),
  work: el("div", {}),
};

function scrambled(text) {
  return [...text].reduce((hash, letter) => Math.imul(hash ^ letter.codePointAt(0), 2654435761) >>> 3, 7);
}

function gradedItems() {
  return toGrade.filter((item) => recall(item.key));
}

function giveGrade(verdict) {
  if (toGrade[grading.at]) remember(toGrade[grading.at].key, verdict);
  moveGrading(1);
}

function moveGrading(steps) {
  grading.at = Math.max(0, Math.min(toGrade.length, grading.at + steps));
  drawStatement();
  scrollTo(0, 0);
}

function downloadGrades() {
  const entry = ({ trial, line, key }) => {
    const { skill_name, case_name, runner, arm, repeat_index } = trial;
    return {
      trial: { skill_name, case_name, runner, arm, repeat_index },
      line: line.id,
      verdict: recall(key),
    };
  };
  download("grades.json", { run_id: data.run_id, grades: gradedItems().map(entry) });
}

function drawProgress() {
  const item = toGrade[grading.at];
  fill(
    grading.progress,
    dotted(
      `${number(gradedItems().length)} graded`,
      item && `statement ${number(grading.at + 1)} of ${number(toGrade.length)}`,
      item && recall(item.key) && `you said ${recall(item.key)}`,
    ),
  );
}

function drawStatement() {
  const item = toGrade[grading.at];
  fill(grading.statement, el("bdi", {}, item ? item.line.text : "That is all"));
  grading.lead.hidden = !item;
  drawProgress();
  const next = [
    el("p", {}, "Download your grades. These commands store them, and measure the judge against them:"),
    el("pre.command", {}, "skill-lens grade --from grades.json\nskill-lens audit judge"),
  ];
  fill(
    grading.work,
    item
      ? el("article.card", {}, el("h2", {}, "Conversation"), conversation(item.trial), leftBehind(item.trial))
      : next,
  );
  // Folded, the calls leave the reply in view.
  for (const call of grading.work.querySelectorAll(".tool")) call.open = false;
  updateGradesWarning();
}

// It opens at the first statement without a grade.
function gradingPage() {
  const back = el("nav", {}, el("a", { href: linkToCases() }, "← The results, with the judge's answers"));
  if (!toGrade.length) {
    return [
      back,
      el("h1", { tabindex: -1 }, "Nothing to grade"),
      el("p", {}, "No judge decided a statement of a rubric in this run."),
    ];
  }
  const firstOpen = toGrade.findIndex((item) => !recall(item.key));
  grading.at = firstOpen < 0 ? toGrade.length : firstOpen;
  drawStatement();
  const buttons = Object.entries(GRADING_KEYS).map(([key, [text, action]]) =>
    button([text, keyHint(key)], action, { "aria-keyshortcuts": key }),
  );
  const question = el(
    "div.question",
    {},
    grading.lead,
    grading.statement,
    grading.progress,
    el("p.buttons", {}, buttons),
    gradesWarning,
  );
  return [back, question, grading.work];
}
