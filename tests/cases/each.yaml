- name: null, missing and empty arrays
  pipeline: [each: {array: l, into: m, steps: [map: {set: {b: a}}]}]
  input: [{"l": null}, {}, {"l": []}, {"l": [{"a": 1}]}]
  output: [{"l": null}, {}, {"l": [], "m": []}, {"l": [{"a": 1}], "m": [{"a": 1, "b": 1}]}]
- name: the index counts the elements as they came
  pipeline: [each: {array: o.l, index: at.i, steps: [filter: a > 1]}]
  input: [{"o": {"l": [{"a": 1}, {"a": 2}]}}]
  output: [{"o": {"l": [{"a": 2, "at": {"i": 1}}]}}]
- name: an index alone
  pipeline: [each: {array: l, index: i}]
  input: [{"l": [{}, {}]}]
  output: [{"l": [{"i": 0}, {"i": 1}]}]
- name: each array is a data set of its own
  pipeline: [each: {array: l, steps: [dedupe: k, sort: n desc, limit: 2]}, filter: 'l[0].n > 0']
  input:
    - {"l": [{"k": 1, "n": 1}, {"k": 2, "n": 5}, {"k": 1, "n": 9}, {"k": 3, "n": 3}]}
    - {"l": [{"k": 1, "n": 2}]}
  output: [{"l": [{"k": 2, "n": 5}, {"k": 3, "n": 3}]}, {"l": [{"k": 1, "n": 2}]}]
- name: totals of an array, even an empty one
  pipeline:
    - each: {array: l, into: t, steps: [aggregate: {totals: {n: count(), v: sum(v) * $parent.rate}}]}
    - map: {keep: t}
  input: [{"rate": 2, "l": [{"v": 1.5}, {"v": 2}]}, {"rate": 3, "l": []}]
  output: [{"t": [{"n": 2, "v": 7}]}, {"t": [{"n": 0, "v": 0}]}]
- name: steps that give many results, and a table's rows
  pipeline: [each: {array: l, steps: [explode: t, append: more, stack: more]}]
  tables: {more: [{"z": 0}]}
  input: [{"l": [{"t": [1, 2]}]}, {"l": []}]
  output: [{"l": [{"t": 1, "z": 0}, {"t": 2}, {"z": 0}]}, {"l": [{"z": 0}]}]
- name: $parent is the nearest enclosing record
  pipeline:
    - each:
        array: l
        steps:
          - each: {array: m, steps: [map: {set: {p: $parent.id}}, sort: v]}
          - map: {set: {p: $parent.id}}
  input: [{"id": 1, "l": [{"id": 2, "m": [{"v": 2}, {"v": 1}]}]}]
  output: [{"id": 1, "l": [{"id": 2, "m": [{"v": 1, "p": 2}, {"v": 2, "p": 2}], "p": 1}]}]
- name: $parent reads nested fields that nothing else does
  pipeline: [each: {array: l, steps: [select: {c: $parent.to.city, n: length($parent.l)}]}]
  input: [{"to": {"city": "Lyon"}, "l": [{}]}]
  output: [{"to": {"city": "Lyon"}, "l": [{"c": "Lyon", "n": 1}]}]
- name: a declared parameter wins over $parent
  pipeline: {params: {parent: 7}, steps: [each: {array: l, steps: [map: {set: {p: $parent}}]}]}
  input: [{"l": [{}]}]
  output: [{"l": [{"p": 7}]}]
- name: $parent outside an each
  pipeline: [filter: $parent.a]
  error: ["only in the steps inside an `each`"]
- name: $parent in a table's key
  pipeline: [each: {array: l, steps: [lookup: {table: t, key: $parent.k, into: x}]}]
  error: ["step 1.1 (lookup)", "`table_key`"]
- name: an error names the element as it came in
  pipeline: [none, each: {array: l, steps: [sort: a desc, each: {array: m, steps: [map: {set: {x: 1 / a}}]}]}]
  input: [{"l": []}, {"l": [{"a": 1, "m": [{"a": 1}, {"a": 2}, {"a": 0}]}, {"a": 2}]}]
  error: ["step 2 (each), position 2: `l[0]`, step 2.2 (each): `m[2]`, step 2.2.1 (map): `1 / a`"]
- name: what is no array of objects
  pipeline: {on_error: reject, steps: [each: {array: l, steps: [none]}]}
  input: [{"l": [{}, null]}, {"l": {}}]
  outputs:
    rejects:
      - error: "`l[1]` is null, but steps need objects; for other elements, use the function `map`, or `rewrite`"
      - error: "`array` must be an array, but `l` is an object"
- name: outputs and tallies count only for records that succeed
  pipeline:
    on_error: reject
    checks: [seen == 3 && total == 7]
    steps:
      - each:
          array: l
          steps:
            - each: {array: m, steps: [route: {small: v < 2}]}
            - tally: {totals: {seen: count(), total: sum(v)}}
            - filter: {where: v > 1, otherwise: small}
            - validate: {is not five: v != 5}
  input:
    - {"l": [{"v": 1}, {"v": 2}]}
    - {"l": [{"v": 0, "m": [{"v": -1}]}, {"v": 5}]}
    - {"l": [{"v": 4, "m": [{"v": -2}]}]}
  output: [{"l": [{"v": 2}]}, {"l": [{"v": 4, "m": []}]}]
  outputs:
    small: [{"v": 1}, {"v": -2}]
    rejects: [{"step": "1:each", "position": 2, "reasons": ["is not five"]}]
- name: nor when the results can't be written
  pipeline: {on_error: reject, steps: [each: {array: l, into: a.b, steps: [route: {rest: true}]}]}
  input: [{"a": 1, "l": [{}]}]
  outputs: {rest: [], rejects: [{"position": 1}]}
- name: a script numbers each array from 0
  pipeline: {on_error: reject, steps: [each: {array: l, steps: [foreach_js: '(e, i) => ({v: e.o.v, i})']}]}
  input: [{"l": [{"o": {"v": 1}}, {"o": {"v": 2}}]}, {"l": [{}, {}]}, {"l": [{"o": {"v": 3}}]}]
  output: [{"l": [{"v": 1, "i": 0}, {"v": 2, "i": 1}]}, {"l": [{"v": 3, "i": 0}]}]
  outputs: {rejects: [{"position": 2}]}
- name: a script's state ends with its array
  pipeline: [each: {array: l, steps: [foreach_js: '(() => { let n = 0; return e => ({n: n += e.v}); })()']}]
  input: [{"l": [{"v": 1}, {"v": 2}]}, {"l": [{"v": 5}]}]
  output: [{"l": [{"n": 1}, {"n": 3}]}, {"l": [{"n": 5}]}]
- name: the earliest element's error comes first, although a script holds it
  pipeline: [each: {array: l, steps: [map: {set: {x: 1 / v}}, foreach_js: 'e => e.no.such']}]
  input: [{"l": [{"v": 1}, {"v": 0}]}]
  error: ["`l[0]`, step 1.2 (foreach_js)"]
- name: inner steps warn
  pipeline: [each: {array: l, steps: [filter: qyt > 0]}]
  input: [{"l": [{"qty": 1}]}]
  warning: ["did you mean `qty`"]
- name: a mistake inside names its step
  pipeline: [none, each: {array: l, steps: [none, sort: {bye: a}]}]
  error: ["step 2.2 (sort): unknown field `bye`"]
- name: falling back on the parent's field is no cause for a warning
  pipeline: [each: {array: l, steps: [map: {set: {d: 'd ?? $parent.d'}}]}]
  input: [{"d": 1, "l": [{}]}]
  warning: []
- name: nothing of an array that failed, or of a long one, reaches the next
  pipeline:
    on_error: reject
    steps:
      - map: {set: {l: 'map(split(s, ""), c => {c})'}}
      - each:
          array: l
          steps: [sort: c desc, aggregate: {by: c, totals: {n: count()}}, limit: 2, map: {set: {x: number(c)}}]
      - select: {l: 'map(l, e => [e.x, e.n])'}
  input:
    - {"s": "121"}
    - {"s": "9x9"}
    - {"s": ""}
    - {"s": "01234567890123456789012345678901234567890123456789012345678901234567890123456789"}
    - {"s": "34"}
  output: [{"l": [[2, 1], [1, 2]]}, {"l": []}, {"l": [[9, 8], [8, 8]]}, {"l": [[4, 1], [3, 1]]}]
  outputs: {rejects: [{"position": 2}]}
- name: a total without a key has its one result for every array
  pipeline: [each: {array: l, steps: [aggregate: {totals: {n: count()}}]}]
  input: [{"l": [{}, {}]}, {"l": []}, {"l": [{}]}]
  output: [{"l": [{"n": 2}]}, {"l": [{"n": 0}]}, {"l": [{"n": 1}]}]
- name: unlike types name the odd element, and not its group's first
  pipeline: [each: {array: l, steps: [filter: v != 0, aggregate: {by: k, totals: {m: max(v)}}]}]
  input: [{"l": [{"v": 1}]}, {"l": [{"v": 0}, {"v": 1}, {"k": 1, "v": "a"}, {"v": "2"}, {"v": true}]}]
  error: ["position 2: step 1.2 (aggregate): `max(v)`", "a number and text, which comes first at `l[3]`"]
- name: so they do after a sort, and in annotate
  pipeline: [each: {array: l, steps: [sort: n, annotate: {set: {m: min(v)}}]}]
  input: [{"l": [{"n": 2, "v": 1}, {"n": 3, "v": "x"}, {"n": 1, "v": 1}]}]
  error: ["position 1: step 1.2 (annotate): `min(v)`", "which comes first at `l[1]`"]
- name: and in a spread within two arrays
  pipeline: [each: {array: l, steps: [each: {array: l, steps: [spread: {name: k, value: max(v)}]}]}]
  input: [{"l": [{}, {"l": [{"k": "a", "v": 1}, {"k": "a", "v": "x"}]}]}]
  error: ["`l[1]`, step 1.1 (each): step 1.1.1 (spread)", "which comes first at `l[1]`"]
- name: a rank of unsorted elements names the record and the element
  pipeline: [each: {array: l, steps: [annotate: {set: {r: rank(x)}}]}]
  input: [{"l": []}, {"l": [{"x": 3}, {"x": 1}, {"x": 2}]}]
  error: ["position 2: `l[2]`"]
