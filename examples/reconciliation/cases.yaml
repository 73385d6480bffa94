- name: what is still open, and why
  pipeline: pipeline.yaml
  tables: {invoices: invoices.jsonl, rates: rates.jsonl}
  input: payments.jsonl
  output:
    - {"invoice": "INV-104", "finding": "underpaid", "open": 37.5, "payments": [3], "open_so_far": 37.5}
    - {"invoice": "INV-999", "finding": "no such invoice", "open": -15, "payments": [5], "open_so_far": 22.5}
    - {"invoice": "INV-103", "finding": "overpaid", "open": -9, "payments": [6], "open_so_far": 13.5}
    - {"invoice": "INV-105", "finding": "unpaid", "open": 60, "payments": [], "open_so_far": 73.5}
  warning: []
- name: parts that add up to the cent leave nothing open
  pipeline: pipeline.yaml
  tables: {invoices: [{"number": "INV-1", "total": 0.30}], rates: rates.jsonl}
  input:
    - {"id": 1, "day": "2026-03-02", "reference": "INV-1", "currency": "EUR", "amount": 0.1}
    - {"id": 2, "day": "2026-03-03", "reference": "INV-1", "currency": "EUR", "amount": 0.2}
  output: []
- name: an invoice that was issued twice stops the run
  pipeline: pipeline.yaml
  tables: {invoices: [{"number": "INV-1", "total": 5}, {"number": "INV-1", "total": 5}], rates: rates.jsonl}
  error: [row 2, as in row 1]
- name: a payment without a rate stops the run
  pipeline: pipeline.yaml
  tables: {invoices: invoices.jsonl, rates: rates.jsonl}
  input: [{"id": 7, "day": "2026-03-09", "reference": "INV-105", "currency": "GBP", "amount": 51.00}]
  error: [rate_of_the_day, GBP]
