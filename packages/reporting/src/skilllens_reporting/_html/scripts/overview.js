// The sections below the banner, in their order.
function aboutSection() {
  if (!data.remarks.length) return null;
  const fold = ([title, lines]) => {
    const open = lines.length <= MOST_ROWS && !["Advice", "Reliability"].includes(title);
    return el(
      "details",
      { open },
      el("summary", {}, title),
      el(
        "ul",
        {},
        lines.map((line) => el("li", {}, line)),
      ),
    );
  };
  return section("About this run", el("div.card.about", {}, data.remarks.map(fold)));
}

function gradingInvitation() {
  if (!toGrade.length) return null;
  return el(
    "p.invitation.quiet",
    {},
    el("a", { href: "#grade" }, "Grade the replies yourself"),
    ", without the judge's answers",
  );
}

function overview(onFilter) {
  return [
    gradingInvitation(),
    auditSections(),
    studySections(),
    runnersSection(),
    verdictSection(),
    passRateSection(),
    routingSection(),
    caseRows.length > 0 && caseGrid(onFilter),
    triggeringSection(),
    historySection(),
    aboutSection(),
  ];
}
