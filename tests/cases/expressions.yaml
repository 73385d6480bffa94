- name: arithmetic is decimal, and writes no trailing zeros
  pipeline: {steps: [map: {set: {a: text(0.1 + 0.2), b: text(1.50 * 2), c: text(2 / 3), d: text(-7 % 3), e: text(1e3 - 1), f: text(1 / 1024)}}]}
  input: [{}]
  output: [{"a": "0.3", "b": "3", "c": "0.66666666666666667", "d": "-1", "e": "999", "f": "0.0009765625"}]
- name: exponents appear only below 1e-7 and from 1e34
  pipeline: {steps: [map: {set: {a: text(1e-7 * 1), b: text(1e-8 * 1), c: text(1e33 * 1), d: text(1e34 * 1)}}]}
  input: [{}]
  output: [{"a": "0.0000001", "b": "1e-8", "c": "1000000000000000000000000000000000", "d": "1e34"}]
- name: a long quotient keeps its whole part
  pipeline: {steps: [map: {set: {q: text(100000000000000000000 / 3)}}]}
  input: [{}]
  output: [{"q": "33333333333333333333"}]
- name: losing a digit before the point is an error
  pipeline: {steps: [map: {set: {n: 1e40 + 1}}]}
  input: [{}]
  error: [lose a digit]
- name: overflow is an error
  pipeline: {steps: [map: {set: {n: 1e999999999 * 2}}]}
  input: [{}]
  error: [out of range]
- name: division by zero is an error
  pipeline: {steps: [map: {set: {n: a / b}}]}
  input: [{"a": 0, "b": 0.0}]
  error: ["`a / b` is a division by zero"]
- name: a default is given on purpose, and replaces only null and missing
  pipeline: {steps: [map: {set: {n: "(n ?? 5) + 1"}}]}
  input: [{"n": 0}, {"n": null}, {}]
  output: [{"n": 1}, {"n": 6}, {"n": 6}]
- name: plus joins two texts but not text and a number
  pipeline: {steps: [map: {set: {s: '"a" + v'}}]}
  input: [{"v": "\"b"}, {"v": 1}]
  output: [{"v": "\"b", "s": "a\"b"}]
  error: [two numbers or two texts, position 2]
- name: a whole number finds the field of an object that its digits name
  pipeline: [select: {r: '[m[7], m[n], m[n + 1], m[-1], m[0], m[big], m[9223372036854775807], l[big]]'}]
  input: [{"m": {"7": "a", "8": "b", "-1": "c", "9223372036854775807": "d"}, "n": 7.0, "big": 9223372036854775807, "l": [1]}]
  output: [{"r": ["a", "a", "b", "c", null, "d", "d", null]}]
- name: paths read indexes, computed names and Unicode names
  pipeline: {steps: [map: {set: {r: '[a[0], a[-1], a[9], m[k], größe, $["x y"], a.b.c, $.k]'}, keep: r}]}
  input: [{"a": [1, 2], "m": {"z": 3}, "k": "z", "größe": 4, "x y": 5}]
  output: [{"r": [1, 2, null, 3, 4, 5, null, "z"]}]
- name: a lambda sees the record and outer arguments
  pipeline: {steps: [map: {set: {r: 'map(a, x => map(a, (y) => x * y + base))'}, keep: r}]}
  input: [{"a": [1, 2], "base": 10}]
  output: [{"r": [[11, 12], [12, 14]]}]
- name: an object leaves out what is missing
  pipeline: {steps: [map: {set: {o: '{a: absent, "b c": n > 1 ? "big" : "small"}'}}]}
  input: [{"n": 1}]
  output: [{"n": 1, "o": {"b c": "small"}}]
- name: functions give null for null and missing
  pipeline: {steps: [map: {set: {r: '[lower(x), length(x), round(x), sum(x), time(x), keys(x), matches(x, "a")]'}, keep: r}]}
  input: [{}, {"x": null}]
  output: [{"r": [null, null, null, null, null, null, null]}, {"r": [null, null, null, null, null, null, null]}]
- name: a function names the argument of the wrong type
  pipeline: {steps: [map: {set: {z: lower(zip)}}]}
  input: [{"zip": 451}]
  error: ["`lower(zip)` needs text, but `zip` is the number 451"]
- name: number refuses a guess
  pipeline: {steps: [map: {set: {n: 'map(v, s => try(number(s), "no"))'}, keep: n}]}
  input: [{"v": ["1,5", "", "0x10", "1e2", "+.5", "NaN"]}]
  output: [{"n": ["no", "no", "no", 100, 0.5, "no"]}]
- name: a sum over an array never takes null for zero
  pipeline: {steps: [map: {set: {n: 'sum(lines, l => l.qty)'}}]}
  input: [{"lines": [{"qty": 1}, {}]}]
  error: [index 1 is missing]
- name: text functions count code points
  pipeline: {steps: [map: {set: {r: '[length(s), substring(s, 1, 2), index_of(s, "b"), split(s, ""), substring(s, 9)]'}, keep: r}]}
  input: [{"s": "a😀b"}]
  output: [{"r": [3, "😀", 2, ["a", "😀", "b"], ""]}]
- name: a pattern may come from the record, and empty matches move on
  pipeline: {steps: [map: {set: {r: 'regex_replace(s, re, "<$0>")'}, keep: r}]}
  input: [{"s": "aé", "re": "x*"}, {"s": "a", "re": "("}]
  output: [{"r": "<>a<>é<>"}]
  error: [position 2, regular expression is wrong]
- name: time reads the spellings of ISO 8601 alike
  pipeline: {steps: [map: {set: {t: time(t)}}, dedupe: t]}
  input: [{"t": "2026-03-04"}, {"t": "2026-03-04 00:00"}, {"t": "2026-03-04T05:30:00+0530"}, {"t": "2026-03-03T19:00:00.000-05:00"}]
  output: [{"t": 1772582400}]
- name: time never guesses, and knows the calendar
  pipeline: {steps: [filter: 'try(time(t), null) != null']}
  input: [{"t": "03/04/2026"}, {"t": "2026-02-30"}, {"t": "2026-03-04T25:00"}, {"t": "2024-02-29"}]
  output: [{"t": "2024-02-29"}]
- name: times before 1970 and in summer go there and back
  pipeline: {steps: [map: {set: {t: 'format_time(time(t), null, "Europe/Oslo")'}}]}
  input: [{"t": "1969-12-31T23:59:59.25Z"}, {"t": "2026-07-01T00:00:00Z"}]
  output: [{"t": "1970-01-01T00:59:59.25+01:00"}, {"t": "2026-07-01T02:00:00+02:00"}]
- name: a zone is a name, never a path
  pipeline: {steps: [map: {set: {t: 'format_time(0, null, zone)'}}]}
  input: [{"zone": "../zoneinfo/UTC"}]
  error: [unknown time zone]
- name: milliseconds are not taken for seconds
  pipeline: {steps: [map: {set: {t: format_time(t)}}]}
  input: [{"t": 1772582400000}]
  error: [milliseconds]
- name: a format reads compact dates and fractions, and never a short year for a long one
  pipeline: {steps: [map: {set: {t: 'try(format_time(time(t, f)), "refused")'}, keep: t}]}
  input:
    - {"f": "%Y%m%d%H%M%S", "t": "20260304093000"}
    - {"f": "%F %H:%M:%S.%f", "t": "2026-03-04 09:30:00.25"}
    - {"f": "%d/%m/%Y", "t": "03/04/26"}
    - {"f": "%Y-%j", "t": "2026-045"}
    - {"f": "YYYY", "t": "YYYY"}
  output: [{"t": "2026-03-04T09:30:00Z"}, {"t": "2026-03-04T09:30:00.25Z"}, {"t": "refused"}, {"t": "refused"}, {"t": "refused"}]
- name: a phone that is a number counts by its value, and one with a prefix needs no region
  pipeline: {steps: [map: {set: {p: 'phone(p, r)'}, keep: p}]}
  input: [{"p": 4.15555267E9, "r": "US"}, {"p": 415555267.1, "r": "US"}, {"p": "+14155552671"}, {"p": "4155552671", "r": ""}]
  output: [{"p": "+14155552670"}, {"p": null}, {"p": "+14155552671"}, {"p": null}]
- name: the spellings of one instant are level under `<`, but differ under `==`
  pipeline: {steps: [map: {set: {r: '[a < b, a > b, a <= b, a >= b, a == b, a != b, time(a) == time(b)]'}, keep: r}]}
  input:
    - {"a": "2026-03-01T00:00:00Z", "b": "2026-02-28T23:00:00.000-01:00"}
    - {"a": "2026-03-01T00:00:00Z", "b": "2026-03-01T00:00:00Z"}
    - {"a": "2026-03-01T00:00:00Z", "b": "2026-02-28T23:00:00.001-01:00"}
  output:
    - {"r": [false, false, true, true, false, true, true]}
    - {"r": [false, false, true, true, true, false, true]}
    - {"r": [true, false, true, false, false, true, false]}
