// Whether each skill was loaded when it should be, and only then.
function confusionTable(each) {
  const cell = (count, isWrong) => el(isWrong && count ? "td.number.wrong" : "td.number", {}, count);
  const row = (title, ...cells) => el("tr", {}, el("th", { scope: "row" }, title), cells);
  return table(
    "table.confusion",
    ["", "Fired", "Did not"],
    [
      row("Should fire", cell(each.true_positives), cell(each.false_negatives, true)),
      row("Should not", cell(each.false_positives, true), cell(each.true_negatives)),
    ],
  );
}

function misfireItem(each, miss) {
  const key = caseKey({ skill_name: miss.of_skill || each.skill_name, case_name: miss.case_name });
  const trials = inArm(trialsByCase.get(key), "candidate").filter((trial) => trial.runner === each.runner);
  const fired = (trial) => (miss.of_skill ? trial.route?.chosen === each.skill_name : trial.skill_triggered);
  const wrong = trials.find((trial) => fired(trial) === !miss.should_trigger) ?? trials[0];
  const what = `${miss.should_trigger ? "Missed" : "Fired wrongly"} in ${miss.misfired} of ${miss.runs}: `;
  return el(
    "li",
    {},
    el("span.quiet", {}, what),
    el("a", { href: linkTo(wrong, NO_FILTER), dir: "auto" }, miss.query),
  );
}

function triggerCard(each) {
  const words = [
    el("h3", {}, each.skill_name),
    el(
      "p.quiet",
      {},
      dotted(each.runner, `precision ${percent(each.precision)}`, `recall ${percent(each.recall)}`),
    ),
    each.unknown > 0 &&
      el("p", {}, `${plural(each.unknown, "trial")} unknown, and left out: errored, cut short or not run.`),
    each.misfires.length > 0 &&
      el(
        "ul",
        {},
        each.misfires.map((miss) => misfireItem(each, miss)),
      ),
    !each.misfires.length && !each.unknown && el("p", {}, "No query misfired."),
  ];
  return el("div.card.trigger", {}, el("div", {}, words), confusionTable(each));
}

function triggeringSection() {
  if (!data.triggering.length) return null;
  const worstFirst = data.triggering.toSorted(
    (a, b) => b.misfires.length - a.misfires.length || b.unknown - a.unknown,
  );
  return section("Triggering", abridged(worstFirst.map(triggerCard), "skill", 6));
}
