cases:
  - name: "{{vessel}}"
    task: "{{task}}"
    assertions: [{kind: contains, value: "{{berth}}"}]
    each:
      - {vessel: noon ferry, berth: Amber, task: "The ferry Isla is due at noon. Where does she moor?"}
      - {vessel: night ferry, berth: Amber, task: "Which berth for the night ferry?"}
      - {vessel: waiting ferry, berth: Amber, task: "A ferry wants to come in. Berth?"}
      - {vessel: returning trawler, berth: Coral, task: "The trawler Kestrel is back. Where to?"}
      - {vessel: laden trawler, berth: Coral, task: "Which berth for a trawler with a full hold?"}
      - {vessel: calling trawler, berth: Coral, task: "A trawler calls for a berth."}
      - {vessel: named yacht, berth: Ivory, task: "The yacht Petrel asks for a berth."}
      - {vessel: visiting yacht, berth: Ivory, task: "Where does a visiting yacht go?"}
      - {vessel: small yacht, berth: Ivory, task: "A small yacht is waiting outside. Berth?"}
