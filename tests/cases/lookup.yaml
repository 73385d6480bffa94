- name: the default value is the row, and equal rows are no contradiction
  pipeline: {steps: [lookup: {table: t, key: k, into: row}]}
  tables: {t: [{"k": 1, "v": 2}, {"k": 1.0, "v": 2}]}
  input: [{"k": 1}]
  output: [{"k": 1, "row": {"k": 1, "v": 2}}]
- name: a contradiction names the key and both rows, even if no record asks
  pipeline: {on_error: reject, steps: [lookup: {table: t, key: k, value: v, into: v}]}
  tables: {t: [{"k": "a", "v": 5}, {"k": "b", "v": 1}, {"k": "a", "v": 6}]}
  error: ['"a"', row 1 gives 5, row 3 gives 6]
- name: a miss names the record, the key and a near row
  pipeline: {steps: [lookup: {table: t, key: k, value: v, into: v}]}
  tables: {t: [{"k": "ab", "v": 5}]}
  input: [{"k": "ab"}, {"k": "AB"}]
  error: [position 2, '"AB"', differs in case]
- name: a row without the value is a miss, not a vanished field
  pipeline: {steps: [lookup: {table: t, key: k, value: price, into: price}]}
  tables: {t: [{"k": 1}]}
  input: [{"k": 1, "price": 3}]
  error: ["has no `price`"]
- name: keep leaves a miss as it is
  pipeline: {steps: [lookup: {table: t, key: k, value: v, into: v, on_missing: keep}]}
  tables: {t: [{"k": 1, "v": null}]}
  input: [{"k": 1, "v": 3}, {"k": 2, "v": 3}, {}]
  output: [{"k": 1, "v": null}, {"k": 2, "v": 3}, {}]
- name: a fallback is a value, and may be null
  pipeline: {steps: [lookup: {table: t, key: k, into: a, fallback: null}, lookup: {table: t, key: k, into: b, fallback: {n: 0451}}]}
  tables: {t: []}
  input: [{"k": 1}]
  output: [{"k": 1, "a": null, "b": {"n": "0451"}}]
