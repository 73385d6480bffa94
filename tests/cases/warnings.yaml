- name: a field that some record has is no puzzle
  pipeline: {steps: [filter: 'status == "a" || (note ?? "") == "x"']}
  input: [{}, {}, {}, {}, {"status": "a"}]
  warning: []
- name: text without its quotes
  pipeline: {steps: [filter: status == active]}
  input: [{"status": "active"}, {"status": "off"}]
  warning: ['`active` is in none of 2 records; did you mean the text "active"?']
- name: a misspelled nested field
  pipeline: {steps: [sort: to.cty]}
  input: [{"to": {"city": 1}}]
  warning: ["did you mean `to.city`"]
- name: a script's habit of naming the record
  pipeline: {steps: [filter: item.total > 1]}
  input: [{"total": 2}]
  warning: ["did you mean `total`"]
- name: a script's habit of length
  pipeline: {steps: [filter: tags.length > 1]}
  input: [{"tags": [1, 2]}]
  warning: ["did you mean `length(tags)`"]
- name: a flat name with a dot
  pipeline: {steps: [filter: a.b > 1]}
  input: [{"a.b": 2}]
  warning: ['$["a.b"]']
- name: a guarded field warns only of a near name
  pipeline: {steps: [filter: '!is_blank(emial)']}
  input: [{"email": "x"}]
  warning: ["did you mean `email`"]
- name: types that never met
  pipeline: {steps: [filter: 'zip in [451, 452]']}
  input: [{"zip": "451"}]
  warning: [never true, the text "451"]
- name: types that met once are no puzzle
  pipeline: {steps: [filter: n == 1]}
  input: [{"n": "1"}, {"n": 2}]
  warning: []
- name: near misses on the table's side
  pipeline: {steps: [join: {table: t, key: k}]}
  tables: {t: [{"k": "7"}, {"k": "Ab"}, {"k": " cd"}]}
  input: [{"k": 7}, {"k": "ab"}, {"k": "cd"}]
  warning: [but for type, but for case, but for surrounding space]
- name: a key that the table lacks
  pipeline: {steps: [join: {table: t, key: customer}]}
  tables: {t: [{"id": 7}]}
  input: [{"customer": 7}]
  warning: [no row of the table, table_key, "`id`"]
- name: a table that nothing uses
  pipeline: {steps: [none]}
  tables: {spare: []}
  warning: ["`spare`"]
- name: a kept field that is never there
  pipeline: {steps: [map: {keep: Name}]}
  input: [{"name": 1}]
  warning: ["did you mean `name`"]
- name: a redirect says what it found instead
  pipeline: {steps: [redirect: a.items]}
  input: [{"a": {"count": 0, "rows": []}}]
  warning: ["`count` and `rows`"]
- name: a default that swallows the rest of the expression
  pipeline: {steps: [map: {set: {cost: "price ?? 0 * qty"}}]}
  input: [{"price": 5, "qty": 3}]
  warning: ["`0 * qty` is the default"]
- name: a default in brackets is no puzzle
  pipeline: {steps: [map: {set: {a: "(price ?? 0) * qty", b: "price ?? (0 * qty)", c: "price ?? qty * 2"}}]}
  input: [{"price": 5, "qty": 3}]
  warning: []
- name: text where a field or a parameter was meant
  pipeline: {params: {p: 1}, steps: [filter: has("n"), dedupe: "'n'", map: {constants: {a: $p}, set: {b: EUR}}]}
  input: [{"n": 1}]
  warning: [tests that text itself, the same text for every record, is plain text here, the text "EUR"]
- name: texts that are equal but for case or space
  pipeline: {steps: [filter: s == "active"]}
  input: [{"s": "Active"}, {"s": "active "}, {"s": "off"}]
  warning: [2 comparisons apart from case]
- name: a join that matches nothing shows both sides
  pipeline: {steps: [join: {table: t, key: k}]}
  tables: {t: [{"k": 1}]}
  input: [{"k": "5000"}]
  warning: [the text "5000", the number 1]
- name: a script without its return
  pipeline: {steps: [filter_js: "r => { r.n > 1 }"]}
  input: [{"n": 2}]
  warning: ["`return`"]
- name: a sort of text that spells numbers
  pipeline: {steps: [sort: n]}
  input: [{"n": "9"}, {"n": "10"}, {}]
  output: [{"n": "10"}, {"n": "9"}, {}]
  warning: ["spells numbers", "`number(…)`"]
- name: the largest of text that spells numbers
  pipeline: {steps: [aggregate: {totals: {top: max(n)}}]}
  input: [{"n": "-1"}, {"n": "-2"}]
  warning: ["spells numbers", "`number(…)`"]
- name: the smallest of text that spells numbers
  pipeline: {steps: [aggregate: {totals: {least: min(n)}}]}
  input: [{"n": "9"}, {"n": "10"}]
  output: [{"least": "10"}]
  warning: ["`min(n)`", "spells numbers"]
- name: the smallest in an array of text that spells numbers
  pipeline: {steps: [map: {set: {a: min(a)}}]}
  input: [{"a": ["9", "10"]}]
  output: [{"a": "10"}]
  warning: ["`min(a)`", "spells numbers"]
- name: the largest in an array of text that spells numbers
  pipeline: {steps: [map: {set: {a: max(a)}}]}
  input: [{"a": ["9", "10"]}]
  output: [{"a": "9"}]
  warning: ["`max(a)`", "spells numbers"]
- name: a comparison of texts that spell numbers
  pipeline: {steps: [filter: a < b]}
  input: [{"a": "1", "b": "2"}, {"a": "9", "b": "10"}]
  output: [{"a": "1", "b": "2"}]
  warning: ["`a < b`", "spells numbers", "`number(…)`"]
- name: such a comparison is no puzzle if the orders agree
  pipeline: {steps: [filter: a < b]}
  input: [{"a": "0099", "b": "0451"}, {"a": "1000", "b": "0451"}]
  output: [{"a": "0099", "b": "0451"}]
  warning: []
- name: such text is no puzzle if the orders agree, or some is no number
  pipeline: {steps: [sort: zip, sort: code]}
  input: [{"code": "9", "zip": "0451"}, {"code": "10", "zip": "1000"}, {"code": "A", "zip": "0099"}]
  warning: []
- name: strict makes a warning fail the data set
  pipeline: {strict: true, steps: [filter: totl > 1]}
  input: [{"total": 2}]
  error: ["`strict`", "did you mean `total`"]
- name: strict lets a data set without warnings pass
  pipeline: {strict: true, steps: [filter: total > 1]}
  input: [{"total": 2}]
  output: [{"total": 2}]
- name: a warning about one record has no count
  pipeline: [map: {keep: "id, nme"}, join: {table: t, key: id}]
  tables: {t: [{"id": 2}]}
  input: [{"id": 1}]
  warning: ["`nme` is missing from the only record", "no row of `t` matched the only record"]
