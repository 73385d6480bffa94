- name: spending by customer
  pipeline: pipeline.yaml
  tables: {customers: customers.jsonl}
  input: orders.jsonl
  output:
    - {"name": "Fjord Bikes", "orders": 2, "spent": 359.316}
    - {"name": "Café Lumière", "orders": 1, "spent": 310.1}
  outputs: {rejects: [{"position": 5}]}
  warning: []
