- name: records are turned into the input's type, so they have its defaults
  pipeline:
    types: {input: t.Line}
    steps: [filter: qty == 0]
  input: [{"sku": "a"}, {"qty": 2}]
  output: [{"sku": "a", "qty": 0}]
- name: so are a table's rows
  pipeline:
    types: {tables: {c: t.Customer}}
    steps: [join: {table: c, key: id}]
  tables: {c: [{"id": "9007199254740993"}]}
  input: [{"id": 9007199254740993}]
  output: [{"id": 9007199254740993, "name": ""}]
- name: a number finds an entry of a map with integer keys
  pipeline: {types: {input: t.Notes}, steps: [select: {a: "notes[7]", b: "notes[id]", c: "notes[0]"}]}
  input: [{"id": -9223372036854775808, "notes": {"7": "x", "-9223372036854775808": "y"}}]
  output: [{"a": "x", "b": "y"}]
