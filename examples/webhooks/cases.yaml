- name: every order is sent once and whole, or set aside
  pipeline: pipeline.yaml
  tables: {products: products.jsonl}
  input: orders.jsonl
  output:
    - reference: WEB-00001001
      due: "2026-02-28"
      ship_to: {name: Fjord Bikes, city: Oslo}
      lines:
        - {line: 10, item: "0451", quantity: 1, net: 97.9}
        - {line: 20, item: "0452", quantity: 4, net: 19.8}
      total: "117.70"
  outputs:
    cancelled:
      - {id: 1004, updated_at: "2026-01-31T09:30:00Z", email: mo@example.net, cancelled_at: "2026-01-31T09:29:00Z", line_items: [{sku: DOCK}]}
    rejects:
      - {position: 2, step: "4:each"}
      - {position: 4, reasons: [an order has lines, the e-mail is valid]}
  warning: []
