name: skill-lens
description: Run the evals of Agent Skills, and gate on the result.

inputs:
  path:
    description: "Skills, or folders to search, one on each line. Default: the working directory."
  working-directory:
    description: The folder to run in. Other paths are relative to it.
    default: .
  name:
    description: "Names the artifact and the cache. {paths} stands for a hash of path and working-directory."
    default: skill-lens-${{ github.job }}-${{ strategy.job-index }}-{paths}
  extras:
    description: Extras to install, such as langchain, one on each line.
  summary:
    description: Write the Markdown report to the job summary.
    default: "true"
  artifact:
    description: Upload the reports.
    default: "true"
  cache:
    description: Restore the store before the run, and save it afterwards.
    default: "true"
  set-up-sandbox:
    description: On a runner that GitHub hosts, install bubblewrap and let it start.
    default: "true"
  keep-runs:
    description: How many of the newest runs the cached store keeps.
    default: "20"
  comment:
    description: "Keep one comment on the pull request up to date, and mark failing cases. Needs pull-requests: write."
  import:
    description: Run nothing, and join the shards in these folders or globs, one on each line.

  # The flags of `skill-lens run`. An empty one is left to skill-lens.toml. A switch takes true or false.
  evals:
    description: Take the cases from this file or folder, not the skill's own.
  skill:
    description: Only these skills' cases, one on each line. The others stay as rivals.
  rivals:
    description: With all, each offered case has every skill under the paths beside its own.
  profile:
    description: Lay this table of profiles over the other settings.
  skip-tag:
    description: Leave out the cases with these tags, one on each line.
  skip-case:
    description: Leave out the cases whose name or label contains one of these, one on each line.
  last-failed:
    description: Only the cases whose latest stored result failed or errored.
  fail-fast:
    description: Start no more trials once a case has failed.
  shard:
    description: "I/N: run the Ith of N parts. Its artifact holds a store for import."
  label:
    description: What runs list and the trend call this run.
  quiet:
    description: Show only the failures and the result in the log.
  dry-run:
    description: Check everything, show the likely cost, and send no request.
  tag:
    description: Only cases with one of these tags, one on each line.
  case:
    description: Only cases whose name or label contains one of these, one on each line.
  runner:
    description: "The agents that run each case, one on each line. Default: fake, which is offline."
  model:
    description: "The models, as provider:name, one on each line. Default: openai:gpt-6-luna."
  base-url:
    description: Send model requests here, such as to a local server.
  judge:
    description: "The runner that grades rubrics. Default: fake, which grades nothing."
  judge-model:
    description: "The judge's model. Default: the agent's."
  judge-votes:
    description: "How often the judge is asked. The majority decides. Default: 1."
  user-model:
    description: "The model that plays a case's user. Default: the judge's."
  min-pass-rate:
    description: "The share of outcomes that must pass, from 0 to 1. Default: 1."
  pass-rule:
    description: "For eval.yaml: weighted or all-graders. Default: by where the file is."
  baseline:
    description: Also run each case without the skill (none), or with its earlier version from git (previous).
  baseline-ref:
    description: Compare with each skill as it is at the merge base of this revision and HEAD.
  baseline-skill-path:
    description: Compare with the skill in this folder.
  changed:
    description: Only skills that differ from the merge base of this revision and HEAD.
  repeat:
    description: "Trials of each case in each arm, or auto to spend only where the verdict is open. Default: 1."
  max-repeat:
    description: "The most that auto gives a case in each arm. Default: 12."
  fail-on-regression:
    description: Fail when a skill got worse, with at most a 5% chance of a false alarm.
  min-delta:
    description: Fail unless the pass rate is at least this much above the baseline's.
  infra-exit-code:
    description: "The exit code when only errored or unrun trials fail the gate. Default: 1."
  concurrency:
    description: "Trials in flight. Default: 1."
  timeout:
    description: "Seconds that one trial may take. Default: 600."
  max-spend:
    description: Start no trial once this many US dollars are spent.
  allow-scripts:
    description: Let the agent run the skill's bundled scripts, and run script checks, in a sandbox.
  product-sandbox:
    description: "Isolation of agent products: auto, which needs a sandbox, or off."
  script-sandbox:
    description: "Isolation of scripts: auto, which needs a sandbox, or off."
  allow-host:
    description: The servers that the agent and scripts may reach beside the model, one on each line.
  expose-login:
    description: The variables and home files whose real credentials a product gets, one on each line.
  image:
    description: The image of the container in which cases run. It needs allow-scripts.
  pass-env:
    description: The variables that the agent's shell, scripts and products get, one on each line.
  trust:
    description: "Trust the config file's servers, commands and permissions. Default: yes, unless they may be a fork's in a job with secrets."
  permissive:
    description: Grant an ACP agent's requests to reach outside the workspace. The sandbox still applies.
  keep-workspace:
    description: Keep each trial's folder, and list them.
  full-output:
    description: Show failing output and tool calls uncut.
  config:
    description: "The config file. Default: the nearest skill-lens.toml."
  json-output:
    description: Write the JSON report here, as well as to the artifact.
  junit-output:
    description: Write the JUnit report here, as well as to the artifact.
  markdown-output:
    description: Write the Markdown report here, as well as to the artifact.
  html-output:
    description: Write the HTML report here, as well as to the artifact.
  scorecard-output:
    description: Write the scorecard report here, as well as to the artifact.
  markdown-max-chars:
    description: Keep the Markdown within this many characters. The default fits a job summary.
    default: "250000"
  store:
    description: A store of your own, such as a committed one. It is neither cached nor pruned.
  no-store:
    description: Keep nothing.
  resume:
    description: "Finish the latest run of the same plan: only missing and errored trials run."
  reuse:
    description: Take stored trials and verdicts that match, and score them afresh.
  offline:
    description: Like reuse, with no request and no key. A trial that is not stored is errored.
  json:
    description: Print the report to the log as JSON.
  otel:
    description: "Send a trace of each trial to the collector that the step's OTEL_* variables name. Installs the otel extra."
  scheduler:
    description: Run trials on the Dask cluster at this address, or on local:N new workers. Installs the dask extra.

outputs:
  exit-code:
    description: The exit code of skill-lens. Empty if it could not be installed.
    value: ${{ steps.run.outputs.exit-code || steps.prepare.outputs.exit-code }}
  reports:
    description: The folder that holds report.html, report.json, junit.xml, report.md and scorecard.md.
    value: ${{ steps.prepare.outputs.reports }}

runs:
  using: composite
  # With `exec`, the signal that cancels a job reaches the script and not a shell above it.
  steps:
    - name: Check the inputs
      id: prepare
      shell: bash
      run: exec python3 -I "$GITHUB_ACTION_PATH/steps.py" prepare
      env:
        SKILL_LENS_INPUTS: ${{ toJSON(inputs) }}
    - name: Install skill-lens
      id: install
      shell: bash
      run: exec python3 -I "$GITHUB_ACTION_PATH/steps.py" install
      env:
        SKILL_LENS_INPUTS: ${{ toJSON(inputs) }}
    - name: Set up the sandbox
      id: sandbox
      shell: bash
      run: exec python3 -I "$GITHUB_ACTION_PATH/steps.py" sandbox
      env:
        SKILL_LENS_INPUTS: ${{ toJSON(inputs) }}
    - name: Restore the store
      if: steps.prepare.outputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.store }}
        key: ${{ steps.prepare.outputs.key }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.key }}
    - name: Run the evals
      id: run
      shell: bash
      run: exec python3 -I "$GITHUB_ACTION_PATH/steps.py" run
      env:
        SKILL_LENS_INPUTS: ${{ toJSON(inputs) }}
    - name: Collect the reports
      id: collect
      if: always() && steps.install.outcome == 'success'
      shell: bash
      run: exec python3 -I "$GITHUB_ACTION_PATH/steps.py" collect
      env:
        SKILL_LENS_INPUTS: ${{ toJSON(inputs) }}
    - name: Save the store
      if: always() && steps.prepare.outputs.cache == 'true' && steps.collect.outputs.stored == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.store }}
        key: ${{ steps.prepare.outputs.key }}${{ github.run_id }}-${{ github.run_attempt }}
    - name: Upload the reports
      id: upload
      if: always() && steps.prepare.outputs.artifact == 'true'
      # A name that is taken, or a server without artifacts, must not fail a gate that passed.
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.name }}
        path: ${{ steps.prepare.outputs.reports }}
        if-no-files-found: ignore
    - name: Tell the pull request
      id: comment
      if: always() && steps.prepare.outputs.comment == 'true'
      continue-on-error: true
      shell: bash
      run: exec python3 -I "$GITHUB_ACTION_PATH/pull_request.py"
      env:
        GITHUB_TOKEN: ${{ github.token }}
        SKILL_LENS_JOB: ${{ steps.prepare.outputs.id }}
        SKILL_LENS_FOLDER: ${{ steps.prepare.outputs.folder }}
        SKILL_LENS_REPORTS: ${{ steps.prepare.outputs.reports }}
        SKILL_LENS_ARTIFACT: ${{ steps.upload.outputs.artifact-url }}
