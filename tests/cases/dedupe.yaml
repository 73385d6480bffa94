- name: without a key, whole records are compared
  pipeline: {steps: [dedupe]}
  input: [{"a": 1, "b": 2}, {}, {"b": 2.0, "a": 1}, {}]
  output: [{"a": 1, "b": 2}, {}]
- name: the last wins in the first's place, and blank keys stay where they are
  pipeline: {steps: [dedupe: {by: "k, j", keep: last, count_into: c}]}
  input: [{"j": 0, "k": 1, "n": 1}, {"k": 1}, {"j": 0, "k": 2}, {"k": 1}, {"j": 0, "k": 1, "n": 2}]
  output: [{"j": 0, "k": 1, "n": 2, "c": 2}, {"k": 1, "c": 1}, {"j": 0, "k": 2, "c": 1}, {"k": 1, "c": 1}]
  warning: [blank key]
- name: offsets count, ties go to the later, and a blank time loses
  pipeline: {steps: [dedupe: {by: k, keep: newest, time: at}]}
  input: &times [{"at": "", "k": 1}, {"at": "2026-01-01T10:00+05:30", "k": 1}, {"at": "2026-01-01T06:00Z", "k": 1}, {"at": "2026-01-01 07:00+01:00", "k": 1}]
  output: [{"at": "2026-01-01 07:00+01:00", "k": 1}]
- name: a blank time loses to the oldest too
  pipeline: {steps: [dedupe: {by: k, keep: oldest, time: at}]}
  input: *times
  output: [{"at": "2026-01-01T10:00+05:30", "k": 1}]
- name: an unreadable time names the record and key
  pipeline: {steps: [dedupe: {by: k, keep: newest, time: at}]}
  input: [{"at": 1, "k": "a"}, {"at": "03/04/2026", "k": "b"}]
  error: [position 2, 03/04/2026, '"b"']
- name: a merge goes from the best, into objects, and overwrites nothing
  pipeline: {steps: [dedupe: {by: k, keep: last, merge: true, audit: log}]}
  input:
    - &first {"a": "far", "k": 1, "o": {"x": 1, "y": 1}, "z": false}
    - &second {"a": "near", "e": "", "k": 1, "o": {"x": " "}}
    - &third {"a": null, "k": 1, "l": [], "o": null}
  output: [{"a": "near", "k": 1, "l": [], "o": {"x": 1, "y": 1}, "z": false}]
  outputs: {log: [{"key": [1], "kept": *third, "dropped": [*first, *second]}]}
- name: any links only like parts, and never blanks
  pipeline: {steps: [dedupe: {by: [a, b], match: any, keep: most_complete}]}
  input: [{"a": 1}, {"b": 1}, {}, {"a": 2, "b": ""}, {"a": "", "b": ""}, {"a": 2, "b": 1}]
  output: [{"a": 1}, {"a": 2, "b": 1}, {}, {"a": "", "b": ""}]
- name: a time without its rule is refused
  pipeline: {steps: [dedupe: {by: k, time: at}]}
  error: ["keep: newest"]
- name: of equally old records, the earlier is the oldest
  pipeline: {steps: [dedupe: {by: k, keep: oldest, time: at}]}
  input: [{"at": 1, "k": 1, "n": 1}, {"at": 1, "k": 1, "n": 2}]
  output: [{"at": 1, "k": 1, "n": 1}]
- name: later times of a list break ties, and a merge follows the same order
  pipeline: {steps: [dedupe: {by: k, keep: newest, time: [at, seq], merge: true}]}
  input:
    - {"at": 5, "k": 1, "note": "", "seq": 3}
    - {"at": 5, "k": 1, "note": "first", "seq": 2}
    - {"at": 5, "k": 1, "note": "second", "seq": 2}
    - {"at": 4, "k": 1, "seq": 9}
    - {"at": 5, "k": 1}
  output: [{"at": 5, "k": 1, "note": "second", "seq": 3}]
- name: a list of times may be written with commas
  pipeline: {steps: [dedupe: {by: k, keep: oldest, time: "at, seq"}]}
  input: [{"at": 5, "k": 1, "seq": 3}, {"at": 5, "k": 1, "seq": 2}]
  output: [{"at": 5, "k": 1, "seq": 2}]
- name: milliseconds don't beat a date
  pipeline: {on_error: reject, steps: [dedupe: {by: k, keep: newest, time: t}]}
  input: [{"k": 2, "t": 1}, {"k": 1, "t": 1700000000000}, {"k": 1, "t": "2026-03-09"}]
  error: ["position 2", milliseconds]
- name: nor lose to one, in a merge
  pipeline: [dedupe: {by: k, keep: oldest, time: '[n, t]', merge: true}]
  input: [{"k": 1, "n": 1, "t": "2026-03-09"}, {"k": 1, "n": 1, "t": 1700000000000}]
  error: [milliseconds]
- name: a large number is fine where it meets no date
  pipeline: [dedupe: {by: k, keep: newest, time: '[t, n]'}]
  input:
    - {"k": 1, "t": 1700000000001, "n": 1}
    - {"k": 1, "t": 1700000000000, "n": 2}
    - {"k": 2, "t": "2026-03-09", "n": 9000000000000}
    - {"k": 2, "t": 1700000000, "n": 1}
  output: [{"k": 1, "t": 1700000000001, "n": 1}, {"k": 2, "t": "2026-03-09", "n": 9000000000000}]
