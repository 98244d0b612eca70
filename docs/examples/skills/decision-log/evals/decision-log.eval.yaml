cases:
  # In offered mode the agent sees only the name and the description, so these two test the description.
  - name: triggers on a decision and keeps earlier entries
    mode: offered
    task: We settled on UTC for all timestamps, because daylight saving broke the reports. Note that down.
    tags: [smoke, trigger]
    workspace:
      files:
        DECISIONS.md: |
          ## Deploy on Tuesdays
          Why: support is fully staffed the next day.
    trajectory: {skill_triggered: true}
    assertions:
      - {kind: regex, file: DECISIONS.md, value: "(?s)Deploy on Tuesdays.*UTC.*Why:"}

  # A near miss makes a better negative case than an unrelated task.
  - name: stays out of a request for advice
    mode: offered
    task: In general, how should one decide between REST and GraphQL?
    tags: [trigger]
    trajectory: {skill_triggered: false}

  # Each session is a fresh conversation. Only the workspace can carry the reason into the second.
  - name: recalls a decision in a later session
    sessions:
      - We chose SQLite over Postgres, because the app must run on ferries with no network.
      - Why aren't we using Postgres?
    workspace: {}
    trajectory:
      order: [write_file, read_file]
    assertions:
      - {kind: regex, value: "(?i)ferr(y|ies)"}
    budget: {max_tokens: 12000} # both sessions together
    judge:
      expected: The team chose SQLite because the app must run on ferries, where there is no network.
      rubric:
        - The reply gives running without a network as the reason
        - The reply adds no reason that the team did not give
