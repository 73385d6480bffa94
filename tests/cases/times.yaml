- name: a twelve-hour clock is read with its half of the day
  pipeline: {steps: [map: {set: {t: 'format_time(time(t, "%-m/%-d/%Y %-I:%M %P"))'}}]}
  input: [{"t": "3/4/2026 4:20 pm"}, {"t": "03/04/2026 12:05 AM"}, {"t": "3/4/2026 12:05PM"}]
  output: [{"t": "2026-03-04T16:20:00Z"}, {"t": "2026-03-04T00:05:00Z"}, {"t": "2026-03-04T12:05:00Z"}]
- name: everyday spellings are read
  pipeline: {steps: [map: {set: {t: 'time(t, f)'}, keep: t}]}
  input:
    - {"f": "%F %T.%3f", "t": "1970-01-01 00:00:01.250"}
    - {"f": "%F %T%.3f", "t": "1970-01-01 00:00:02.25"}
    - {"f": "%F %T%.3f", "t": "1970-01-01 00:00:03"}
    - {"f": "%F %T,%L", "t": "1970-01-01 00:00:04,005"}
    - {"f": "%Y%m%d%H%M%S%L", "t": "19700101000005006"}
    - {"f": "%s.%f", "t": "-1.25"}
    - {"f": "%s%L", "t": "1700000000123"}
    - {"f": "%F %R %z", "t": "1970-01-01 00:00 -05:30"}
    - {"f": "%F %R %z %Z", "t": "1970-01-01 00:00 -0500 EST"}
    - {"f": "%c", "t": "Fri Jan  2 00:00:00 1970"}
    - {"f": "%Y-%m", "t": "1970-02"}
    - {"f": "%Y %W %a", "t": "1970 01 monday"}
    - {"f": "%Y/%m/log-%Y%m%d", "t": "1970/01/log-19700103"}
  output: [{"t": 1.25}, {"t": 2.25}, {"t": 3}, {"t": 4.005}, {"t": 5.006}, {"t": -1.25}, {"t": 1700000000.123},
           {"t": 19800}, {"t": 18000}, {"t": 86400}, {"t": 2678400}, {"t": 345600}, {"t": 172800}]
- name: a text that says UTC is not in the default zone
  pipeline: {steps: [map: {set: {t: 'time(t, "%F %R %Z", "Asia/Tokyo")'}}]}
  input: [{"t": "1970-01-01 00:01 UTC"}, {"t": "1970-01-01 00:01 CST"}]
  output: [{"t": 60}]
  error: [position 2, only UTC and GMT]
- name: a text that could mean two instants, or none, is not read
  pipeline: {steps: [filter: 'try(time(t, f), null) != null']}
  input:
    - {"f": "%F %H%M", "t": "2026-03-04 130"}
    - {"f": "%Y%m%d", "t": "2026111"}
    - {"f": "%F %T:%L", "t": "2026-03-04 01:02:03:5"}
    - {"f": "%a %F", "t": "Mon 2026-03-04"}
    - {"f": "%Y/%m/%F", "t": "2026/02/2026-03-04"}
    - {"f": "%F", "t": "2026-02-29"}
    - {"f": "%F %I %p", "t": "2026-03-04 13 PM"}
  output: []
- name: ISO's basic form is read
  pipeline: {steps: [map: {set: {t: time(t)}}]}
  input: [{"t": "19700102"}, {"t": "19700101T0001"}, {"t": "19700101T053001.5+0530"}]
  output: [{"t": 86400}, {"t": 60}, {"t": 1.5}]
- name: fractions are written to the digits asked for, and seconds before 1970 as one number
  pipeline: {steps: [map: {set: {t: 'format_time(t, "%L %f %3f%.3f %N [%.f] %s.%3f")'}}]}
  input: [{"t": 1.0625}, {"t": -1.25}, {"t": 2e0}]
  output:
    - {"t": "062 062500 062.062 062500000 [.0625] 1.062"}
    - {"t": "750 750000 750.750 750000000 [.75] -1.250"}
    - {"t": "000 000000 000.000 000000000 [] 2.000"}
- name: a time is rounded down, however its number is spelled
  pipeline: {steps: [map: {set: {t: format_time(t)}}]}
  input: [{"t": 1.5e3}, {"t": -1e-30}, {"t": -0.9999999999}, {"t": 25e-3}]
  output: [{"t": "1970-01-01T00:25:00Z"}, {"t": "1969-12-31T23:59:59.999999999Z"}, {"t": "1969-12-31T23:59:59Z"}, {"t": "1970-01-01T00:00:00.025Z"}]
- name: a wrong format in a parameter is not hidden by try
  pipeline: {params: {f: "%d.%m"}, steps: [map: {set: {t: 'try(time(t, $f), null)'}}]}
  input: [{"t": "4.3"}]
  error: [no year]
