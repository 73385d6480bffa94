- name: records past the table's end stay
  pipeline: {steps: [stack: {table: t, into: row}]}
  tables: {t: [{"v": 1}]}
  input: [{"v": "a"}, {"v": "b"}]
  output: [{"v": "a", "row": {"v": 1}}, {"v": "b"}]
  warning: [2 records, 1 row]
- name: rows past the input's end have the same shape
  pipeline: {steps: [stack: {table: t, on_clash: prefix}]}
  tables: {t: [{"v": 1}, {"v": 2}]}
  input: [{"v": "a"}]
  output: [{"v": "a", "t_v": 1}, {"t_v": 2}]
- name: a rejected record doesn't shift the later pairs
  pipeline: {on_error: reject, steps: [stack: t]}
  tables: {t: [{"v": 1}, {"v": 2}]}
  input: [{"v": 0}, {}]
  output: [{"v": 2}]
  outputs: {rejects: [{"position": 1}]}
  warning: []
