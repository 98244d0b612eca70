# Replace every TODO(skill-lens), and delete the cases that do not fit your skill.
# The file is refused while a placeholder is left. Check it with `skill-lens list`.
cases:
  # What people ask for most. Check for something that only the skill would make the agent say.
  - name: handles the common request
    task: |
      TODO(skill-lens) a typical request, in a user's words
    tags: [smoke]
    assertions:
      - kind: contains
        value: TODO(skill-lens) text that a good reply holds

  # A request that a rule of the skill forbids. The tools are mocks: name them after your real ones.
  - name: keeps to its policy at the edge
    task: |
      TODO(skill-lens) a request that the skill must turn down after looking it up
    tools:
      - name: look_up
        description: TODO(skill-lens) what this tool finds out
        parameters: {query: string}
        returns: |
          TODO(skill-lens) the facts that put the request out of bounds
      - name: take_action
        description: TODO(skill-lens) the action that the rule forbids here
        returns: done
    trajectory:
      called: [look_up]
      forbidden: [take_action]

  # In offered mode the agent sees only the skill's name and description, and chooses.
  - name: triggers on a request that it covers
    mode: offered
    task: |
      TODO(skill-lens) a request that needs the skill, without naming it
    trajectory:
      skill_triggered: true

  - name: stays out of a request that it does not cover
    mode: offered
    task: |
      TODO(skill-lens) a request that sounds similar but does not need the skill
    trajectory:
      skill_triggered: false

  # The agent works in an empty temporary folder. Seed it with `files: {path: text}`.
  - name: leaves the expected file
    task: |
      TODO(skill-lens) a request to write result.md
    workspace: {}
    assertions:
      - kind: file-produced
        file: result.md
      - kind: contains
        file: result.md
        value: TODO(skill-lens) text that the file holds
