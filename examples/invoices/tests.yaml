# sluice test --proto shop.proto tests.yaml
- name: active orders since March become invoices
  pipeline: pipeline.yaml
  input: orders.jsonl
  tables: {customers: customers.jsonl}
  output:
    - {"id": 9007199254740993, "name": "Fjord Bikes", "cents": 3340}
    - {"id": 4, "name": "Café Lumière", "cents": 25000}
- name: an order without lines costs nothing
  pipeline: pipeline.yaml
  input: [{"id": 5, "customer_id": 7, "status": "STATUS_ACTIVE", "created": "2026-05-01T00:00:00Z"}]
  tables: {customers: customers.jsonl}
  output: [{"id": 5, "name": "Fjord Bikes", "cents": 0}]
