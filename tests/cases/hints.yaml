# What people type first, and what they are told.
- name: "rewrite: {path: a, with: '***'}"
  pipeline: [rewrite: {path: a, with: '***'}]
  input: [{"t": 1, "l": [{}]}]
  error: ["`e => \"***\"` for a fixed text"]
- name: "map: {remove: '**.a'}"
  pipeline: [map: {remove: '**.a'}]
  input: [{"t": 1, "l": [{}]}]
  error: ["`$..name`"]
- name: "filter: 'l[].a'"
  pipeline: [filter: 'l[].a']
  input: [{"t": 1, "l": [{}]}]
  error: ["`map(l, x => x.a)`"]
- name: "each: {array: 'l[*]', index: i}"
  pipeline: [each: {array: 'l[*]', index: i}]
  input: [{"t": 1, "l": [{}]}]
  error: ["write `l` alone"]
- name: "each: {array: l, map: {keep: a}}"
  pipeline: [each: {array: l, map: {keep: a}}]
  input: [{"t": 1, "l": [{}]}]
  error: ["in the list under `steps`"]
- name: "route: [{when: a > 1, to: big}]"
  pipeline: [route: [{when: a > 1, to: big}]]
  input: [{"t": 1, "l": [{}]}]
  error: ["a name and its condition"]
- name: "sort: {total: desc}"
  pipeline: [sort: {total: desc}]
  input: [{"t": 1, "l": [{}]}]
  error: ["`sort: total desc`"]
- name: "select: {a: 'INV-${id}'}"
  pipeline: [select: {a: 'INV-${id}'}]
  input: [{"t": 1, "l": [{}]}]
  error: ["join texts with `+`"]
- name: "filter: 'max(a, 0) > 1'"
  pipeline: [filter: 'max(a, 0) > 1']
  input: [{"t": 1, "l": [{}]}]
  error: ["`greatest(a, b)`"]
- name: "filter: 'reduce(l, (s, x) => s, 0)'"
  pipeline: [filter: 'reduce(l, (s, x) => s, 0)']
  input: [{"t": 1, "l": [{}]}]
  error: ["`reduce(items: array, start: any, f: function)`"]
- name: "filter: 'time_floor(t, day) > 0'"
  pipeline: [filter: 'time_floor(t, day) > 0']
  input: [{"t": 1, "l": [{}]}]
  error: ["did you mean the text \"day\""]
- name: "each: {array: l, steps: [filter: t + 1 > 0]}"
  pipeline: [each: {array: l, steps: [filter: t + 1 > 0]}]
  input: [{"t": 1, "l": [{}]}]
  error: ["did you mean `$parent.t`"]
- name: "each: {array: l, steps: [filter: parent.t + 1 > 0]}"
  pipeline: [each: {array: l, steps: [filter: parent.t + 1 > 0]}]
  input: [{"t": 1, "l": [{}]}]
  error: ["did you mean `$parent.t`"]
- name: "annotate: {partition_by: t, set: {n: count()}}"
  pipeline: [annotate: {partition_by: t, set: {n: count()}}]
  input: [{"t": 1}]
  error: ["write `by`"]
- name: "annotate: {order_by: t, set: {n: count()}}"
  pipeline: [annotate: {order_by: t, set: {n: count()}}]
  input: [{"t": 1}]
  error: ["put a `sort` before"]
- name: "annotate: {totals: {n: count()}}"
  pipeline: [annotate: {totals: {n: count()}}]
  input: [{"t": 1}]
  error: ["write `set`"]
- name: "pivot: {by: t, name: t, value: count()}"
  pipeline: [pivot: {by: t, name: t, value: count()}]
  input: [{"t": 1}]
  error: ["`spread: {by"]
- name: "aggregate: {totals: {n: p99(t)}}"
  pipeline: [aggregate: {totals: {n: p99(t)}}]
  input: [{"t": 1}]
  error: ["`percentile(x, 99)`"]
- name: a path where omit takes a name
  pipeline: [select: {rest: 'omit($, "user.email")'}]
  input: [{"user": {"email": "a@x.example"}}]
  error: ["`user.email` is a path", "`remove`"]
- name: a name with a dot in it is no path
  pipeline: [select: {rest: 'omit($, "user.email", "user.phone")'}]
  input: [{"user.email": "a@x.example", "user": {"id": 1}}]
  output: [{"rest": {"user": {"id": 1}}}]
- name: zero is no default for a divisor
  pipeline: [annotate: {set: {growth: v / previous(v)}}]
  input: [{"v": 1}]
  error: ["`previous(v) == null ? null : …`"]
- name: a lookup whose table calls its time something else
  pipeline: [lookup: {table: rates, key: c, as_of: at, value: rate, into: rate}]
  tables: {rates: [{"c": "USD", "day": "2026-03-01", "rate": 1}]}
  input: [{"c": "USD", "at": "2026-03-02"}]
  error: ["no row of the table `rates` has the key `c` and the time `at`; set `table_time`"]
- name: a lookup whose table calls its key something else
  pipeline: [lookup: {table: items, key: sku, into: item}]
  tables: {items: [{"code": "A7"}]}
  input: [{"sku": "A7"}]
  error: ["set `table_key`: its fields are `code`"]
- name: rank without its key
  pipeline: [annotate: {set: {r: rank()}}]
  input: [{"v": 1}]
  error: ["put `sort: x` before this step"]
- name: dense_rank is not rank
  pipeline: [annotate: {set: {r: dense_rank(v)}}]
  input: [{"v": 1}]
  error: ["`count_distinct(x)` with `over: so_far`"]
- name: a diff has one key for both sides
  pipeline: [diff: {table: old, key: id, table_key: ref}]
  tables: {old: [{"ref": 1}]}
  input: [{"id": 1}]
  error: ["both sides use `key`"]
- name: the columns of a spread
  pipeline: [spread: {columns: k, value: count()}]
  input: [{"k": 1}]
  error: ["write `name`"]
- name: a null name in a spread
  pipeline: [spread: {name: k, value: count()}]
  input: [{"k": null}]
  error: ['`k ?? "none"`']
- name: an alias as in SQL
  pipeline: [select: a.b as c]
  input: [{"a": {"b": 1}}]
  error: ["a result's name comes first"]
- name: an object as the whole record
  pipeline: [select: "{...after, op}"]
  input: [{"op": "c", "after": {"id": 1}}]
  error: ["`redirect: row`"]
- name: a rule that is another validator's keyword
  pipeline: [validate: {id: required}]
  input: [{"id": 1}]
  error: ["such as `id != null`"]
- name: a misspelled name to remove at any depth
  pipeline: [map: {remove: $..pasword}]
  input: [{"users": [{"password": "x"}]}]
  warning: ["did you mean `password`"]
- name: a name to remove that nothing resembles
  pipeline: [map: {remove: $..password}]
  input: [{"users": [{"id": 1}]}]
  warning: []
- name: a JSONPath that forgets an array
  pipeline: [redirect: cc.email]
  input: [{"cc": [{"email": "x"}]}]
  warning: ["put `[*]` after its name"]
- name: a field with a sign in its name
  pipeline: [filter: Preis (€) > 1]
  input: []
  error: ["`€`", '$["a name"]']
- name: a field whose name ends in a dot
  pipeline: [sort: Artikel-Nr.]
  input: []
  error: [a dot in its name]
- name: "pivot: {index: t}"
  pipeline: [pivot: {index: t}]
  error: ["`spread: {by"]
- name: "pivot: {aggfunc: sum}"
  pipeline: [pivot: {aggfunc: sum}]
  error: ["`spread: {by"]
- name: "pivot"
  pipeline: [pivot]
  error: ["`spread: {by"]
- name: "stack"
  pipeline: [stack]
  error: ["`table` is required", "`unpivot: ", "`append: "]
- name: "stack: {}"
  pipeline: [stack: {}]
  error: ["`unpivot: "]
- name: "stack: {level: 1}"
  pipeline: [stack: {level: 1}]
  error: ["`unpivot: "]
- name: "redirect: {refunds: total < 0}"
  pipeline: [redirect: {refunds: total < 0}]
  error: ["`route: "]
- name: "melt: {id_vars: t}"
  pipeline: [melt: {id_vars: t}]
  error: ["`unpivot: "]
- name: "group_by: t"
  pipeline: [group_by: t]
  error: ["`aggregate: ", "`group: "]
