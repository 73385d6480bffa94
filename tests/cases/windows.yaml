- name: results come by their ends, and then as they first appeared
  pipeline: {steps: [aggregate: {by: k, window: {time: t, size: 1m}, totals: {n: count()}}, map: {keep: "window_end, k, n"}]}
  input: [{"k": "b", "t": 61}, {"k": "b", "t": 1}, {"k": "a", "t": -0.5}, {"k": "a", "t": "1970-01-01T01:00:59+01:00"}]
  output:
    - {"window_end": "1970-01-01T00:00:00Z", "k": "a", "n": 1}
    - {"window_end": "1970-01-01T00:01:00Z", "k": "b", "n": 1}
    - {"window_end": "1970-01-01T00:01:00Z", "k": "a", "n": 1}
    - {"window_end": "1970-01-01T00:02:00Z", "k": "b", "n": 1}
- name: without records there is no window
  pipeline: {steps: [aggregate: {window: {time: t, size: 1m}, totals: {n: count()}}]}
  input: []
  output: []
- name: a day follows its zone, and may have 23 hours
  pipeline: {steps: [aggregate: {window: {time: t, size: 1d, zone: Europe/Oslo}, totals: {hours: (time(window_end) - time(window_start)) / 3600}}]}
  input: [{"t": "2026-03-28T23:30:00Z"}]
  output: [{"window_start": "2026-03-29T00:00:00+01:00", "window_end": "2026-03-30T00:00:00+02:00", "hours": 23}]
- name: a week starts on Monday
  pipeline: {steps: [aggregate: {window: {time: t, size: 1w}, totals: {n: count()}}]}
  input: [{"t": "2026-03-01"}]
  output: [{"window_start": "2026-02-23T00:00:00Z", "window_end": "2026-03-02T00:00:00Z", "n": 1}]
- name: months may overlap
  pipeline: {steps: [aggregate: {window: {time: t, size: 2mo, every: 1mo}, totals: {n: count()}}]}
  input: [{"t": "2024-02-29"}]
  output:
    - {"window_start": "2024-01-01T00:00:00Z", "window_end": "2024-03-01T00:00:00Z", "n": 1}
    - {"window_start": "2024-02-01T00:00:00Z", "window_end": "2024-04-01T00:00:00Z", "n": 1}
- name: a group has its bounds in its id, to the nanosecond
  pipeline: {steps: [group: {by: k, window: {time: t, gap: 500ms}}]}
  input: [&fine {"k": 1, "t": "2026-03-04T09:30:00.123456789Z"}]
  output: [{"id": {"window_start": "2026-03-04T09:30:00.123456789Z", "window_end": "2026-03-04T09:30:00.623456789Z", "k": 1}, "items": [*fine]}]
- name: joined sessions keep their records in order, and one at a session's end starts another
  pipeline: {steps: [aggregate: {window: {time: t, gap: 30s}, totals: {all: list(t)}}, map: {keep: all}]}
  input: [{"t": 0}, {"t": 50}, {"t": 1}, {"t": 25}, {"t": 80}]
  output: [{"all": [0, 50, 1, 25]}, {"all": [80]}]
- name: a record inside a session that has closed is late
  pipeline: {steps: [aggregate: {by: k, window: {time: t, gap: 30s, lateness: 0s, late: late}, totals: {n: count()}}, map: {keep: "k, n"}]}
  input: [{"k": 1, "t": 0}, {"k": 2, "t": 20}, {"k": 2, "t": 35}, {"k": 1, "t": 20}, {"k": 1, "t": 30}]
  output: [{"k": 1, "n": 1}, {"k": 1, "n": 1}, {"k": 2, "n": 2}]
  outputs: {late: [{"k": 1, "t": 20}]}
- name: one wrong stamp makes nothing late, first or later
  pipeline: &minutes {steps: [aggregate: {window: {time: t, size: 1m, lateness: 0s}, totals: {n: count()}}, map: {keep: n}]}
  input: [{"t": 9000000000}, {"t": 1}, {"t": 9000000000}, {"t": 2}, {"t": 3}]
  output: [{"n": 3}, {"n": 2}]
- name: two far ahead in a row move the clock, and a late record is an error by default
  pipeline: *minutes
  input: [{"t": 1}, {"t": 2}, {"t": 900000}, {"t": 900001}, {"t": 3}]
  error: [position 5, late, "1970-01-01T00:00:03Z", lateness]
- name: a record with one closed window counts in none
  pipeline: {steps: [aggregate: {window: {time: t, size: 2m, every: 1m, lateness: 0s, late: late}, totals: {n: count()}}, map: {keep: n}]}
  input: [{"t": 100}, {"t": 130}, {"t": 110}]
  output: [{"n": 1}, {"n": 2}, {"n": 1}]
  outputs: {late: [{"t": 110}]}
- name: a blank time is a record error
  pipeline: *minutes
  input: [{"t": " "}]
  error: [position 1, "`time` must be a number or an ISO 8601 time"]
- name: milliseconds are no seconds
  pipeline: *minutes
  input: [{"t": 1772616600000}]
  error: [position 1, dividing by 1000]
- name: a duration needs its unit
  pipeline: {steps: [aggregate: {window: {time: t, size: 60}, totals: {n: count()}}]}
  error: ["`size`", "`10s`"]
- name: windows leave no gaps
  pipeline: {steps: [aggregate: {window: {time: t, size: 1m, every: 2m}, totals: {n: count()}}]}
  error: [longer than]
- name: overlap has a limit
  pipeline: {steps: [aggregate: {window: {time: t, size: 1d, every: 1s}, totals: {n: count()}}]}
  error: [at most 10080]
- name: a key can't take a bound's name
  pipeline: {steps: [aggregate: {by: window_end, window: {time: t, size: 1m}}]}
  error: ["`window_end` is repeated"]
- name: a duplicate lies within the kept record's time, on either side
  pipeline: {steps: [dedupe: {by: k, time: t, within: 10s}]}
  input: [{"k": 1, "t": 100}, {"k": 1, "t": 110}, {"k": 1, "t": 90}, {"k": 1, "t": 89}, {"k": 1, "t": 101}]
  output: [{"k": 1, "t": 100}, {"k": 1, "t": 89}]
- name: a key is remembered for as long as a record may be late
  pipeline: {steps: [dedupe: {by: k, time: t, within: 10s, lateness: 5s, late: late}]}
  input: [{"k": 1, "t": 0}, {"k": 2, "t": 15}, {"k": 1, "t": 10}, {"k": 1, "t": 9}, {"k": 1, "t": 11}]
  output: [{"k": 1, "t": 0}, {"k": 2, "t": 15}, {"k": 1, "t": 11}]
  outputs: {late: [{"k": 1, "t": 9}]}
- name: a file that isn't in order is told to sort
  pipeline: {steps: [dedupe: {by: k, time: t, within: 1m}]}
  input: [{"k": 1, "t": 900}, {"k": 2, "t": 901}, {"k": 3, "t": 0}]
  output: [{"k": 1, "t": 900}, {"k": 2, "t": 901}]
  error: ["position 3", "its time is 1970-01-01T00:00:00Z", "`sort` it by time"]
- name: a key may have many wrong stamps
  pipeline: {steps: [explode: t, dedupe: {by: k, time: t, within: 1s, max_ahead: 1d}, aggregate: {totals: {n: count()}}]}
  input: [{"k": 1, "t": [0, 90, 80, 70, 60, 50, 40, 30, 20, 10]}, {"k": 1, "t": [90, 10]}]
  output: [{"n": 10}]
- name: the clock's options need `within`
  pipeline: {steps: [dedupe: {by: k, lateness: 1s}]}
  error: ["only with `within`"]
- name: a window's `max_ahead` needs a clock
  pipeline: {steps: [group: {window: {time: t, size: 1m, max_ahead: 1h}}]}
  error: ["without `lateness`"]
- name: six hours start at local midnight, also on a day with 25
  pipeline: {steps: [aggregate: {window: {time: t, size: 6h, zone: Europe/Oslo}, totals: {n: count()}}]}
  input: [{"t": "2026-10-25T02:30:00"}, {"t": "2026-10-25T02:30:00+01:00"}]
  output: [{"window_start": "2026-10-25T00:00:00+02:00", "window_end": "2026-10-25T06:00:00+01:00", "n": 2}]
- name: a repeated hour has its own window, and an ambiguous time means the earlier
  pipeline: {steps: [aggregate: {window: {time: t, size: 1h, zone: Europe/Oslo}, totals: {n: count()}}]}
  input: [{"t": "2026-10-25T02:30:00"}, {"t": "2026-10-25T02:30:00+01:00"}]
  output:
    - {"window_start": "2026-10-25T02:00:00+02:00", "window_end": "2026-10-25T02:00:00+01:00", "n": 1}
    - {"window_start": "2026-10-25T02:00:00+01:00", "window_end": "2026-10-25T03:00:00+01:00", "n": 1}
- name: without a key, changes are those from one record to the next, or after a while
  pipeline: {steps: [dedupe: {changes: "a, b", time: t, within: 10s}]}
  input: [{"a": 1, "t": 0}, {"a": 1, "b": null, "t": 1}, {"a": 1, "b": 2, "t": 2}, {"a": 1, "b": 2, "t": 13}]
  output: [{"a": 1, "t": 0}, {"a": 1, "b": 2, "t": 2}, {"a": 1, "b": 2, "t": 13}]
- name: only a dedupe that streams can forget
  pipeline: {steps: [dedupe: {by: k, keep: last, time: t, within: 1h}]}
  error: ["keep: first"]
