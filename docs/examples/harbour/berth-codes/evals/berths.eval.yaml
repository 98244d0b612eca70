cases:
  - name: "{{task}}"
    task: "{{task}}"
    assertions: [{kind: contains, value: "{{berth}}"}]
    each:
      - {berth: Amber, task: "The ferry Isla is due at noon. Where does she moor?"}
      - {berth: Amber, task: "Which berth for the night ferry?"}
      - {berth: Amber, task: "A ferry wants to come in. Berth?"}
      - {berth: Coral, task: "The trawler Kestrel is back. Where to?"}
      - {berth: Coral, task: "Which berth for a trawler with a full hold?"}
      - {berth: Coral, task: "A trawler calls for a berth."}
      - {berth: Ivory, task: "The yacht Petrel asks for a berth."}
      - {berth: Ivory, task: "Where does a visiting yacht go?"}
      - {berth: Ivory, task: "A small yacht is waiting outside. Berth?"}
