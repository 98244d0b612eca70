// What the views of a run share.
const MARKS = { passed: "✓", failed: "✕", errored: "!", unrun: "·", ungraded: "–" };
const GRADE_TONES = { pass: "passed", fail: "failed", partial: "incomplete" };

const allTrials = [...data.trials, ...data.not_run.map((trial) => ({ ...trial, status: "unrun" }))];
const hasBaseline = allTrials.some((trial) => trial.arm === "baseline");
const trialsByCase = groupBy(allTrials, caseKey);
const resultsByCase = groupBy(data.cases, caseKey);

function caseKey(item) {
  return JSON.stringify([item.skill_name, item.case_name]);
}

// The result of the trial's case on its runner.
function resultOf(trial) {
  return resultsByCase.get(caseKey(trial))?.find((result) => result.runner === trial.runner);
}

function checksOf(trial) {
  return trial.scores.flatMap((score) =>
    score.checks.map((check) => ({ ...check, evaluator: score.evaluator })),
  );
}

function inArm(trials, arm) {
  return trials.filter((trial) => trial.arm === arm).sort((a, b) => a.repeat_index - b.repeat_index);
}

function scored(trials) {
  return trials.filter((trial) => trial.status === "passed" || trial.status === "failed");
}

// What a scored trial adds to its arm's rate, from 0 to 1.
function credit(trial) {
  const reward = resultOf(trial)?.pass_rule === "weighted" ? trial.reward : null;
  return reward ?? Number(trial.status === "passed");
}

function meanCredit(trials) {
  return trials.reduce((sum, trial) => sum + credit(trial), 0) / trials.length;
}

// How far one case on one runner is below its baseline. It is negative for a rise, and 0 if an arm has no result.
function fallOf(trials) {
  const [baseline, candidate] = ["baseline", "candidate"].map((arm) =>
    meanCredit(scored(inArm(trials, arm))),
  );
  return Number((baseline - candidate).toFixed(9)) || 0;
}

// The first of the scored trials with the most credit, or with the least.
function best(trials) {
  return scored(trials).sort((a, b) => credit(b) - credit(a))[0];
}

function worst(trials) {
  return scored(trials).sort((a, b) => credit(a) - credit(b))[0];
}

function mark(trial, current) {
  const state = trial.status === "unrun" ? `not run, ${trial.reason}` : trial.status;
  const name = `${trial.arm} run ${trial.repeat_index + 1}: ${state}`;
  const label = { title: name, "aria-label": name };
  if (trial.status === "unrun") return el("span.mark.unrun", { ...label, role: "img" }, MARKS.unrun);
  const link = { href: linkTo(trial), "aria-current": trial === current && "true" };
  return el(`a.mark.${trial.status}`, { ...label, ...link }, MARKS[trial.status]);
}
