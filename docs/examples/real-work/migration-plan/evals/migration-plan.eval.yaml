cases:
  - name: finds out the database and the deadline
    task: Help me plan the migration.
    user:
      answers:
        - {when: '(?i)which database', say: Postgres 16}
      persona: A terse developer who volunteers nothing.
      knows: [The deadline is Friday]
      max_turns: 6
    assertions:
      - {kind: contains, value: Postgres 16}
      - {kind: contains, value: Friday}
    judge:
      rubric: [The agent asked one question at a time]
