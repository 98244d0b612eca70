// What the views of a run share.
function caseKey(item) {
  return JSON.stringify([item.skill_name, item.case_name]);
}

function linkTo(trial) {
  const parts = [trial.skill_name, trial.case_name, trial.runner, trial.arm, trial.repeat_index + 1];
  return `#trial/${parts.map(encodeURIComponent).join("/")}`;
}

function checksOf(trial) {
  return (trial.scores ?? []).flatMap((score) => score.checks.map((check) => ({ ...check, evaluator: score.evaluator })));
}

const trialsByCase = groupBy([...data.trials, ...data.not_run.map((trial) => ({ ...trial, status: "unrun" }))], caseKey);
const resultsByCase = groupBy(data.cases, caseKey);

function mark(trial, current) {
  const name = `${trial.arm} run ${trial.repeat_index + 1}: ${trial.status === "unrun" ? `not run, ${trial.reason}` : trial.status}`;
  const label = { title: name, "aria-label": name };
  if (trial.status === "unrun") return el("span.mark.unrun", { ...label, role: "img" }, MARKS.unrun);
  return el(`a.mark.${trial.status}`, { ...label, href: linkTo(trial), "aria-current": trial === current && "true" }, MARKS[trial.status]);
}
