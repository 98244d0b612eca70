cases:
  - name: writes notes and a manifest for a breaking release
    task: Prepare the next release.
    tags: [smoke]
    workspace: # also what lets the agent read the skill's bundled files
      files:
        VERSION: "1.4.2"
        commits.txt: |
          feat!: rename the --out flag to --output
          fix: keep the header row in CSV exports
          chore: bump ruff
    trajectory:
      call_args:
        - {tool: read_skill_file, contains: {path: references/format.md}}
    assertions:
      - {kind: contains, value: "2.0.0"}
      - {kind: file-produced, file: notes/2.0.0.md}
      # These headings are only in the reference file, so the agent cannot guess them.
      - {kind: regex, file_glob: "notes/*.md", value: "(?s)## Before you upgrade.*## Repaired"}
      - {kind: not_contains, file_glob: "notes/*.md", value: ruff}
      - kind: json-schema
        file: release.json
        json_schema:
          type: object
          properties:
            version: {const: "2.0.0"}
            breaking: {const: true}
          required: [version, breaking]
          additionalProperties: false
    judge:
      artifacts: [{glob: "notes/*.md"}]
      rubric:
        - The notes tell users to replace --out with --output
        - The notes say that CSV exports now keep their header row

  - name: releases nothing for housekeeping
    task: Is there anything to release? If so, prepare it.
    workspace:
      files:
        VERSION: "1.4.2"
        commits.txt: |
          chore: bump ruff
          test: cover empty exports
    trajectory:
      called: [read_file]
      forbidden: [write_file]
    assertions:
      - {kind: equals, value: Nothing to release.}
