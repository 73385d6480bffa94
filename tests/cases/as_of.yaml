- name: the table's order doesn't matter, but of equal times the later row wins
  pipeline: {steps: [lookup: {table: t, key: k, as_of: at, value: v, into: v, fallback: none}]}
  tables: {t: [{"k": 1, "at": 20, "v": "c"}, {"k": 1, "at": -1.5, "v": "a"}, {"k": 2, "at": 0, "v": "x"}, {"k": 1, "at": 2e1, "v": "d"}, {"k": 1, "v": "never"}]}
  input: [{"k": 1, "at": -2}, {"k": 1, "at": -1.5}, {"k": 1, "at": 19.999}, {"k": 1, "at": 20}, {"k": 3, "at": 5}, {"k": 1}]
  output:
    - {"k": 1, "at": -2, "v": "none"}
    - {"k": 1, "at": -1.5, "v": "a"}
    - {"k": 1, "at": 19.999, "v": "a"}
    - {"k": 1, "at": 20, "v": "d"}
    - {"k": 3, "at": 5, "v": "none"}
    - {"k": 1, "v": "none"}
- name: times are instants, however they are spelled
  pipeline: {steps: [lookup: {table: t, as_of: {time: at, table_time: from}, value: v, into: v}, map: {keep: v}]}
  tables: {t: [{"from": "2026-03-01", "v": 1}, {"from": "2026-03-01T12:00:00+02:00", "v": 2}, {"from": "2026-03-01T10:00:00.000000001Z", "v": 3}]}
  input: [{"at": "2026-03-01T00:00:00Z"}, {"at": "2026-03-01 10:00"}, {"at": "2026-03-01T11:00:00+02:00"}, {"at": 1772359201}]
  output: [{"v": 1}, {"v": 2}, {"v": 1}, {"v": 3}]
- name: nanoseconds keep their digits
  pipeline: {steps: [lookup: {table: t, as_of: at, value: v, into: v}, map: {keep: v}]}
  tables: {t: [{"at": 1772359200000000001, "v": 1}, {"at": 1772359200000000002, "v": 2}]}
  input: [{"at": 1772359200000000001}]
  output: [{"v": 1}]
- name: a pair has the record's time if both have one name
  pipeline: {steps: [join: {table: t, key: k, as_of: at, unmatched: early}]}
  tables: {t: [{"k": 1, "at": 1, "v": "a"}, {"k": 1, "at": 5, "v": "b"}]}
  input: [{"k": 1, "at": 7}, {"k": 1, "at": 0}]
  output: [{"k": 1, "at": 7, "v": "b"}]
  outputs: {early: [{"k": 1, "at": 0}]}
- name: and otherwise both times
  pipeline: {steps: [join: {table: t, key: k, as_of: {time: at, table_time: from}, kind: full}]}
  tables: {t: [{"k": 1, "from": 1}, {"k": 1, "from": 5}]}
  input: [{"k": 1, "at": 7}, {"k": 1, "at": 0}]
  output: [{"k": 1, "at": 7, "from": 5}, {"k": 1, "at": 0}, {"k": 1, "from": 1}]
- name: a prefix keeps the row's time
  pipeline: {steps: [join: {table: t, key: k, as_of: at, on_clash: prefix}]}
  tables: {t: [{"k": 1, "at": 1}]}
  input: [{"k": 1, "at": 7}]
  output: [{"k": 1, "at": 7, "t_at": 1}]
- name: one table serves steps with and without times
  pipeline: {steps: [join: {table: t, key: k, as_of: at, kind: nest, into: one}, join: {table: t, key: k, kind: nest, into: all}]}
  tables: {t: [{"k": 1, "at": 1}, {"k": 1, "at": 2}]}
  input: [{"k": 1, "at": 1}]
  output: [{"k": 1, "at": 1, "one": [{"k": 1, "at": 1}], "all": [{"k": 1, "at": 1}, {"k": 1, "at": 2}]}]
- name: a miss says that the rows are too late
  pipeline: {steps: [lookup: {table: t, key: k, as_of: at, into: row}]}
  tables: {t: [{"k": 1, "at": 5}]}
  input: [{"k": 1, "at": 4}]
  error: ["`at` is the number 4", has no row for that time or an earlier one]
- name: an unreadable time is a record error
  pipeline: {steps: [lookup: {table: t, key: k, as_of: at, into: row, on_missing: keep}]}
  tables: {t: [{"k": 1, "at": 5}]}
  input: [{"k": 1, "at": "03/04/2026"}]
  error: [position 1, needs a number or an ISO 8601 time]
- name: in the table it fails the call
  pipeline: {on_error: reject, steps: [lookup: {table: t, key: k, as_of: at, into: row}]}
  tables: {t: [{"k": 1, "at": 5}, {"k": 1, "at": "soon"}]}
  error: ["table `t`, row 2", soon]
- name: a table without the time
  pipeline: {steps: [lookup: {table: t, key: k, as_of: day, into: row, on_missing: keep}]}
  tables: {t: [{"k": 1, "valid_from": 5}]}
  input: [{"k": 1, "day": 7}]
  warning: ["has the key `k` and the time `day`; set `table_time`"]
- name: the time is required
  pipeline: {steps: [join: {table: t, key: k, as_of: {table_time: from}}]}
  error: ["`as_of.time` is required"]
- name: inside each, the time may be the enclosing record's
  pipeline: {steps: [each: {array: l, steps: [lookup: {table: t, key: sku, as_of: {time: $parent.day, table_time: from}, value: price, into: price}]}]}
  tables: {t: [{"sku": "a", "from": 1, "price": 10}, {"sku": "a", "from": 5, "price": 12}]}
  input: [{"day": 4, "l": [{"sku": "a"}]}, {"day": 5, "l": [{"sku": "a"}]}]
  output: [{"day": 4, "l": [{"sku": "a", "price": 10}]}, {"day": 5, "l": [{"sku": "a", "price": 12}]}]
- name: dates don't meet milliseconds in the table
  pipeline: {on_error: reject, steps: [join: {table: t, key: k, as_of: at, into: row}, select: {v: row.v}]}
  tables: {t: [{"k": 1, "at": 1772323200000, "v": 1}, {"k": 2, "at": 1772323200, "v": 2}, {"k": 3, "at": "2026-03-01", "v": 3}]}
  input:
    - {"k": 1, "at": "2026-03-09"}
    - {"k": 1, "at": 1773050400000}
    - {"k": 2, "at": "2026-03-09"}
    - {"k": 3, "at": 1773050400000000}
    - {"k": 3, "at": 1773050400}
  output: [{"v": 1}, {"v": 2}, {"v": 3}]
  outputs: {rejects: [{"position": 1}, {"position": 4}]}
