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
  outputs: {rejects: [{"position": 1}, {"position": 2}, {"position": 3}, {"position": 4}, {"position": 5}, {"position": 6}]}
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
  outputs: {rejects: [{"position": 1}]}
- name: code that is no function is refused
  pipeline: {steps: [filter_js: item.total > 100]}
  error: [must be a function]
- name: there is nothing of Node
  pipeline: {steps: [foreach_js: "() => ({found: ['require', 'process', 'fetch', 'setTimeout'].filter(name => name in globalThis)})"]}
  input: [{}]
  output: [{"found": []}]
- name: a double's 17-digit print is not restored, so rounding works
  pipeline: {steps: [foreach_js: "r => ({...r, p: Math.round(r.p * 100) / 100, moved: r.q})", map: {set: {json: to_json($)}, keep: json}]}
  input: [{"p": 19.989999999999998, "q": 0.10000000000000001, "list": [-1.9989999999999998e1, 0.30000000000000004, 19.9899999999999981]}]
  output: [{"json": "{\"p\":19.99,\"q\":0.1,\"list\":[-19.99,0.30000000000000004,19.9899999999999981],\"moved\":0.1}"}]
- name: a long decimal keeps its digits wherever it goes, from parameters too
  pipeline:
    params: {rate: 0.12345678901234567890123}
    steps: [foreach_js: "r => ({a: [{b: r.big}], list: r.list.reverse(), rate: params.rate, changed: r.big * 2})"]
  input: [{"big": 12345678901234567.89, "again": 12345678901234567.890, "list": [1.00000000000000000001, 2]}]
  output: [{"a": [{"b": 12345678901234567.89}], "list": [2, 1.00000000000000000001], "rate": 0.12345678901234567890123, "changed": 24691357802469136}]
- name: a moved number that could be either of two is an error
  pipeline: {steps: [foreach_js: "r => ({c: [r.b]})"]}
  input: [{"a": 12345678901234567.89, "b": 12345678901234567.88}]
  error: ["`c[0]`", "12345678901234567.88 or 12345678901234567.89"]
- name: a short number is not taken for a long one with the same double
  pipeline: {steps: [foreach_js: "r => ({c: r.a})"]}
  input: [{"a": 0.1, "b": 0.10000000000000000001}]
  error: ["`c`", "tell apart"]
- name: numbers that share a double may stay where they are
  pipeline: {steps: [foreach_js: "r => ({...r, n: 1})"]}
  input: [{"a": 0.1, "b": 0.10000000000000000001, "c": 0.10000000000000001}]
  output: [{"a": 0.1, "b": 0.10000000000000000001, "c": 0.1, "n": 1}]
- name: a BigInt is not taken for a long decimal
  pipeline: {steps: [foreach_js: "r => ({x: r.id, y: r.big})"]}
  input: [{"id": 12345678901234568, "big": 12345678901234567.89}]
  output: [{"x": 12345678901234568, "y": 12345678901234567.89}]
- name: every way to a local time has the system's zone rules
  pipeline:
    steps:
      - foreach_js: |
          r => {
            const at = new Date(r.t * 1000);
            const options = {timeZone: "America/Mexico_City", hour: "2-digit", minute: "2-digit"};
            const format = new Intl.DateTimeFormat("en-GB", options);
            return {
              times: [format.format(at), at.toLocaleString("en-GB", options), at.toLocaleTimeString("en-GB", options)],
              hours: [format.formatToParts(at)[0].value, format.formatRangeToParts(at, +at + 36e5)[0].value],
              day: new Date(at - 6.5 * 36e5).toLocaleDateString("sv", {timeZone: options.timeZone}),
            };
          }
  input: [{"t": 1782907200}]
  output: [{"times": ["06:00", "06:00", "06:00"], "hours": ["06", "06"], "day": "2026-06-30"}]
- name: summer and winter times keep their names
  pipeline: {steps: [foreach_js: "r => ({names: ['2026-01', '2026-07', '2050-01', '2050-07'].map(month => new Date(month).toLocaleString(r.locale, {timeZone: r.zone, timeZoneName: 'short'}).split(' ').pop())})"]}
  input: [{"zone": "Europe/Dublin", "locale": "en-IE"}, {"zone": "Europe/Berlin", "locale": "en-GB"}]
  output: [{"names": ["GMT", "IST", "GMT", "IST"]}, {"names": ["CET", "CEST", "CET", "CEST"]}]
- name: characters of every width pass in and out at every offset
  pipeline:
    steps:
      - map: {set: {text: 'pad + "é€😀" + pad + "ÿ😀"'}}
      - foreach_js: "r => ({n: r.text.length - 2 * r.pad.length, all: Array.from({length: 40}, (_, i) => 'x'.repeat(i) + r.text), text: r.text})"
      - foreach_js: "r => ({n: r.n, intact: r.all.every((text, i) => text === 'x'.repeat(i) + r.text), end: r.text.slice(-3)})"
  input: [{"pad": ""}, {"pad": "abcdefghijklmnopqrstuvwxyz0123456789"}]
  output: [{"n": 7, "intact": true, "end": "ÿ😀"}, {"n": 7, "intact": true, "end": "ÿ😀"}]
- name: half of a surrogate pair doesn't cut a message short
  pipeline: {steps: [filter_js: "r => { throw 'before ' + '😀'[0] + ' after' }"]}
  input: [{}]
  error: ["before \uFFFD after"]
