// The rows of the grid: how each case fared, and which of its trials tells most about that.
const URGENCY = ["failed", "xpassed", "errored", "unrun", "ungraded", "xfailed", "passed"];

const caseRows = [...trialsByCase.values()].map(caseRow);
caseRows.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status) || b.fall - a.fall);

// What the grid can be narrowed to, by the word in the address. `opens` is the trial that shows why a row is there.
const SHOWN = new Map([
  ["", { label: "All cases", has: () => true }],
  ["failed", { label: "Failed", has: (row) => ["failed", "xpassed"].includes(row.status) }],
  ["errored", { label: "Errored", has: (row) => row.errored, opens: (row) => row.errored }],
  ["unrun", { label: "Not run", has: (row) => row.ran.length < row.trials.length }],
  ["passed", { label: "Passed", has: (row) => row.status === "passed" }],
  ["unsteady", { label: "Unsteady", has: (row) => row.isUnsteady }],
  ["fell", { label: "Below the baseline", has: (row) => row.fallen, opens: (row) => row.fallen }],
  ["rose", { label: "Above the baseline", has: (row) => row.risen, opens: (row) => row.risen }],
  ["noted", { label: "With a note", has: noteOn }],
  ["graded", { label: "Graded by a person", has: (row) => row.graded, opens: (row) => row.graded }],
]);

function caseRow(trials) {
  const { skill_name, case_name } = trials[0];
  // Runners are never pooled: a fall on one must not cancel a rise on another.
  const runners = [...groupBy(trials, (trial) => trial.runner).values()]
    .map(onOneRunner)
    .sort((a, b) => b.fall - a.fall);
  const status = URGENCY.find((each) => runners.some((runner) => runner.status === each));
  const ran = trials.filter((trial) => trial.status !== "unrun");
  const fallen = runners[0].fall > 0 ? worst(runners[0].candidates) : null;
  const risen = runners.at(-1).fall < 0 ? best(runners.at(-1).candidates) : null;
  const typical = ran.find((trial) => trial.arm === "candidate" && trial.status === status);
  const telling = status === "errored" ? [typical, fallen] : [fallen, typical];
  return {
    skill_name,
    case_name,
    trials,
    ran,
    status,
    fallen,
    risen,
    results: resultsByCase.get(caseKey(trials[0])) ?? [],
    fall: Math.max(0, runners[0].fall),
    isUnsteady: runners.some((runner) => runner.isUnsteady),
    errored: ran.find((trial) => trial.status === "errored"),
    graded: ran.find((trial) => trial.grades.length > 0),
    opened: telling.find(Boolean) ?? ran[0],
  };
}

function onOneRunner(trials) {
  const result = resultOf(trials[0]);
  const candidates = inArm(trials, "candidate");
  const has = (status) => candidates.some((trial) => trial.status === status);
  // Without a threshold every repetition must pass, so one that never ran leaves the case open.
  const couldChange =
    result?.status === "passed" ? result.threshold == null : result?.status !== "failed" && !has("errored");
  return {
    candidates,
    status: !result || (has("unrun") && couldChange) ? "unrun" : result.status,
    isUnsteady: has("passed") && has("failed"),
    fall: fallOf(trials),
  };
}
