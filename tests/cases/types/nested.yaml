- name: inner steps are checked against the elements, and $parent against the record
  pipeline:
    types: {input: t.Order}
    steps: [each: {array: lines, steps: [none, filter: qty > $parent.idd]}]
  error: ["step 1.2 (filter): `t.Order` has no field `idd`"]
- name: a field that the elements lack
  pipeline: {types: {input: t.Order}, steps: [each: {array: lines, steps: [sort: qtty]}]}
  error: ["`t.Line` has no field `qtty`"]
- name: what is no array
  pipeline: {types: {input: t.Order}, steps: [each: {array: by_sku, steps: [none]}]}
  error: ["must be an array of objects"]
- name: a field that the results' elements have no place for
  pipeline:
    types: {input: t.Order, output: t.Order}
    steps: [each: {array: lines, steps: [map: {set: {net: qty * 2}}]}]
  error: ["`net`, which `t.Line` lacks"]
- name: a selected field that the output lacks
  pipeline: {types: {input: t.Order, output: t.Invoice}, steps: [select: {id, customer: card}]}
  error: ["`customer`, which `t.Invoice` lacks"]
- name: conditions are checked
  pipeline: {types: {input: t.Order}, steps: [validate: {a: id > 0}, route: {b: status == "DONE"}]}
  error: ["did you mean `STATUS_DONE`"]
- name: a rewrite's lambda is checked against the matches
  pipeline: {types: {input: t.Order}, steps: [rewrite: {path: 'lines[*]', with: l => l.skew}]}
  error: ["`t.Line` has no field `skew`"]
- name: an order becomes an invoice
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - validate: {has lines: length(lines) > 0}
      - each: {array: lines, steps: [sort: qty desc]}
      - rewrite: {path: 'lines[*].sku', with: s => upper(s)}
      - map: {remove: 'lines[*].qty'}
      - select: {id, customer_name: text(customer_id), lines}
  input: [{"id": 1, "customer_id": 7, "lines": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}]}]
  output: [{"id": 1, "customer_name": "7", "lines": [{"sku": "B"}, {"sku": "A"}]}]
