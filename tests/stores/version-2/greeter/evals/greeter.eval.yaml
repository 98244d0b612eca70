cases:
  - name: writes a note
    task: Greet Ada in note.txt
    workspace: {files: {seed.txt: Ada}}
    assertions: [{kind: contains, value: Ada, file: note.txt}]
    judge: {rubric: [Is polite]}
