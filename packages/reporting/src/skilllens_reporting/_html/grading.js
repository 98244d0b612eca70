// Grading the rubric's statements by hand. Nothing that the judge said is on this view.
const GRADES_KEY = `skill-lens grades ${data.run_id}`;
const grades = new Map(withStorage(() => JSON.parse(localStorage.getItem(GRADES_KEY))) ?? []);

// The order is a fixed shuffle, since that of the grid would give the judge's answer away.
function scrambled(text) {
  return [...text].reduce((hash, letter) => Math.imul(hash ^ letter.codePointAt(0), 2654435761) >>> 3, 7);
}

const toGrade = data.trials
  .map((trial) => ({ trial, rank: scrambled(linkTo(trial)), lines: checksOf(trial).filter((check) => check.evaluator === "judge") }))
  .sort((a, b) => a.rank - b.rank)
  .flatMap(({ trial, lines }) => lines.map((line) => ({ trial, line, key: `${linkTo(trial)}/${line.id}` })));
let gradingAt = toGrade.findIndex((each) => !grades.has(each.key));
if (gradingAt < 0) gradingAt = toGrade.length;

function giveGrade(verdict) {
  if (verdict && toGrade[gradingAt]) {
    grades.set(toGrade[gradingAt].key, verdict);
    withStorage(() => localStorage.setItem(GRADES_KEY, JSON.stringify([...grades])));
  }
  moveGrading(1);
}

function moveGrading(step) {
  gradingAt = Math.max(0, Math.min(toGrade.length, gradingAt + step));
  drawGrading();
  scrollTo(0, 0);
}

function downloadGrades() {
  const entry = ({ trial: { skill_name, case_name, runner, arm, repeat_index }, line, key }) => ({ trial: { skill_name, case_name, runner, arm, repeat_index }, line: line.id, verdict: grades.get(key) });
  download("grades.json", { run_id: data.run_id, grades: toGrade.filter((each) => grades.has(each.key)).map(entry) });
}

const GRADING_KEYS = {
  p: ["True: pass", () => giveGrade("pass")],
  f: ["False: fail", () => giveGrade("fail")],
  s: ["Skip", () => giveGrade(null)],
  b: ["Back", () => moveGrading(-1)],
  d: ["Download grades.json", downloadGrades],
};

function drawGrading() {
  const item = toGrade[gradingAt];
  const button = ([key, [text, onclick]]) => el("button", { type: "button", onclick, "aria-keyshortcuts": key }, text, " ", el("kbd", { "aria-hidden": "true" }, key));
  const progress = `${grades.size} graded${item ? `; statement ${gradingAt + 1} of ${toGrade.length}` : ""}${grades.has(item?.key) ? `; you said ${grades.get(item.key)}` : ""}`;
  const view = document.getElementById("grading");
  view.replaceChildren(
    ...present([
      el("nav", {}, el("a", { href: "#cases" }, "← The results, with the judge's answers")),
      el("h1", { tabindex: -1 }, item ? item.line.text : "That is all"),
      el("p.quiet", { role: "status" }, progress),
      el("p.keys", {}, Object.entries(GRADING_KEYS).map(button)),
      item ? el("article.card", {}, conversation(item.trial), item.trial.files?.map(fileView)) : el("pre.command", {}, "skill-lens grade --from grades.json\nskill-lens audit judge"),
    ]),
  );
  view.querySelector("h1").focus({ preventScroll: true });
}
