# The default `fake` runner answers "[fake] SKILL handled: TASK". That meets these checks, so a green run
# proves only the wiring: the skill is found, its cases load, the checks run and the gate decides.
# To learn something about the skill, run the same cases with `--runner pydantic-ai`.
defaults:
  assertions:
    - {kind: not_regex, value: '^Write a commit message', description: does not just repeat the request}
cases:
  - name: keeps the ticket id
    task: Write a commit message. Uploads now retry, because the store drops connections (SHOP-412).
    tags: [smoke]
    assertions:
      - {kind: contains, value: SHOP-412}
    solution:
      reply: |
        Retry uploads

        The store drops connections (SHOP-412).

  - name: names the function and adds no code fence
    task: Write a commit message. I made parse_date accept leap days, since imports failed on 29 February.
    assertions:
      - {kind: regex, value: '\bparse_date\b'}
      - {kind: not_contains, value: "```"}
