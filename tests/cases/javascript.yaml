- name: the identity changes nothing, not even a spelling
  pipeline: {steps: [foreach_js: item => item, map: {set: {json: to_json($)}, keep: json}]}
  input: [{"b": 1.50, "10": [-0, 1e999, 0.12345678901234567890123], "a": {"2": -123456789012345678901, "1": "\u00e9"}}]
  output: [{"json": "{\"b\":1.50,\"10\":[-0,1e999,0.12345678901234567890123],\"a\":{\"2\":-123456789012345678901,\"1\":\"é\"}}"}]
- name: long integers are BigInt, in parameters too, and a changed one is not restored
  pipeline: {params: {step: 9007199254740993}, steps: [foreach_js: "r => ({sum: r.n + params.step, n: Number(r.n), safe: typeof r.safe})"]}
  input: [{"n": 9007199254740993, "safe": 9007199254740991}]
  output: [{"sum": 18014398509481986, "n": 9007199254740992, "safe": "number"}]
- name: idx counts the step's whole input, and state lasts through it
  pipeline: {steps: [filter: n > 1, foreach_js: "(() => { let sum = 0; return (r, idx) => ({idx, sum: sum += r.n}) })();"]}
  input: [{"n": 1}, {"n": 2}, {"n": 3}, {"n": 4}, {"n": 5}]
  output: [{"idx": 0, "sum": 2}, {"idx": 1, "sum": 5}, {"idx": 2, "sum": 9}, {"idx": 3, "sum": 14}]
- name: a filter can't change a record
  pipeline: {steps: [filter_js: "r => { r.n = 0; return 'yes' } // truthy"]}
  input: [{"n": 1}]
  output: [{"n": 1}]
- name: dates, undefined and new numeric names come out as people expect
  pipeline: {steps: [foreach_js: "r => ({...r, 7: 1, at: new Date(0), gone: undefined, list: [undefined], hour: new Date(0).getHours()})"]}
  input: [{"a": 1}]
  output: [{"a": 1, "at": "1970-01-01T00:00:00.000Z", "list": [null], "hour": 0, "7": 1}]
- name: Intl works in the confined worker
  pipeline: {steps: [foreach_js: "r => ({n: r.n.toLocaleString('de'), at: new Date(0).toLocaleTimeString('en-GB', {timeZone: 'Asia/Kolkata'})})"]}
  input: [{"n": 1234.5}]
  output: [{"n": "1.234,5", "at": "05:30:00"}]
- name: what JSON would empty is refused by name
  pipeline:
    on_error: reject
    steps: [foreach_js: "r => ({a: [[new Map, new Set, Promise.resolve(), () => 1, 1 / 0, new Date(NaN), 5][r.n]]})"]
  input: [{"n": 0}, {"n": 1}, {"n": 2}, {"n": 3}, {"n": 4}, {"n": 5}, {"n": 6}]
  output: [{"a": [5]}]
- name: an infinity is named by its path
  pipeline: {steps: [foreach_js: "r => ({a: [{b: r.n / 0}]})"]}
  input: [{"n": 1}]
  error: ["`a[0].b`", Infinity]
- name: a circle is an error
  pipeline: {steps: [foreach_js: "r => (r.self = r, r)"]}
  input: [{}]
  error: [circular]
- name: an array is no record
  pipeline: {steps: [foreach_js: "r => [r]"]}
  input: [{}]
  error: [returned an array]
- name: an async filter is refused, not always true
  pipeline: {steps: [filter_js: async r => false]}
  input: [{}]
  error: [promise]
- name: a throw gives its line
  pipeline: {steps: [filter_js: "r => {\n  const n = r.n;\n  throw new RangeError('too big: ' + n);\n}"]}
  input: [{"n": 1}]
  error: [line 3, "RangeError: too big: 1"]
- name: a script's error comes before a later record's error in an earlier step
  pipeline: {steps: [map: {set: {n: n + 1}}, filter_js: r => r.a.b]}
  input: [{"n": 1}, {}]
  error: ["step 2 (filter_js), position 1"]
- name: endless recursion is an error for that record alone
  pipeline: {on_error: reject, steps: [filter_js: "function f(r) { return r.deep ? f(r) + 1 : true }"]}
  input: [{"deep": true}, {}]
  output: [{}]
- name: code that is no function is refused
  pipeline: {steps: [filter_js: item.total > 100]}
  error: [must be a function]
- name: there is nothing of Node
  pipeline: {steps: [foreach_js: "() => ({found: ['require', 'process', 'fetch', 'setTimeout'].filter(name => name in globalThis)})"]}
  input: [{}]
  output: [{"found": []}]
