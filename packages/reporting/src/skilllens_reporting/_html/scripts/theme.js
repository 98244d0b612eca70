// The page is light or dark as the system is, until the reader chooses.
function switchTheme() {
  const ofSystem = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (document.documentElement.dataset.theme || ofSystem) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = chosen;
  remember("theme", chosen);
}

document.documentElement.dataset.theme = recall("theme");
document.documentElement.classList.add("scripted");
