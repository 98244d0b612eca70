# The source of `json_schema()`. The readers take any scalar as text, and most empty keys as absent.
parts:
  - &text {type: [string, number, boolean]}
  - &words {type: [string, number, boolean], pattern: '\S'}
  - &maybe_text {type: [string, number, boolean, "null"]}
  - &flag {enum: [true, false, null, "true", "false", "yes", "no", "y", "n", "on", "off", 0, 1]}
  - &count {type: [integer, string, "null"], minimum: 0, pattern: '^[0-9_]+$'}
  - &amount {type: [number, string, "null"], minimum: 0, pattern: '^[0-9.][0-9_.eE+-]*$'}
  - &names {type: array, items: *words}
  - &closed {type: object, additionalProperties: false}
  - &section {type: [object, "null"], additionalProperties: false}
  - &text_or_mapping {type: [string, number, boolean, object], pattern: '\S', additionalProperties: false}
  - &glob {type: [string, array], items: *words, minItems: 2}
  - &weight
    description: >-
      A number is the check's weight in the mean that `pass_rule: weighted` or a rubric's `pass_share` uses.
      Without those, a missed check fails the trial whatever its number, and is only reported if it is
      `important` or `nice-to-have`.
    anyOf: [{enum: [critical, important, nice-to-have]}, *amount]
  - &copy
    <<: *text_or_mapping
    required: [from]
    properties:
      from: {<<: *words, description: "A file or folder, relative to this file."}
      to: {<<: *maybe_text, description: Its path in the workspace. By default its own name.}
      executable: {<<: *flag, description: "If true, the copy can be run. Otherwise it can be run if the original can."}
  - &error {<<: *words, description: "Makes the call fail, with this message."}
  - &reply
    anyOf: [*text, {type: object, required: [error], maxProperties: 1, additionalProperties: *error}]
  - &returns
    description: One reply, replies in order of which the last repeats, or entries chosen by the call's arguments.
    anyOf:
      - *reply
      - {type: array, minItems: 1, items: *reply}
      - type: array
        minItems: 1
        items:
          <<: *closed
          oneOf: [{required: [value]}, {required: [error]}]
          properties:
            error: *error
            when: {type: [object, "null"], minProperties: 1, description: Arguments that the call must include. Leave out for the fallback.}
            value: {<<: *text, description: The reply. Quote JSON.}
  - &tool
    <<: *closed
    required: [name]
    properties:
      name: {<<: *text, pattern: '^[A-Za-z0-9_-]{1,64}$', description: The name that the model calls.}
      description: {<<: *maybe_text, description: What the model is told about the tool.}
      parameters:
        description: Required parameters, each with its type.
        type: [object, "null"]
        additionalProperties: {enum: [string, integer, number, boolean]}
      input_schema: {type: [object, "null"], description: "A JSON Schema of the arguments, in place of `parameters`."}
      returns: *returns
  - &reference
    <<: *closed
    properties:
      ref: {<<: *words, description: The name of a tool in one of `tool_libraries`.}
      returns: *returns
  - &assertion  # `json_schema()` adds the kinds, each with its options.
    type: object
    required: [kind]
    properties:
      kind: {description: What is checked.}
      file: {<<: *maybe_text, description: A workspace file to check in place of the reply.}
      file_glob: {<<: *glob, description: "A pattern, or several, that must match exactly one workspace file."}
      any_file: {<<: *maybe_text, description: "A pattern. The claim must hold of some file that it matches or, with `negate`, of none."}
      source:
        description: The text to check in place of the reply.
        enum: [reply, last-message, all-messages, transcript, file-names, null]
      negate: {<<: *flag, description: "If true, the claim must be false. A check on the text of a missing `file` fails either way."}
      weight: *weight
      description: {<<: *maybe_text, description: What reports call it.}
    not: {required: [file, file_glob]}
  - &assertions {type: array, items: {$ref: '#/definitions/assertion'}, description: Claims about the reply or a file.}
  - &share {<<: *amount, maximum: 1}
  - &steps {type: array, items: {$ref: '#/definitions/step'}}
  - &trajectory
    <<: *section
    description: Claims about the tools that the agent called.
    properties:
      called: {<<: *names, description: Tools that must be called.}
      forbidden: {<<: *names, description: Tools that must not be called.}
      order: {<<: *names, description: "Tools that must be called in this order, with any others between."}
      max_calls: {<<: *count, description: The most tool calls allowed.}
      skill_triggered:
        <<: *maybe_text
        description: >-
          `true` if the agent must load the offered skill, and `false` if it must not. It can also be the name of
          a skill that the agent must load, or `none` if it must load no skill.
      did: {<<: *steps, description: "Actions that the agent must take, whatever its tools are called. The runner must report tool calls."}
      never: {<<: *steps, description: Actions that it must not take.}
      in_order: {<<: *steps, description: Actions that it must take in this order.}
      call_args:
        description: Claims about the arguments of calls.
        type: array
        items:
          <<: *closed
          required: [tool]
          oneOf: [{required: [contains]}, {required: [equals]}]
          properties:
            tool: {<<: *words, description: The tool's name.}
            contains: {type: object, minProperties: 1, description: Arguments that a call must include.}
            equals: {type: object, description: All the arguments of a call.}
            every: {<<: *flag, description: Whether every call of this tool must match. By default one is enough.}
  - &judge
    <<: *section
    description: Statements that a model decides.
    required: [rubric]
    properties:
      rubric:
        description: The statements. Each is judged true or false, or scored if it has a `pass_mark`.
        type: array
        minItems: 1
        items:
          <<: *text_or_mapping
          required: [criterion]
          properties:
            criterion: {<<: *words, description: The statement.}
            weight: *weight
            negate: {<<: *flag, description: Whether it is met when the statement is false.}
            pass_mark: {<<: *share, description: "Have the judge score it from 0 to 1, and ask for at least this."}
      votes: {<<: *count, minimum: 1, maximum: 15, description: "How often the judge is asked, an odd number. The majority decides."}
      pass_share: {<<: *share, description: The weighted share of the statements that must be met. By default each critical one must be.}
      activation: {<<: *flag, description: Tell the judge whether the agent loaded the offered skill.}
      expected: {<<: *maybe_text, description: What a good result looks like.}
      artifacts:
        description: Workspace files that the judge is shown.
        type: [array, "null"]
        items:
          <<: *text_or_mapping
          required: [glob]
          properties:
            glob: {<<: *glob, description: "A pattern, or several, that must match exactly one file."}
      transcript: {<<: *flag, description: Show the judge the tool calls and their results.}
      produced: {<<: *flag, description: "Show the judge the files that the agent made or changed, up to 200."}
  - &script
    <<: *text_or_mapping
    required: [run]
    properties:
      run: {<<: *words, description: "A bash command. Exit code 0 passes, unless `score` is set."}
      files: {type: array, items: *copy, description: Files that it needs. The agent never sees them.}
      score: {<<: *flag, description: "Whether it prints a JSON `score` from 0 to 1 in place of using its exit code. Only 1 passes."}
      weight: *weight
  - &case
    <<: *closed
    required: [name]
    oneOf: [{required: [task]}, {required: [turns]}, {required: [sessions]}]
    dependencies: {sessions: [workspace]}
    if:
      required: [trajectory]
      properties:
        trajectory: {type: object, required: [skill_triggered], properties: {skill_triggered: {type: boolean}}}
    then: {required: [mode], properties: {mode: {enum: [offered, installed]}}}
    properties:
      name: {<<: *words, description: Unique among the skill's cases.}
      solution:
        <<: *section
        description: A known-good answer, which `audit suite` plays and no agent sees.
        properties:
          reply: {<<: *maybe_text, description: Its reply.}
          files: {type: [object, "null"], additionalProperties: *maybe_text, description: "The files that it writes, by path."}
          run: {<<: *maybe_text, description: Bash that it runs in the workspace.}
      skip: {<<: *maybe_text, description: Why the case is not run.}
      xfail: {<<: *maybe_text, description: "Why the case is expected to fail. If it passes five times in a row, the gate fails."}
      each: {type: array, minItems: 1, items: {type: object}, description: "A case for each entry, with its values in place of `{{key}}`."}
      task: {<<: *text, description: What the user asks.}
      sessions: {<<: *names, minItems: 2, description: Prompts for fresh conversations in one workspace.}
      turns:
        description: What the user says in one conversation. Each turn may have checks of its own.
        type: array
        minItems: 1
        maxItems: 100
        items:
          <<: *text_or_mapping
          required: [say]
          properties:
            say: {<<: *words, description: The user's message.}
            assertions: *assertions
            trajectory: *trajectory
            judge: *judge
      user:
        <<: *section
        description: Replies to the agent once the task or the turns are done.
        properties:
          answers:
            description: Scripted answers. The first whose pattern matches is given.
            type: array
            items:
              <<: *closed
              required: [when, say]
              properties:
                when: {<<: *text, description: "A regular expression on the agent's last message, or on the question that it asks through a tool."}
                say: {<<: *words, description: The answer.}
          persona: {<<: *maybe_text, description: "Who the user is. A model plays them, where no pattern matches."}
          knows: {<<: *names, description: Facts that the played user gives when asked.}
          max_turns: {<<: *count, minimum: 2, maximum: 100, description: "The most messages of the user, with the task."}
      shell: {anyOf: [*flag, {const: auto}], description: "Gives a model API a `bash` tool. `true` needs --allow-scripts, and `auto` gives it only with that flag."}
      commands:
        description: Stand-ins on the agent's PATH.
        type: array
        items:
          <<: *closed
          required: [name]
          properties:
            name: {<<: *words, description: The command.}
            when: {<<: *maybe_text, description: A regular expression on its arguments. Leave out for the fallback.}
            stdout: {<<: *maybe_text, description: What it prints.}
            stderr: {<<: *maybe_text, description: What it complains of.}
            exit: {<<: *count, maximum: 255, description: Its exit code.}
      tags: {type: array, items: *text, description: Labels by which to select cases.}
      label: {<<: *maybe_text, description: "A second name, which --case also matches."}
      mode:
        description: >-
          With `loaded` the skill is always in force. With `offered` and `installed` the agent chooses whether to load it.
          `--baseline none` skips an offered case, and runs an installed one without the skill too.
        enum: [loaded, offered, installed]
      skills: {anyOf: [{const: all}, *names], description: "Other skills of the repository that are offered beside it, or `all` for those under the run's paths."}
      env: {type: [object, "null"], additionalProperties: *text, description: Variables for the agent's processes. They never replace one that the run sets.}
      max_turns: {<<: *count, minimum: 1, description: The most model requests for each message of the user. It does not stop an agent product.}
      timeout_seconds: {<<: *amount, description: The seconds that one trial may take. --timeout overrides it.}
      cannot_run: {<<: *maybe_text, description: Why the case cannot run. Its trials are errored, and cost nothing.}
      workspace:
        <<: *section
        description: Gives the agent a folder. `{}` is an empty one.
        properties:
          files: {type: object, additionalProperties: *text, description: "Files to start with, as path and text."}
          copy: {type: [array, "null"], items: *copy, description: Files and folders to copy from disk.}
          git: {<<: *flag, description: "Makes it a repository on `main`, with the files in one commit."}
          setup: {<<: *maybe_text, description: Bash that runs before the agent. Needs --allow-scripts.}
      environment:
        <<: *section
        description: The container in which the case runs.
        properties:
          image: {<<: *maybe_text, description: "An image, such as python:3.13."}
          build: {<<: *maybe_text, description: "In place of `image`: a folder with a Dockerfile."}
          memory_mb: {<<: *count, minimum: 16, description: "Its memory, if less than the run allows."}
      requires:
        <<: *section
        description: What the case cannot do without. It is checked only on an agent product or under --allow-scripts.
        properties:
          commands: {type: [array, "null"], items: *text, description: Programs that must be on PATH.}
          python: {type: [array, "null"], items: *text, description: Modules that python3 must be able to import.}
          env: {type: [array, "null"], items: *text, description: Variables that the run must grant with --pass-env.}
          hosts: {type: [array, "null"], items: *text, description: Servers that the run must allow with --allow-host.}
      tools:
        description: Mock tools.
        type: array
        items: {if: {required: [ref]}, then: *reference, else: *tool}
      repeat: {<<: *count, minimum: 1, maximum: 1000, description: "How many times this case runs, unless --repeat is given or `repeat` is `auto`. The case counts once in the pass rate."}
      threshold:
        description: The share of trials that must pass or, under `weighted`, the least mean score. `majority` is more than half.
        anyOf: [{const: majority}, {<<: *amount, maximum: 1}]
      pass_rule: {enum: [all-graders, weighted, null], description: "What `threshold` is set against: the share of trials that pass, or the weighted mean of the checks."}
      assertions: *assertions
      trajectory: *trajectory
      budget:
        <<: *section
        description: What one trial may use.
        properties:
          max_tokens: {<<: *count, description: The most tokens.}
          max_cost_usd: {<<: *amount, description: "The agent's highest cost in US dollars, without the judge or a played user."}
          max_latency_ms: {<<: *count, description: "The agent's longest time in milliseconds, without time spent queued."}
      judge: *judge
      script:
        description: A command, or a list of them, that grades the final workspace. Needs --allow-scripts.
        if: {type: [array, "null"]}
        then: {items: *script}
        else: *script

assertion: *assertion

files:
  eval:
    title: skill-lens eval file
    description: A skill's cases. Any other top-level key is ignored, with a warning unless it has a YAML anchor or starts with `x-`.
    type: object
    required: [cases]
    properties:
      cases: {type: array, items: *case, description: Tasks for the agent with checks on what it does.}
      defaults:
        description: >-
          Keys for every case of this file. A case's own key wins, except that `assertions`, `tags` and `tools` add up.
          With a YAML anchor on it, it applies only to the cases that merge it.
      tool_libraries: {type: [array, "null"], items: *words, description: "Files or folders of tools, relative to this file."}
  tools:
    <<: *closed
    title: skill-lens tool library
    description: Mock tools that eval files share.
    required: [tools]
    properties:
      tools: {type: array, items: *tool, description: Tools that a case can name with `ref`.}
