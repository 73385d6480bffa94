# What the types refuse before any record.
- name: a field that the input lacks
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: custmer_id > 1
  error: ["step 1 (filter): `t.Order` has no field `custmer_id`; did you mean `customer_id`?"]
- name: a type that doesn't exist, with its place
  pipeline:
    types: {input: t.Order, output: t.Ordre}
    steps: [none]
  error: ["no message type `t.Ordre`; did you mean `t.Order`?", "^"]
- name: a field's JSON name in an expression
  pipeline:
    types: {input: t.Order}
    steps:
      - sort: customerId
  error: ["did you mean `customer_id`"]
- name: a field of a recursive type
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: parent.parent.idd == 1
  error: ["`t.Order` has no field `idd`"]
- name: a field of an element
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'any(lines, l => l.qtty > 1)'
  error: ["`t.Line` has no field `qtty`"]
- name: a field of a map's value
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'by_sku.a7.qtty > 1'
  error: ["`t.Line` has no field `qtty`"]
- name: a field of an array
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: lines.length > 1
  error: ["write `length(lines)`"]
- name: a field of a number
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: id.low > 1
  error: ["`id` is a number, so it has no field `low`"]
- name: a field that a map removed
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {remove: status}
      - sort: status
  error: ["step 2 (sort): by this step, the record has no field `status`"]
- name: a field under its old name
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {rename: {id: number}}
      - limit: {count: 1, by: id}
  error: ["has no field `id`"]
- name: a field to remove, through an array
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {remove: lines.skus}
  error: ["`t.Line` has no field `skus`"]
- name: a field after explode
  pipeline:
    types: {input: t.Order}
    steps:
      - explode: {array: lines, into: line}
      - filter: line.qtty > 1
  error: ["`t.Line` has no field `qtty`"]
- name: a field after redirect
  pipeline:
    types: {input: t.Order}
    steps:
      - redirect: lines
      - dedupe: id
  error: ["`t.Line` has no field `id`"]
- name: a field in a JSONPath's filter
  pipeline:
    types: {input: t.Order}
    steps:
      - redirect: '$.lines[?@.qtty > 1]'
  error: ["`t.Line` has no field `qtty`"]
- name: a field inside a total
  pipeline:
    types: {input: t.Order}
    steps:
      - aggregate: {totals: {n: sum(idd)}}
  error: ["has no field `idd`"]
- name: a field after aggregate
  pipeline:
    types: {input: t.Order}
    steps:
      - aggregate: {by: status, totals: {orders: count()}}
      - sort: order
  error: ["did you mean `orders`"]
- name: a field of a group's items
  pipeline:
    types: {input: t.Order}
    steps:
      - group: status
      - filter: 'items[0].idd > 1'
  error: ["`t.Order` has no field `idd`"]
- name: a field of a table's row
  pipeline:
    types: {input: t.Order, tables: {c: t.Customer}}
    steps:
      - join: {table: c, key: customer_id, table_key: id, into: customer}
      - sort: customer.nmae
  tables: {c: []}
  error: ["`t.Customer` has no field `nmae`"]
- name: a look-up's value
  pipeline:
    types: {input: t.Order, tables: {c: t.Customer}}
    steps:
      - lookup: {table: c, key: customer_id, table_key: id, value: nmae, into: n}
  tables: {c: []}
  error: ["did you mean `name`"]
- name: a field after a script that only filters
  pipeline:
    types: {input: t.Order}
    steps:
      - filter_js: r => true
      - sort: idd
  error: ["has no field `idd`"]
- name: an extension
  pipeline:
    types: {input: t.Old}
    steps:
      - filter: 'has($["[t.tags]"])'
  error: ["did you mean `[t.tag]`"]
- name: text that is no value of the enum
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: status == "ACTIVE"
  error: ["is no value of `t.Status`; did you mean `STATUS_ACTIVE`?"]
- name: the same in a list
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'status in ["STATUS_ACTIVE", "STATUS_DOEN"]'
  error: ["did you mean `STATUS_DONE`"]
- name: the same under a new name
  pipeline:
    types: {input: t.Order}
    steps:
      - map: {set: {s: status}}
      - filter: '"DONE" != s'
  error: ["is no value of `t.Status`"]
- name: an enum's number
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: status == 1
  error: ["unlike types", "write `\"STATUS_ACTIVE\"`"]
- name: an enum in order with text that is none of its values
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: status > "ACTIVE"
  error: ["did you mean `STATUS_ACTIVE`"]
- name: a 64-bit id as text
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: id == "7"
  error: ["unlike types: `id` is a number", "without quotes"]
- name: a timestamp and a number
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: created > 1700000000
  error: ["unlike types", "`time(…)`"]
- name: a duration and text
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: wait > "1s"
  error: ["unlike types"]
- name: a function's result
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: length(lines) == note
  error: ["unlike types"]
- name: a list of another type
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: 'id in ["1", "2"]'
  error: ["unlike types"]
- name: keys that never match
  pipeline:
    types: {input: t.Order, tables: {c: t.Customer}}
    steps:
      - join: {table: c, key: customer_id, table_key: name}
  tables: {c: []}
  error: ["unlike types: `customer_id` is a number, and `name` is text"]
- name: a result field that the output lacks
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - map: {set: {customer_nmae: note}, keep: 'id, customer_nmae'}
  error: ["`t.Invoice` lacks; did you mean `customer_name`?"]
- name: an input's field that the output lacks
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - none
  error: ["the results have the field `customer_id`"]
- name: a nested field that the output lacks
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - map: {keep: 'id, lines'}
  error: ["the field `qty`, which `t.Item` lacks"]
- name: a joined field that the output lacks
  pipeline:
    types: {input: t.Order, output: t.Invoice, tables: {c: t.Customer}}
    steps:
      - map: {keep: 'id, customer_id'}
      - join: {table: c, key: customer_id, table_key: id}
      - map: {remove: customer_id}
  tables: {c: []}
  error: ["step 2 (join): the results have the field `name`"]
- name: a result that is no value of the enum
  pipeline:
    types: {input: t.Order, output: t.Invoice}
    steps:
      - map: {constants: {status: DONE}, keep: status}
  error: ["did you mean `STATUS_DONE`"]
- name: a result of JSON records
  pipeline:
    types: {output: t.Invoice}
    steps:
      - map: {set: {idd: 1}}
  error: ["did you mean `id`"]
- name: a named output's field
  pipeline:
    types: {input: t.Order, outputs: {rest: t.Invoice}}
    steps:
      - filter: {where: id > 1, otherwise: rest}
  error: ["`t.Invoice` lacks"]
- name: a field of a derived table's source
  pipeline:
    types: {input: t.Order, tables: {c: t.Customer}}
    tables: {d: {from: c, steps: [filter: has(nmae)]}}
    steps:
      - join: {table: d, key: id}
  error: ["table `d`, step 1 (filter): `t.Customer` has no field `nmae`"]
- name: a Timestamp and text that is no time
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: created >= "2026-03-01 12:00:00"
  error: ["`created` is a Timestamp, which can't be ordered with"]
- name: a Timestamp and a spelling that it never has
  pipeline:
    types: {input: t.Order}
    steps:
      - filter: created in ["2026-03-01T00:00:00.5Z"]
  error: ["`created` is a Timestamp, which never equals"]
- name: a field inside a running total
  pipeline:
    types: {input: t.Order}
    steps: [annotate: {over: so_far, set: {n: "max_by(id, craeted)"}}]
  error: ["did you mean `created`"]
- name: a table's time
  pipeline:
    types: {input: t.Order, tables: {c: t.Customer}}
    steps: [lookup: {table: c, key: id, as_of: created, into: c}]
  error: ["`t.Customer` has no field `created`"]
- name: an ignored field
  pipeline:
    types: {input: t.Order, tables: {old: t.Order}}
    steps: [diff: {table: old, key: id, ignore: craeted}]
  error: ["did you mean `created`"]
- name: the value of a spread
  pipeline:
    types: {input: t.Order}
    steps: [spread: {name: status, value: idd}]
  error: ["has no field `idd`"]
- name: a field that was unpivoted
  pipeline:
    types: {input: t.Order}
    steps: [unpivot: "id, customer_id", filter: customer_id > 1]
  error: [customer_id]
- name: arithmetic on text
  pipeline:
    types: {input: t.Order}
    steps: [select: {n: card * 2}]
  error: ["`card * 2` needs a number, but `card` is text; convert with"]
- name: text added to a number
  pipeline:
    types: {input: t.Order}
    steps: [select: {n: id + card}]
  error: ["`id + card` needs a number, but `card` is text"]
- name: a negated time
  pipeline:
    types: {input: t.Order}
    steps: [select: {n: -created}]
  error: ["`time(…)` gives a timestamp"]
- name: a number as a condition
  pipeline:
    types: {input: t.Order}
    steps: [filter: cash && id]
  error: ["needs a boolean, but `id` is a number"]
- name: an argument of the wrong type
  pipeline:
    types: {input: t.Order}
    steps: [select: {n: lower(id)}]
  error: ["`lower(id)` needs text, but `id` is a number"]
- name: the result of a function of the wrong type
  pipeline:
    types: {input: t.Order}
    steps: [select: {n: round(values(by_sku))}]
  error: ["`values(by_sku)` is an array"]
- name: a sum of text
  pipeline:
    types: {input: t.Order}
    steps: [aggregate: {totals: {n: sum(card)}}]
  error: ["`sum(card)` needs a number, but `card` is text"]
