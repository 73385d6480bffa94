# Pipelines that could be right, which the types must not refuse.
- name: unset fields, and well-known types
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'extra.a.b == 1 || payload.x == "y" || note == "n" || wait > 1 || created > "2026" || card == null'
  output: []
- name: a number that the enum doesn't know
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'status == 9 || type(status) == "number" && status > 9'
  output: []
- name: a parameter
  pipeline:
    types: {input: t.Order}
    params: {wanted: 1}
    steps:
      - filter: status == $wanted
  output: []
- name: a lambda's argument hides a field
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'any(lines, id => id.qty > customer_id)'
  output: []
- name: a field that a step replaced
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {set: {status: lower(status), id: text(id)}}
      - filter: status == "x" && id == "1"
  output: []
- name: a new field inside a message
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {set: {parent.mine: 1, fresh.deep: 2}}
      - filter: parent.mine == fresh.deep && parent.id == 0
  output: []
- name: either of two types
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: '(card ?? id) == 1 || (id > 1 ? status : "none") == "none"'
  output: []
- name: a list of several types
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'id in [1, "1"]'
  output: []
- name: renames that swap
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {rename: {id: note, note: id}}
      - filter: id == "a" && note == 1
  output: []
- name: anything after a script
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - foreach_js: r => r
      - filter: anything == 1
  output: []
- name: anything after flatten
  pipeline:
    types: {input: t.Order}
    steps:
      - flatten
      - filter: '$["parent.id"] == 1'
  output: []
- name: a value after replace
  pipeline:
    types: {input: t.Order}
    steps:
      - replace: {mapping: extra, fields: status}
      - filter: status == "Active"
  output: []
- name: fields of a table without a type
  pipeline:
    types: {input: t.Order}
    steps:
      - join: {table: c, key: customer_id, table_key: id}
      - filter: tier == 1
  tables: {c: []}
  output: []
- name: a row's fields with a prefix
  pipeline:
    types: {input: t.Order, tables: {c: t.Customer}}
    steps:
      - join: {table: c, key: customer_id, table_key: id, on_clash: prefix}
      - filter: c_name == "x"
  tables: {c: []}
  output: []
- name: a oneof's member that the output lacks
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - map: {remove: 'customer_id, lines, by_sku'}
  output: []
- name: a field that a filter rules out
  pipeline:
    types: {input: t.Order, output: t.Invoice, tables: {c: t.Customer}}
    steps:
      - map: {keep: id}
      - join: {table: c, key: id, kind: left, into: found}
      - filter: found == null
  tables: {c: []}
  output: []
- name: a text that a filter rules out
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - map: {set: {status: 'id > 1 ? "STATUS_DONE" : "skip"'}, keep: status}
      - filter: status != "skip"
  output: []
- name: a result under its JSON name
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - map: {set: {customerName: note}, keep: 'id, customerName'}
  output: []
- name: results of another shape, as JSON
  pipeline:
    types: {input: t.Order}
    steps:
      - aggregate: {totals: {n: count(), twice: n * 2}}
      - filter: twice > 0
  output: []
- name: an extension
  pipeline:
    types: {input: t.Old}
    steps:
      - filter: '$["[t.tag]"] == "a" && rank == 7'
  output: []
- name: a Timestamp and the texts that fit it
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: created >= "2026-03" && created < "2026-03-01T02:00:00+01:00" && created == "2026-03-01T00:00:00.500Z"
      - map: {keep: created}
  input: [{"created": "2026-03-01T00:00:00.5Z"}]
  output: [{"created": "2026-03-01T00:00:00.500Z"}]
- name: totals beside the record's own fields
  pipeline:
    types: {input: t.Order}
    steps:
      - annotate: {by: customer_id, set: {ids: list(id), top: max(ids), most: "sum(lines, l => l.qty)", was: previous(status)}}
      - filter: top > id && most > 1 && was == "STATUS_DONE"
  output: []
- name: the fields that spread and unpivot make
  pipeline:
    types: {input: t.Order}
    steps:
      - spread: {by: customer_id, name: status, value: median(id)}
      - filter: STATUS_DONE > customer_id
      - unpivot: {keep: customer_id, name_into: status}
      - filter: status == "x" && value > customer_id
  output: []
- name: both sides of a diff
  pipeline:
    types: {input: t.Order, tables: {old: t.Order}}
    steps:
      - diff: {table: old, key: id, ignore: lines.qty}
      - filter: change == "added" || before.id == after.customer_id || length(fields) > 1
  tables: {old: []}
  output: []
- name: an operand of the wrong type inside try
  pipeline:
    types: {input: t.Order}
    steps: [select: {n: "try(card * 2, 0)"}]
  input: [{card: x}]
  output: [{n: 0}]
