- name: the newest wins, and keeps the older record's tax number
  pipeline: pipeline.yaml
  input: contacts.jsonl
  output:
    - {"id": 3, "company": "Indigo Looms Ltd", "phone": "+919876543210", "email": "buying@indigo.example", "tax_id": "27-IND-0451", "updated_at": "2026-03-20T09:30:00+05:30"}
    - {"id": 2, "company": "Saffron Dyes", "phone": "+918123456789", "email": "hello@saffron.example", "tax_id": "24-SAF-0077", "updated_at": "2026-02-03"}
    - {"id": 6, "company": "Monsoon Mills", "phone": "+917400123456", "email": "mills@monsoon.example", "tax_id": "", "updated_at": "2026-03-05"}
  outputs:
    review:
      - {"id": 4, "company": "Teak & Thread", "phone": "12345", "email": "shop@teak.example", "tax_id": "", "updated_at": "2026-03-01", "e164": null}
  warning: []
