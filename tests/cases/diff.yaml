- name: values are compared, not spellings or the order of fields
  pipeline: {steps: [diff: {table: t, key: id}]}
  tables: {t: [{"id": 1, "n": 1.50, "s": "\u00e9", "o": {"a": 1, "b": [{"x": 1, "y": 2}]}}]}
  input: [{"o": {"b": [{"y": 2, "x": 1.0}], "a": 1}, "s": "e\u0301", "n": 15e-1, "id": 1.0}]
  output: []
- name: fields go into objects, but not into arrays
  pipeline: {steps: [diff: {table: t, key: id}, map: {keep: fields}]}
  tables: {t: [{"a b": 1, "gone": null, "id": 1, "kind": {"a": 1}, "l": [{"x": 1}], "n": "1", "o": {"in": {"a": 1, "b": 1}}}]}
  input: [{"a b": 2, "id": 1, "kind": 1, "l": [{"x": 1, "y": null}], "n": 1, "new": {}, "o": {"in": {"a": 1, "b": 2, "c": null}}}]
  output: [{"fields": ["$[\"a b\"]", "kind", "l", "n", "new", "o.in.b", "o.in.c", "gone"]}]
- name: ignored fields may be nested, or in elements, and stay in the results
  pipeline: {steps: [diff: {table: t, key: "a, b", ignore: "at, meta.seen, l.etag"}]}
  tables: {t: [{"a": 1, "b": 1, "at": 1, "meta": {"seen": 1}, "l": [{"etag": 1}]}, {"a": 1, "b": 2, "at": 1, "n": 1}]}
  input: [{"a": 1, "b": 2, "at": 2, "n": 2}, {"a": 1, "b": 1, "meta": {}, "l": [{"etag": 2}]}]
  output: [{"change": "changed", "fields": ["n"], "before": {"a": 1, "b": 2, "at": 1, "n": 1}, "after": {"a": 1, "b": 2, "at": 2, "n": 2}}]
- name: without input every row is removed
  pipeline: {steps: [diff: {table: t, key: id}]}
  tables: {t: [{"id": 2}, {"id": 1}]}
  output: [{"change": "removed", "before": {"id": 2}}, {"change": "removed", "before": {"id": 1}}]
- name: a blank or repeated key is a record error
  pipeline: {on_error: reject, steps: [diff: {table: t, key: id}]}
  tables: {t: [{"id": 1}]}
  input: [{"id": 1}, {"id": 2}, {"id": " "}, {"id": 2}, {}, {"id": 1, "n": 1}]
  output: [{"change": "added", "after": {"id": 2}}]
  outputs:
    rejects:
      - {"position": 3, "error": "`id` is the text \" \", but `diff` needs a key"}
      - {"position": 4, "error": "`id` is the number 2, as in an earlier record; add to `key`, or `dedupe` first"}
      - {"position": 5}
      - {"position": 6}
- name: a repeated key in the table fails the call
  pipeline: {on_error: reject, steps: [diff: {table: t, key: id}]}
  tables: {t: [{"id": 1}, {"id": 2}, {"id": 1.0}]}
  error: ["table `t`, row 3", as in row 1]
- name: so does a blank one
  pipeline: {steps: [diff: {table: t, key: id}]}
  tables: {t: [{"id": 1}, {}]}
  error: ["table `t`, row 2", "`id` is missing"]
- name: keys that differ only in type get a warning
  pipeline: {steps: [diff: {table: t, key: id}]}
  tables: {t: [{"id": 1}]}
  input: [{"id": "1"}]
  warning: [would have matched]
- name: an ignored field that neither side has gets a warning
  pipeline: {steps: [diff: {table: t, key: id, ignore: "seen_att, l.etg"}]}
  tables: {t: [{"id": 1}, {"id": 2}]}
  input: [{"id": 1, "seen_at": 1, "l": [{"etag": 1}]}, {"id": 2}]
  warning: ["`seen_att` is in none of 2 compared records; did you mean `seen_at`?", "`l.etg` is in none"]
- name: one side of one pair is enough, also inside an array
  pipeline: {steps: [diff: {table: t, key: id, ignore: "old, new, l.etag"}]}
  tables: {t: [{"id": 1}, {"id": 2, "old": 1, "l": [{}, {}]}]}
  input: [{"id": 1}, {"id": 2, "new": 1, "l": [{}, {"etag": 1}]}]
  output: []
  warning: []
- name: ignore takes no index
  pipeline: {steps: [diff: {table: t, key: id, ignore: "l[0]"}]}
  error: [takes only names]
- name: inside each, every array meets the whole table
  pipeline: {steps: [each: {array: l, steps: [diff: {table: t, key: id}, map: {keep: change}]}]}
  tables: {t: [{"id": 1}]}
  input: [{"l": [{"id": 1}, {"id": 2}]}, {"l": [{"id": 2}]}]
  output: [{"l": [{"change": "added"}]}, {"l": [{"change": "added"}, {"change": "removed"}]}]
- name: a record that the diff itself rejects may have had a row
  pipeline: {on_error: reject, steps: [diff: {table: old, key: id}]}
  tables: {old: [{"id": 1}]}
  input: [{"ID": 1}]
  error: ["step 1 (diff)", despite_rejects]
- name: so may one that a rejected row kept from a join
  pipeline:
    on_error: reject
    tables: {known: {rows: [{id: 1}], steps: [validate: {ok: 'false'}]}, copy: {from: known, steps: [none]}}
    steps: [join: {table: copy, key: id}, diff: {table: old, key: id}]
  tables: {old: [{"id": 1}]}
  input: [{"id": 1}]
  error: [despite_rejects]
- name: rejects do no harm without removals, or after the diff
  pipeline: {on_error: reject, steps: [validate: {ok: id != 3}, diff: {table: old, key: id}, validate: {ok: after.id != 2}, select: change]}
  tables: {old: [{"id": 1}]}
  input: [{"id": 1}, {"id": 2}, {"id": 3}]
  output: []
  outputs: {rejects: [{"position": 2}, {"position": 3}]}
- name: a later step's rejects don't stop removals
  pipeline: {on_error: reject, steps: [diff: {table: old, key: id}, validate: {ok: change == "removed"}, select: change]}
  tables: {old: [{"id": 1}]}
  input: [{"id": 2}]
  output: [{"change": "removed"}]
  outputs: {rejects: [{"position": 1}]}
- name: removals despite rejects
  pipeline: {on_error: reject, steps: [diff: {table: old, key: id, despite_rejects: true}]}
  tables: {old: [{"id": 1}]}
  input: [{}]
  output: [{"change": "removed", "before": {"id": 1}}]
  outputs: {rejects: [{"position": 1}]}
