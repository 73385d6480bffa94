- name: the one order of types
  pipeline: {steps: [sort: v]}
  input: [{"v": null}, {"v": {}}, {"v": [1]}, {"v": []}, {"v": "a"}, {"v": "B"}, {"v": 10}, {"v": -2.5}, {"v": true}, {"v": false}]
  output: [{"v": false}, {"v": true}, {"v": -2.5}, {"v": 10}, {"v": "B"}, {"v": "a"}, {"v": []}, {"v": [1]}, {"v": {}}, {"v": null}]
  warning: [mixed types]
- name: keys run their own ways, and nulls may go first
  pipeline: {steps: [sort: [{key: a, descending: true, nulls_first: true}, b]]}
  input: [{"a": "x", "b": 2}, {"a": "xy", "b": 3}, {"b": 4}, {"a": "x", "b": 1}]
  output: [{"b": 4}, {"a": "xy", "b": 3}, {"a": "x", "b": 1}, {"a": "x", "b": 2}]
  warning: []
- name: a locale orders as its language does
  pipeline: {steps: [sort: {by: {key: v, locale: sv}}]}
  input: [{"v": "ära"}, {"v": "Zebra"}, {"v": "apa"}]
  output: [{"v": "apa"}, {"v": "Zebra"}, {"v": "ära"}]
- name: an unknown locale is refused
  pipeline: {steps: [sort: {by: {key: v, locale: xx-nope}}]}
  error: [unknown locale]
- name: positions follow records through a sort
  pipeline: {steps: [sort: k, map: {set: {n: n + 1}}]}
  input: [{"k": 2}, {"k": 1}]
  error: [position 2]
- name: times are in the order of their instants, and their text breaks ties
  pipeline: {steps: [sort: at]}
  input:
    - &d {"at": "2026-03-01T00:00:00.5Z"}
    - &c {"at": "2026-03-01T00:00:00Z"}
    - &f {"at": "2026-03-02"}
    - &e {"at": "2026-02-28 23:00:00-05:00"}
    - &b {"at": "2026-03-01T00:00:00.000Z"}
    - &a {"at": "2026-02-28T23:00:00-01:00"}
    - &first {"at": "2026-03-01"}
  output: [*first, *a, *b, *c, *d, *e, *f]
  warning: []
- name: the spellings of one instant are different keys
  pipeline: {steps: [aggregate: {totals: {n: count_distinct(at), first: min(at), last: max(at)}}]}
  input: [{"at": "2026-01-01T01:00:00+01:00"}, {"at": "2026-01-01T00:00:00Z"}, {"at": "2026-01-01T02:00:00+02:00"}, {"at": "2026-01-01T03:00:00+04:00"}]
  output: [{"n": 4, "first": "2026-01-01T03:00:00+04:00", "last": "2026-01-01T02:00:00+02:00"}]
- name: a natural order takes times as text
  pipeline: {steps: [sort: {by: {key: at, natural: true}}]}
  input: [{"at": "2026-01-01T03:00:00+04:00"}, {"at": "2026-01-01T00:00:00Z"}]
  output: [{"at": "2026-01-01T00:00:00Z"}, {"at": "2026-01-01T03:00:00+04:00"}]
- name: a direction after a key
  pipeline: [sort: 'a DESC nulls first, desc asc, 0 - desc']
  input: [{"a": 1, "desc": 2}, {"a": 2, "desc": 3}, {"a": 1, "desc": 1}, {"desc": 0}]
  output: [{"desc": 0}, {"a": 2, "desc": 3}, {"a": 1, "desc": 1}, {"a": 1, "desc": 2}]
- name: a direction beside `by`
  pipeline: [sort: {by: 'a, b', descending: true}]
  input: [{"a": 1, "b": 1}, {"a": 1, "b": 2}, {"a": 2, "b": 0}]
  output: [{"a": 2, "b": 0}, {"a": 1, "b": 2}, {"a": 1, "b": 1}]
- name: "`by` in a list of keys"
  pipeline: [sort: [{by: a, descending: true}, b]]
  input: [{"a": 1, "b": 2}, {"a": 1, "b": 1}, {"a": 2, "b": 3}]
  output: [{"a": 2, "b": 3}, {"a": 1, "b": 1}, {"a": 1, "b": 2}]
