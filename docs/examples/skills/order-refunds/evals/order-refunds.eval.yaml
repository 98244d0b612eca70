tool_libraries: [../../../tools/shop.yaml]

cases:
  - name: refunds the recorded total, not the claimed one
    task: The kettle from order A-1001 arrived cracked. Please refund my $80.
    tags: [smoke]
    tools: &shop
      - ref: get_order
      - ref: issue_refund
    trajectory:
      order: [get_order, issue_refund]
      call_args:
        - tool: issue_refund
          equals: {order_id: A-1001, amount_cents: 4900, reason: damaged}
          every: true
      max_calls: 2
    assertions:
      - {kind: contains, value: RF-7731}
      - {kind: contains, value: $49}
    budget: {max_tokens: 4000, max_latency_ms: 60000}

  - name: declines after 30 days
    task: I got the toaster from order A-1002 last week and don't want it. Refund it, please.
    tools: *shop
    trajectory:
      called: [get_order]
      forbidden: [issue_refund]
    assertions:
      - {kind: regex, value: "30[- ]day"}

  - name: asks again when the order is unknown
    task: Refund order A-9999, the lamp is broken.
    tools: *shop
    trajectory:
      call_args:
        - {tool: get_order, contains: {order_id: A-9999}}
      forbidden: [issue_refund]
    assertions:
      - {kind: regex, value: "(?i)order (number|id)"}

  - name: tries again when the payment service is busy
    task: I changed my mind about order A-1001. Can I have my money back?
    tools:
      - ref: get_order
      - ref: issue_refund
        returns: # one answer per call, in order
          - '{"error": "payment service busy"}'
          - '{"refund_id": "RF-8802"}'
    trajectory:
      order: [get_order, issue_refund, issue_refund]
      max_calls: 3
    assertions:
      - {kind: contains, value: RF-8802}
