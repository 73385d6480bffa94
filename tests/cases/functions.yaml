# Spreads, the functions that build values, and the hints near them.
- name: spreads and computed names
  pipeline:
    - select:
        a: '{...o, a: 5, ...absent, c}'
        b: '{z: 0, ...o, b: absent}'
        c: '{[c]: 1, [o.a + 1]: 2}'
        d: '[0, ...l, ...absent, l]'
        e: 'filter(l, (x, i) => i > 0)'
        f: 'map(l, (x, i) => map(l, (y, j) => i * 2 + j))'
        g: '{...$}.o'
  input: [{"o": {"a": 1, "b": 2}, "c": "k", "l": [1, 2]}]
  output:
    - a: {"a": 5, "b": 2, "c": "k"}
      b: {"z": 0, "a": 1}
      c: {"k": 1, "2": 2}
      d: [0, 1, 2, [1, 2]]
      e: [2]
      f: [[0, 1], [2, 3]]
      g: {"a": 1, "b": 2}
- name: '{...l}'
  pipeline: [select: {x: '{...l}'}]
  input: [{"l": []}]
  error: ['`...` needs an object here, but `l` is an array']
- name: '{[k]: 1}'
  pipeline: [select: {x: '{[k]: 1}'}]
  input: [{}]
  error: ['a field''s name must be text']
- name: arrays
  pipeline:
    - select:
        a: 'find(l, x => x.n > 5)'
        b: 'map(sort_by(l, x => x.n), x => x.s)'
        c: 'max_by(l, x => x.n).s'
        d: 'slice(l, 3, 1)'
        e: 'slice("héllo", 1, -1)'
        f: 'concat("a", "b", "c", "d", "e", "f")'
        g: 'flatten([[1, [2, [3]]]], 2)'
        h: 'reduce([], 7, (s, x) => 0)'
        i: 'reduce(l, [], (s, x) => [x.s, ...s])'
        j: 'least(absent, 4, 3, 2, 1.50, 5)'
        k: 'greatest(null, absent)'
  input: [{"l": [{"n": 2, "s": "a"}, {"s": "b"}, {"n": 1, "s": "c"}, {"n": 2, "s": "d"}]}]
  output:
    - a: null
      b: ["c", "a", "d", "b"]
      c: "a"
      d: []
      e: "éll"
      f: "abcdef"
      g: [1, 2, [3]]
      h: 7
      i: ["d", "c", "b", "a"]
      j: 1.50
      k: null
- name: 'least(1, a)'
  pipeline: [select: {x: 'least(1, a)'}]
  input: [{"a": "1"}]
  error: ['compares unlike types']
- name: 'concat([1], a)'
  pipeline: [select: {x: 'concat([1], a)'}]
  input: [{"a": "1"}]
  error: ['needs an array, but `a` is the text']
- name: objects
  pipeline:
    - select:
        a: 'from_entries([[1, 2], {key: "a", value: null}, ["1", 3]])'
        b: 'pick(o, "z", ["b", "b"])'
        c: 'omit(o, "b", "z")'
        d: 'merge(o, absent, {b: {c: [2], d: 0}}, {a: null})'
  input: [{"o": {"a": 1, "b": {"c": [1]}}}]
  output:
    - a: {"1": 3, "a": null}
      b: {"b": {"c": [1]}}
      c: {"a": 1}
      d: {"a": null, "b": {"c": [2], "d": 0}}
- name: 'from_entries([{name: "a"}])'
  pipeline: [select: {x: 'from_entries([{name: "a"}])'}]
  input: [{}]
  error: ['at index 0 has a key that is missing']
- name: numbers as text
  pipeline:
    - select:
        a: 'format_number(-0.004, 2)'
        b: 'format_number(999.995, 2, "en")'
        c: 'format_number(1e3, 0)'
        d: 'format_number(0.05, 3)'
        e: 'format_number(-12345678901234567890123456789012345678.5, 0)'
        f: 'format_number(12345678, 0, "en-IN")'
        g: 'format_number(1234, 0, "es") + " " + format_number(12345, 0, "es")'
        h: 'format_number(-1234.5, 1, "sv")'
        i: 'number("-1 234 567,89", "fr")'
        j: 'number("1''234.5", "de-CH")'
        k: 'number(format_number(-9876543.21, 2, "ar-EG"), "ar-EG")'
        l: 'pad_start("é", 4, "ab") + pad_end("long", 2)'
  input: [{}]
  output:
    - a: "0.00"
      b: "1,000.00"
      c: "1000"
      d: "0.050"
      e: "-12345678901234567890123456789012345679"
      f: "1,23,45,678"
      g: "1234 12.345"
      h: "\u22121\u00a0234,5"
      i: -1234567.89
      j: 1234.5
      k: -9876543.21
      l: "abaélong"
- name: 'number(a, "de")'
  pipeline: [select: {x: 'number(a, "de")'}]
  input: [{"a": "1.5"}]
  error: ['which is not a number such as `-12.345,6`']
- name: 'number(a, "en")'
  pipeline: [select: {x: 'number(a, "en")'}]
  input: [{"a": "0,125"}]
  error: ['not a number']
- name: 'number(a)'
  pipeline: [select: {x: 'number(a)'}]
  input: [{"a": "1,5"}]
  error: ['name a locale']
- name: 'format_number(1, 2, "xx")'
  pipeline: [select: {x: 'format_number(1, 2, "xx")'}]
  input: [{}]
  error: ['unknown locale `xx`']
- name: 'format_number(a, 2)'
  pipeline: [select: {x: 'format_number(a, 2)'}]
  input: [{"a": 1e999999999}]
  error: ['--max-record']
- name: 'pad_end("", a)'
  pipeline: [select: {x: 'pad_end("", a)'}]
  input: [{"a": 999999999999}]
  error: ['--max-record']
- name: digests and encodings
  pipeline:
    - select:
        a: 'sha256("é")'
        b: 'hmac_sha256(s, "key")'
        c: 'hmac_sha256(s, "")'
        d: 'hmac_sha256(s + s, "")'
        e: 'hmac_sha256(s, pad_end(s, 100, s))'
        f: 'md5(null)'
        g: 'from_base64("Pz8-") + from_base64("Pz8+") + from_base64(to_base64(""))'
        h: 'url_decode(url_encode("100% \"ü\""))'
  input: [{"s": "a"}]
  output:
    - a: "4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c"
      b: "780c3db4ce3de5b9e55816fba98f590631d96c075271b26976238d5f4444219b"
      c: "9615a95d4a336118c435b9cd54c5e8644ab956b573aa2926274a1280b6674713"
      d: "df45e1b176ac47ce3f4e17db3b1443554f0bceba5393aa80a56c9e05984297b2"
      e: "6bb4d23620239da2d02e99a1bc0b36ec6f3096123683b4420b25a5f0b3eeab21"
      f: null
      g: "??>??>"
      h: "100% \"ü\""
- name: 'from_base64(a)'
  pipeline: [select: {x: 'from_base64(a)'}]
  input: [{"a": "/w=="}]
  error: ['not UTF-8']
- name: 'from_base64(a)'
  pipeline: [select: {x: 'from_base64(a)'}]
  input: [{"a": "a!"}]
  error: ['not Base64']
- name: 'url_decode(a)'
  pipeline: [select: {x: 'url_decode(a)'}]
  input: [{"a": "50%2"}]
  error: ['lacks its two hex digits']
- name: the calendar
  pipeline:
    - select:
        a: 'format_time(time_add(time("2024-02-29T10:00:00.25Z"), -1, "year"))'
        b: 'format_time(time_add(time("2026-03-28T11:00:00Z"), 1, "day", "Europe/Oslo"))'
        c: 'format_time(time_add(time("2026-03-28T11:00:00Z"), 24, "hours", "Europe/Oslo"))'
        d: 'format_time(time_floor(time("2026-01-04T23:00:00Z"), "week"))'
        e: 'format_time(time_floor(time("2026-12-31"), "quarter"))'
        f: 'format_time(time_floor(time("2026-10-25T01:30:00Z"), "hour", "Europe/Oslo"))'
        g: 'format_time(time_floor(time("2026-10-25T00:30:00Z"), "hour", "Europe/Oslo"))'
        h: 'format_time(time_floor(0, "hour", "Asia/Kolkata"))'
        i: 'format_time(time_floor(time("2018-11-04T12:00:00Z"), "day", "America/Sao_Paulo"))'
        j: 'time_floor(-0.5, "second")'
        k: 'time_floor(17e8, "year")'
  input: [{}]
  output:
    - a: "2023-02-28T10:00:00.25Z"
      b: "2026-03-29T10:00:00Z"
      c: "2026-03-29T11:00:00Z"
      d: "2025-12-29T00:00:00Z"
      e: "2026-10-01T00:00:00Z"
      f: "2026-10-25T01:00:00Z"
      g: "2026-10-25T00:00:00Z"
      h: "1969-12-31T23:30:00Z"
      i: "2018-11-04T03:00:00Z"
      j: -1
      k: 1672531200
- name: 'time_add(0, a, "month")'
  pipeline: [select: {x: 'time_add(0, a, "month")'}]
  input: [{"a": 999999999999999999}]
  error: ['outside the years 0 to 9999']
- name: 'time_floor(0, "dya")'
  pipeline: [select: {x: 'time_floor(0, "dya")'}]
  input: [{}]
  error: ['did you mean `day`']
- name: 'time_floor(a, "day")'
  pipeline: [select: {x: 'time_floor(a, "day")'}]
  input: [{"a": "2026-01-01"}]
  error: ['read it with `time(…)`']
- name: 'now()'
  pipeline: [select: {x: 'now()'}]
  input: [{}]
  error: ['pass the time as a parameter']
- name: 'headers.x-request-id'
  pipeline: [select: {x: 'headers.x-request-id'}]
  input: [{"headers": {"x-request-id": "a"}}]
  error: ['`headers["x-request-id"]`']
- name: 'items[*].email == 1'
  pipeline: [select: {x: 'items[*].email == 1'}]
  input: [{}]
  error: ['`map(items, x => x.email)` or `query(items, "$[*].email")`']
- name: '$..email'
  pipeline: [select: {x: '$..email'}]
  input: [{}]
  error: ['`query($, "$..email")`']
- name: 'items[1:]'
  pipeline: [select: {x: 'items[1:]'}]
  input: [{}]
  error: ['`slice(items, start, end)`']
