- id: skill-lens-lint
  name: skill-lens lint
  description: Check the skills whose SKILL.md or eval files changed.
  entry: skill-lens lint
  language: python
  files: (^|/)(SKILL\.md|skill-lens\.toml|(skill|bundle|evals)\.json|([^/]*\.)?eval\.ya?ml)$|(^|/)evals?/
  # In one process, a skill with several changed files is reported once.
  require_serial: true
