// The address holds the view and the grid's filter, as in `#cases?q=refund&show=failed&skill=orders`.
// So a reload, Back and a shared link all show the same thing.
const NO_FILTER = { q: "", show: "", skill: "" };
const filter = { ...NO_FILTER };

function readAddress() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query.join("?"));
  const entries = Object.keys(NO_FILTER).map((name) => [name, given.get(name) ?? ""]);
  return { path: decoded(path), filter: Object.fromEntries(entries) };
}

// Paths are compared decoded, since chat programs and browsers each encode other characters.
function decoded(path) {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

// A chat program ends a link at a quote or a bracket, so those are encoded too.
function encoded(part) {
  return encodeURIComponent(part).replace(
    /['()!*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function address(parts, chosen) {
  const query = new URLSearchParams(Object.entries(chosen).filter(([, value]) => value)).toString();
  return `#${parts.map(encoded).join("/")}${query && "?"}${query}`;
}

function trialParts(trial) {
  return ["trial", trial.skill_name, trial.case_name, trial.runner, trial.arm, trial.repeat_index + 1];
}

function pathOf(trial) {
  return trialParts(trial).join("/");
}

function linkTo(trial, chosen = filter) {
  return address(trialParts(trial), chosen);
}

function linkToCases(chosen = filter) {
  return address(["cases"], chosen);
}
