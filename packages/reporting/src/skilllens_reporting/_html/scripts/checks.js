// What decided one trial, and what people said of it.
function checkItem(status, claim, aside, ...details) {
  return el(
    "li",
    {},
    el(`span.mark.${status}`, { role: "img", "aria-label": status }, MARKS[status]),
    el("div", {}, el("div.claim", {}, claim, "  ", el("span.quiet", {}, aside)), details),
  );
}

function evidence(text) {
  return text && clipped(el("div.evidence", {}, text), text);
}

function gradeView(grade) {
  return el(
    "p.grade",
    {},
    badge(`graded ${grade.verdict}`, GRADE_TONES[grade.verdict]),
    el("span.quiet", {}, ` by ${grade.actor} on ${grade.graded_at.slice(0, 10)}`),
    grade.notes && [": ", el("bdi", {}, grade.notes)],
  );
}

function decidedItem(check, grades) {
  const aside = present([
    check.id,
    check.weight !== 1 && `weight ${check.weight}`,
    check.score != null && `score ${check.score}`,
    check.votes && `votes ${check.votes.join(" to ")}`,
    !check.required && "not critical",
  ]);
  return checkItem(
    check.passed ? "passed" : "failed",
    [check.text && !check.passed && "Not met: ", el("bdi", {}, check.text || check.evidence)],
    aside.join(", "),
    check.text && evidence(check.evidence),
    grades.filter((grade) => grade.line === check.id).map(gradeView),
  );
}

function checkList(trial) {
  const undecided = trial.scores.filter((score) => score.errored || !score.checks.length);
  const missesFirst = checksOf(trial).sort((a, b) => a.passed - b.passed || b.required - a.required);
  const items = present([
    trial.error &&
      checkItem("errored", "The trial broke", "", evidence(trial.error), trial.stderr && block(trial.stderr)),
    trial.stop_note && checkItem("failed", trial.stop_note),
    undecided.map((score) => checkItem("errored", "Not decided", score.evaluator, evidence(score.detail))),
    missesFirst.map((check) => decidedItem(check, trial.grades)),
  ]);
  if (items.length) return el("ul.checks", {}, items);
  const isUngraded = trial.status === "ungraded";
  return el(
    "p.quiet",
    {},
    isUngraded
      ? "Not graded: this case has only a rubric, and no judge was set."
      : "This case has no checks.",
  );
}
