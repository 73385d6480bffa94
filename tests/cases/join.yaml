- name: an inner join hands back what it drops
  pipeline: {steps: [join: {table: t, key: k, unmatched: lost}]}
  tables: &table {t: [{"k": 1, "v": "a"}, {"k": 3, "v": "c"}, {"k": 1, "v": "b"}, {"k": " ", "v": "blank"}]}
  input: &input [{"k": 1}, {"k": 2}, {"k": " "}]
  output: [{"k": 1, "v": "a"}, {"k": 1, "v": "b"}]
  outputs: {lost: [{"k": 2}, {"k": " "}]}
  warning: []
- name: a full join ends with the rows that found no record
  pipeline: {steps: [join: {table: t, key: k, kind: full}]}
  tables: *table
  input: *input
  output: [{"k": 1, "v": "a"}, {"k": 1, "v": "b"}, {"k": 2}, {"k": " "}, {"k": 3, "v": "c"}, {"k": " ", "v": "blank"}]
- name: an error on such a row names it
  pipeline: {steps: [join: {table: t, key: k, kind: full}, map: {set: {n: n + 1}}]}
  tables: *table
  input: [{"k": 1, "n": 1}]
  error: [table row 2]
- name: a semi join gives a record once
  pipeline: {steps: [join: {table: t, key: k, kind: semi}]}
  tables: *table
  input: *input
  output: [{"k": 1}]
- name: an anti join keeps blank keys
  pipeline: {steps: [join: {table: t, key: k, kind: ANTI}]}
  tables: *table
  input: *input
  output: [{"k": 2}, {"k": " "}]
- name: into holds the whole row
  pipeline: {steps: [join: {table: t, key: k, into: a.row, kind: left}]}
  tables: *table
  input: [{"k": 3, "v": 0}, {"k": 4}]
  output: [{"k": 3, "v": 0, "a": {"row": {"k": 3, "v": "c"}}}, {"k": 4}]
- name: the table's key is no clash, and a computed key leaves its fields in
  pipeline: {steps: [join: {table: t, key: "who, lower(mail)", table_key: "id, lower(at)"}]}
  tables: {t: [{"at": "A@x", "id": 7}]}
  input: [{"id": 1, "mail": "a@X", "who": 7}]
  output: [{"id": 1, "mail": "a@X", "who": 7, "at": "A@x"}]
- name: either side may win a clash, and equal values are none
  pipeline: {steps: [join: {table: t, key: k, on_clash: record}, join: {table: u, key: k, on_clash: table}, join: {table: u, key: k}]}
  tables: {t: [{"a": "t", "k": 1}], u: [{"b": "u", "k": 1}]}
  input: [{"a": "r", "b": "r", "k": 1}]
  output: [{"a": "r", "b": "u", "k": 1}]
- name: a record with one clashing pair gives no pair at all
  pipeline: {on_error: reject, steps: [join: {table: t, key: k}]}
  tables: *table
  input: [{"k": 1, "v": "a"}, {"k": 3}]
  output: [{"k": 3, "v": "c"}]
  outputs: {rejects: [{"position": 1}]}
- name: a table that was not sent is named
  pipeline: {steps: [join: {table: customers, key: k}]}
  tables: {customer: []}
  error: ["`customers`, which was not sent", "`customer`"]
- name: a call can't replace the pipeline's table
  pipeline: {tables: {t: []}, steps: [join: {table: t, key: k}]}
  tables: {t: []}
  error: [defined in the pipeline]
- name: a table's key that fails names the row
  pipeline: {on_error: reject, steps: [join: {table: t, key: lower(k)}]}
  tables: {t: [{"k": "a"}, {"k": 2}]}
  error: ["table `t`, row 2"]
- name: tables derive from each other in any order, with parameters
  pipeline:
    params: {least: 0}
    tables:
      big: {from: lines, steps: [filter: n > $least]}
      lines: {from: shop, steps: [redirect: lines]}
    steps: [join: {table: big, key: k, kind: nest, into: rows}]
  params: {least: 1}
  tables: {shop: [{"lines": [{"k": 1, "n": 1}, {"k": 1, "n": 2}]}]}
  input: [{"k": 1}]
  output: [{"k": 1, "rows": [{"k": 1, "n": 2}]}]
- name: tables in a circle are refused
  pipeline: {tables: {a: {from: b}, b: {from: a}}, steps: [none]}
  error: [derived from itself]
- name: a row without a match goes into `into`
  pipeline: {steps: [join: {table: t, key: id, kind: full, into: a.row}]}
  tables: {t: [{"id": 2, "n": 1}]}
  input: [{"id": 1}]
  output: [{"id": 1}, {"a": {"row": {"id": 2, "n": 1}}}]
- name: a row without a match is prefixed, with its key
  pipeline: {steps: [join: {table: t, key: id, kind: full, on_clash: prefix}]}
  tables: {t: [{"id": 1, "n": 1}, {"id": 2, "n": 2}]}
  input: [{"id": 1, "n": 0}]
  output: [{"id": 1, "n": 0, "t_n": 1}, {"t_id": 2, "t_n": 2}]
