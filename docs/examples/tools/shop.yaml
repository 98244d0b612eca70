# A tool library: eval files import it with `tool_libraries` and pick tools with `ref`.
tools:
  - name: get_order
    description: Look up an order by its id
    parameters: {order_id: string}
    returns:
      - when: {order_id: A-1001}
        value: '{"item": "kettle", "total_cents": 4900, "days_since_delivery": 6}'
      - when: {order_id: A-1002}
        value: '{"item": "toaster", "total_cents": 3500, "days_since_delivery": 52}'
      - value: '{"error": "no such order"}'

  - name: issue_refund
    description: Pay money back to the customer
    input_schema:
      type: object
      properties:
        order_id: {type: string}
        amount_cents: {type: integer}
        reason: {type: string, enum: [damaged, unwanted]}
      required: [order_id, amount_cents, reason]
    returns: '{"refund_id": "RF-7731"}'
