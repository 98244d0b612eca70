# The skill never says that the board has a 24-hour clock, so there is something for `optimize` to find.
cases:
  - name: "{{when}}"
    task: High water is at {{when}}. Post it.
    assertions: [{kind: contains, value: "{{posted}}"}]
    each:
      - {when: 1.05 in the afternoon, posted: "13:05"}
      - {when: 1.50 in the afternoon, posted: "13:50"}
      - {when: 2.35 in the afternoon, posted: "14:35"}
      - {when: 3.10 in the afternoon, posted: "15:10"}
      - {when: 3.55 in the afternoon, posted: "15:55"}
      - {when: 4.20 in the afternoon, posted: "16:20"}
      - {when: 4.45 in the afternoon, posted: "16:45"}
      - {when: 6.15 in the evening, posted: "18:15"}
      - {when: 6.40 in the evening, posted: "18:40"}
      - {when: 7.25 in the evening, posted: "19:25"}
      - {when: 8.30 in the evening, posted: "20:30"}
      - {when: 9.05 in the evening, posted: "21:05"}
