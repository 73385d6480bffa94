# What every client must do. test_scenarios.py runs each scenario against each client's driver,
# with a new server and a new client.
#
# A scenario has a `name` and `steps`, and may have:
#   serve    more flags for the server, or null for no server at first
#   client   variables for the driver
#   except   the clients that it doesn't apply to
#
# A step is `server: start` or `server: kill`, or else a call, with the fields in drivers.py. A list
# for `call`, `form` or `results` makes the call in each way. A call must succeed unless it `gives`
# an `error`. These say what else must come back:
#   output, outputs   the records of the main output, and of named ones
#   verbatim          true if those must be the same bytes, and not only the same values and digits
#   gives             fields of the closing line. A text in `message` need only be part of it
#   problem           part of the one problem that `check` finds
#   logged            how often each text is in the client's log by then
#   written           the exact lines of each file that the call writes, or null if it must not appear.
#                     A file that ends in .binpb has them as Invoices
# and may have a `suffix` for the names of its input files, and `meanwhile`:
#   start_server      after the call has begun
#   kill_server       after the first result
#   stall             stop reading after the first result, and see that the source stops too
#
# Records are JSON, one to a line. `3 * {}` is three of them, and PAD is a thousand letters.
# `parts` is a list of `SOURCE: RECORDS`. Paths are relative to the server's folder, which has `out`.

- name: records go in and come out in every form
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      results: [json, objects]
      pipeline: "- filter: n > 1"
      input: |
        {"n": 1}
        {"n": 2, "a": [true, null, {"b": "é\n\"😀"}], "c": {}}
        {"n": 3}
      output: |
        {"n": 2, "a": [true, null, {"b": "é\n\"😀"}], "c": {}}
        {"n": 3}
      gives: {records_in: 3, records_out: 2}

- name: an empty input is a data set
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      pipeline: &count "- aggregate: {totals: {n: count()}}"
      output: '{"n": 0}'
    - {call: [transform, stream], results: [json, objects], pipeline: "- none", output: ""}

- name: JSON text may be an array over several lines
  steps:
    - call: [transform, stream]
      form: text
      pipeline: *count
      input: |
        [{"a":
        1}, {}]
      output: '{"n": 2}'

- name: long integers and decimals survive both ways
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      results: [json, objects]
      pipeline: "- map: {set: {next: id + 1, sum: a + b}, remove: [a, b]}"
      input: |
        {"id": 9007199254740993, "a": 0.1, "b": 0.2, "price": 19.90}
        {"id": 1208925819614629174706176, "a": 1234567890.123456789012345, "b": 1, "low": -9223372036854775809}
        {"id": 1, "a": 1, "b": 1, "huge": 1E+400, "tiny": 1E-400, "text": "12345678901234567890"}
      output: |
        {"id": 9007199254740993, "price": 19.90, "next": 9007199254740994, "sum": 0.3}
        {"id": 1208925819614629174706176, "low": -9223372036854775809, "next": 1208925819614629174706177, "sum": 1234567891.123456789012345}
        {"id": 1, "huge": 1E+400, "tiny": 1E-400, "text": "12345678901234567890", "next": 2, "sum": 2}

- name: results as JSON are the bytes that the server sent
  steps:
    - call: [transform, stream]
      form: [text, documents]
      results: json
      pipeline: "- none"
      input: &spelled '{"b":1e2,"10":-0,"a":"\ud800"}'
      output: *spelled
      verbatim: true

- name: tables and parameters
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      pipeline: |
        params: {least: 0}
        steps: [filter: id > $least, join: {table: t, key: id}, stack: u]
      params: '{"least": 9007199254740992}'
      tables:
        t: |
          {"id": 9007199254740992, "name": "even"}
          {"id": 9007199254740993, "name": "odd"}
        u: '{"more": 1}'
      input: |
        {"id": 9007199254740992}
        {"id": 9007199254740993}
      output: '{"id": 9007199254740993, "name": "odd", "more": 1}'

- name: CSV as the input, a table and the results
  steps:
    - call: [transform, stream]
      form: csv
      results: [json, objects]
      pipeline: &priced |
        on_error: reject
        csv: {tables: {t: {decimal: ","}}}
        steps: [join: {table: t, key: sku}, map: {set: {net: qty * price}, remove: price}]
      tables: &prices
        t: |
          sku;price
          0451;1.000,5
      input: &rows |
        sku,qty
        0451,2
        0451
      output: '{"sku": "0451", "qty": "2", "net": 2001}'
    - call: [transform, stream]
      form: csv
      results: csv
      pipeline: *priced
      tables: *prices
      input: *rows
      output: |
        sku,qty,net
        0451,2,2001
      gives: {records_in: 2, records_out: 1}
    - call: [transform, stream]
      results: csv
      pipeline: "- filter: {where: n > 1, otherwise: small}"
      input: |
        {"n": 1}
        {"n": 2.50, "text": "é, too"}
      output: |
        n,text
        2.50,"é, too"
      outputs: {small: '{"n": 1}'}
    - call: [transform, stream]
      form: csv
      pipeline: "- none"
      input: *rows
      gives: {error: input, position: 2, line: 3, message: the row has 1 cell}

- name: CSV has one header for each data set, however many batches it takes
  steps:
    - call: [transform, stream]
      form: csv
      results: csv
      pipeline: "- none"
      input: &long |
        n,text
        3000 * 1,PAD
      output: *long
    - {call: open, form: csv, results: csv, pipeline: "- none"}
    - {call: flush, input: *long, output: *long}
    - {call: flush, input: "a\n1", output: "a\n1"}

- name: an empty table is sent, and a missing one is an error
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      pipeline: &join "- join: {table: t, key: k}"
      tables: {t: ""}
      input: '{"k": 1}'
      output: ""
    - call: [transform, stream]
      pipeline: *join
      input: '{"k": 1}'
      gives: {error: not_found, code: NOT_FOUND, message: "`t`"}

- name: named outputs
  steps:
    - call: [transform, stream]
      results: [json, objects]
      pipeline: "- join: {table: t, key: k, unmatched: lost}"
      tables: {t: '{"k": 1}'}
      input: |
        {"k": 1}
        {"k": 2.50}
      output: '{"k": 1}'
      outputs: {lost: '{"k": 2.50}'}

- name: a malformed document takes one position
  steps:
    - call: [transform, stream]
      form: documents
      pipeline: "- none"
      input: &malformed |
        {}
        {oops
        {"n": 3}
      gives: {error: input, code: INVALID_ARGUMENT, position: 2}
    - call: [transform, stream]
      form: documents
      pipeline: "{on_error: reject, steps: [filter: n == 3]}"
      input: *malformed
      output: '{"n": 3}'
      gives: {records_in: 3}

- name: the server's own pipelines
  steps:
    - {call: list, gives: {pipelines: [large]}}
    - {call: [transform, stream], name: large, input: "{\"n\": 1}\n{\"n\": 2}", output: '{"n": 2}'}
    - {call: [transform, stream], name: absent, gives: {error: not_found, code: NOT_FOUND}}

- name: check gives the plan or the problems
  steps:
    - {call: check, pipeline: "- stack: t", gives: {problems: [], tables: [t]}}
    - {call: check, pipeline: "- filtr: a", gives: {tables: []}, problem: "did you mean `filter`"}
    - {call: check, pipeline: "- none", params: '{"odd": 1}', problem: odd}

- name: errors are typed and have their place
  serve: [--max-record, 1KiB]
  steps:
    - call: [transform, stream]
      pipeline: "\n- filtr: a"
      gives: {error: pipeline, code: INVALID_ARGUMENT, line: 2, column: 3, message: filtr}
    - call: [transform, stream]
      form: text
      pipeline: "- none"
      input: "{}\n{oops}"
      gives: {error: input, code: INVALID_ARGUMENT, line: 2, column: 2}
    - call: [transform, stream]
      pipeline: "- map: {set: {m: n + 1}}"
      input: "{\"n\": 1}\n{}"
      gives: {error: record, code: INVALID_ARGUMENT, step: "1:map", position: 2}
    - call: [transform, stream]
      pipeline: "{steps: [tally: {totals: {n: count()}}], checks: [n == 5]}"
      input: "{}"
      gives: {error: check, code: FAILED_PRECONDITION}
    - call: [transform, stream]
      pipeline: "- none"
      input: '{"text": "PAD PAD"}'
      gives: {error: limit, code: RESOURCE_EXHAUSTED}

- name: a failed call has what its scripts logged last
  steps:
    - call: [transform, stream]
      pipeline: "- foreach_js: 'r => { console.log(`saw`, r.n); return {m: r.n.toFixed()} }'"
      input: "{\"n\": 1}\n{}"
      gives: {error: record, position: 2, logs: [saw 1, saw undefined]}
    # The longest message, percent-encoded, and more logs than fit must not pass gRPC's limit.
    - call: [transform, stream]
      pipeline: "- foreach_js: 'r => { const t = `é`.repeat(900); console.log(t); if (!r.n) throw t; return r }'"
      input: "60 * {\"n\": 1}\n{}"
      gives: {error: record, position: 61}

- name: an error that comes while the client still writes is the call's error
  steps:
    - call: [transform, stream]
      pipeline: "- filter: keep"
      input: |
        1000 * {"keep": true, "text": "PAD"}
        {"keep": 1}
        2500 * {"keep": true, "text": "PAD"}
      gives: {error: record, position: 1001}

- name: a timeout ends the call
  steps:
    - call: [transform, stream]
      pipeline: &endless "- filter_js: r => { for (;;); }"
      input: "{}"
      timeout_ms: 300
      gives: &late {error: deadline, code: DEADLINE_EXCEEDED}
    - {call: open, pipeline: *endless, timeout_ms: 500}
    - {call: flush, input: "{}", gives: *late}

- name: a distinct warning is logged once, without the record
  steps:
    - call: [transform, stream, transform]
      pipeline: "- map: {remove: pasword}"
      input: '{"password": "hunter2"}'
      gives: {records_out: 1}
    - call: stream
      pipeline: "- map: {remove: passwor}"
      input: '{"password": "hunter2"}'
    - {call: list, logged: {"`pasword`": 1, "`passwor`": 1, password: 0, hunter2: 0}}

- name: a session's data sets start afresh, and its tables stay until they are sent again
  steps:
    - call: open
      pipeline: "[join: {table: t, key: k}, aggregate: {totals: {sum: sum(v)}}]"
      tables: {t: '{"k": 1, "v": 10}'}
    - {call: flush, id: a, input: '2 * {"k": 1}', output: '{"sum": 20}', gives: {id: a, records_in: 2}}
    - {call: flush, id: b, input: '{"k": 1}', output: '{"sum": 10}', gives: {id: b, records_in: 1}}
    - {call: flush, tables: {t: '{"k": 1, "v": 7}'}, input: '{"k": 1}', output: '{"sum": 7}'}
    - {call: flush, input: '3 * {"k": 1}', output: '{"sum": 21}'}

- name: a session takes large data sets, and gives JSON
  steps:
    - {call: open, pipeline: "- none", form: documents, results: json}
    - {call: [flush, flush], input: &twenty '20000 * {"text": "PAD"}', output: *twenty}

- name: a session's sends go on from each other, and another server goes on from their state
  steps:
    - call: open
      pipeline: &minutes |
        - join: {table: t, key: k}
        - aggregate: {window: {time: at, size: 1m, lateness: 0s, late: late}, totals: {sum: sum(v)}}
        - map: {keep: sum}
      tables: &values {t: '{"k": 1, "v": 0.10}'}
    - {call: send, id: a, input: '2 * {"k": 1, "at": 5}', output: "", gives: {id: a, records_in: 2}}
    - call: send
      state: saved
      input: |
        {"k": 1, "at": 59}
        {"k": 1, "at": 61}
      output: '{"sum": 0.3}'
      gives: {records_in: 4, records_out: 1}
    - {call: send, input: '9 * {"k": 1, "at": 62}', output: ""}
    - server: kill
    - {call: send, gives: {error: unavailable}}
    - server: start
    - {call: open, pipeline: *minutes, tables: *values, state: saved}
    - call: send
      input: |
        {"k": 1, "at": 62}
        {"k": 1, "at": 7}
      output: ""
      outputs: {late: '{"k": 1, "at": 7, "v": 0.10}'}
    - {call: send, clock: "1970-01-01T00:02:00Z", save: false, output: '{"sum": 0.2}'}
    - {call: flush, input: '{"k": 1, "at": 120}', output: '{"sum": 0.1}', gives: {records_in: 7}}
    - {call: flush, input: '{"k": 1, "at": 7}', output: '{"sum": 0.1}', gives: {records_in: 1}}

- name: a state may be larger than a message
  serve: [--max-record, 4MiB]
  steps:
    - {call: open, pipeline: "- sort: text", form: documents, results: json}
    - {call: send, state: saved, input: &five '5000 * {"text": "PAD"}', output: ""}
    - {call: open, pipeline: "- sort: text", form: documents, results: json, state: saved}
    - {call: flush, output: *five}

- name: a state that doesn't fit is refused, and an empty one is no fresh start
  steps:
    - {call: open, pipeline: "- dedupe: a"}
    - {call: send, state: saved, input: '{"a": 1}', output: '{"a": 1}'}
    - {call: send, state: unsaved, save: false, input: '{"a": 1}', output: ""}
    - {call: open, pipeline: "- dedupe: b", state: saved}
    - {call: send, gives: {error: input, step: "1:dedupe", message: from another pipeline}}
    - {call: open, pipeline: "- dedupe: a", state: unsaved}
    - {call: send, gives: {error: input, message: cut short}}

- name: each send gives a whole file of CSV
  steps:
    - {call: open, form: csv, results: csv, pipeline: "- dedupe: a"}
    - {call: send, input: "a\n1\n2", output: "a\n1\n2"}
    - {call: send, input: "b,a\nx,2\ny,3", output: "b,a\ny,3"}

- name: partitions that are read one after another lose nothing
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      pipeline: &per_minute |
        - aggregate: {window: {time: at, size: 1m, lateness: 0s, late: late}, totals: {n: count()}}
        - map: {keep: n}
      sources: [p/0, p/1]
      parts: &backlog
        - p/0: &three_minutes |
            {"at": 0}
            {"at": 30}
            {"at": 70}
            {"at": 130}
        - p/1: *three_minutes
      output: "{\"n\": 4}\n2 * {\"n\": 2}"
      outputs: {late: ""}
    - {call: open, pipeline: *per_minute, sources: [p/0, p/1]}
    - {call: send, parts: *backlog, output: "{\"n\": 4}\n{\"n\": 2}", outputs: {late: ""}}
    - {call: flush, parts: [p/1: '{"at": 140}'], output: '{"n": 3}'}
    # Without sources, most of the second partition is late.
    - {call: open, pipeline: *per_minute}
    - {call: send, input: *three_minutes}
    - {call: send, input: *three_minutes, outputs: {late: "{\"at\": 0}\n{\"at\": 30}\n{\"at\": 70}"}}

- name: the report names the source that is waited for, and an idle one lets windows close
  steps:
    - {call: open, pipeline: *per_minute, sources: [p/0, p/1]}
    - call: send
      parts: [p/0: *three_minutes]
      output: ""
      gives: {clocks: ["", ""], waits_for: [p/1, ""]}
    - call: send
      parts: [p/1: &first_minute "{\"at\": 10}\n{\"at\": 20}"]
      output: ""
      gives: {clocks: ["1970-01-01T00:00:20Z", ""], waits_for: [p/1, ""]}
    - {call: send, parts: [], output: ""}
    - {call: send, output: ""}
    - call: send
      parts: []
      idle: [p/1]
      output: "{\"n\": 4}\n{\"n\": 1}"
      gives: {clocks: ["1970-01-01T00:02:10Z", ""]}
    # It counts again once it sends.
    - call: send
      parts: [p/1: '{"at": 135}', p/0: '{"at": 200}']
      output: ""
      gives: {clocks: ["1970-01-01T00:02:15Z", ""], waits_for: [p/1, ""]}

- name: a resume may add and drop sources
  steps:
    - {call: open, pipeline: *per_minute, sources: [p/0, p/1]}
    - {call: send, state: saved, parts: *backlog, gives: {records_out: 2}}
    - {call: open, pipeline: *per_minute, sources: [p/1, p/2], state: saved}
    - call: send
      parts: [p/1: '{"at": 190}']
      output: ""
      gives: {clocks: ["1970-01-01T00:02:10Z", ""], waits_for: [p/2, ""]}
    - {call: send, parts: [p/2: "{\"at\": 140}\n{\"at\": 185}"], output: '{"n": 3}', outputs: {late: ""}}

- name: records must name a source that was declared
  steps:
    - call: [transform, stream]
      form: [text, documents]
      pipeline: *per_minute
      sources: [p/0]
      parts: *backlog
      gives: &undeclared {error: input, code: INVALID_ARGUMENT, message: "`p/1`"}
    - call: [transform, stream]
      pipeline: *per_minute
      sources: [p/0]
      input: '{"at": 0}'
      gives: {error: input, code: INVALID_ARGUMENT, message: source}
    - {call: open, pipeline: *per_minute, sources: [p/0]}
    - {call: send, parts: *backlog, gives: *undeclared}
    - {call: open, pipeline: *per_minute, sources: [p/0]}
    - {call: send, parts: [], idle: [p/1], gives: *undeclared}

- name: only a table that is read as a stream has sources
  steps:
    - {call: check, pipeline: *join, sources: [p/0], gives: {problems: []}}
    - call: [transform, stream]
      pipeline: *join
      table_sources: {t: [t/0]}
      tables: {t: ""}
      gives: {error: pipeline, code: INVALID_ARGUMENT, message: "`t/0`"}

- name: the parts of an input keep their order, in every form and at any size
  steps:
    - call: [transform, stream]
      form: [text, documents, objects]
      pipeline: "- map: {keep: n}"
      sources: [a, b]
      parts: &uneven [b: '1500 * {"n": 1, "text": "PAD"}', a: "", a: '{"n": 2}', b: '{"n": 3}']
      output: &in_order "1500 * {\"n\": 1}\n{\"n\": 2}\n{\"n\": 3}"
    - {call: open, form: text, pipeline: "- map: {keep: n}", sources: [a, b]}
    - {call: send, parts: *uneven, output: *in_order}
    - {call: open, form: csv, results: csv, pipeline: "- map: {keep: n}", sources: [a, b]}
    - {call: send, parts: [b: *long, a: "text,n\nx,2"], output: "n\n3000 * 1\n2"}
    - call: [transform, stream]
      form: [messages, serialized]
      results: messages
      pipeline: "- map: {keep: id}"
      sources: [a, b]
      parts: [a: "", b: '{"id": 1}', a: '{"id": 2}']
      output: "{\"id\": 1}\n{\"id\": 2}"

- name: a send may replace a table
  steps:
    - {call: open, pipeline: *minutes, tables: {t: '{"k": 1, "v": 1}'}, sources: [a, b]}
    - {call: send, parts: [a: '{"k": 1, "at": 1}', b: '{"k": 1, "at": 2}'], output: ""}
    - call: send
      tables: {t: '{"k": 1, "v": 10}'}
      parts: [b: '{"k": 1, "at": 3}', a: '{"k": 1, "at": 4}']
      output: ""
    - {call: send, tables: {t: '{"k": 1, "v": 100}'}, parts: [], output: ""}
    - {call: send, parts: [a: '{"k": 1, "at": 5}'], output: ""}
    - {call: send, tables: {t: ""}, parts: [a: '{"k": 1, "at": 6}'], output: ""}
    - {call: flush, output: '{"sum": 122}'}

- name: a session that failed is closed
  # Its stream repeats the first error.
  except: [cpp]
  steps:
    - {call: open, pipeline: "- filter: n"}
    - {call: flush, input: '{"n": 1}', gives: {error: record}}
    - {call: flush, input: '{"n": true}', gives: &lost {error: unavailable, code: UNAVAILABLE}}

- name: a server that dies between data sets is an error, and the next call works
  steps:
    - {call: open, pipeline: *count}
    - {call: flush, input: "{}", output: '{"n": 1}'}
    - server: kill
    - {call: flush, input: "{}", gives: *lost}
    - server: start
    - {call: [transform, stream], pipeline: *count, input: "{}", output: '{"n": 1}'}

- name: a server that dies in mid-stream is an error, and the next call works
  steps:
    - call: stream
      pipeline: "- none"
      input: &large '100000 * {"text": "PAD"}'
      meanwhile: kill_server
      gives: *lost
    - server: start
    - {call: stream, pipeline: *count, input: "{}", output: '{"n": 1}'}

- name: a source that fails is not the end of the input
  steps:
    - call: stream
      form: [documents, objects]
      pipeline: *count
      input: |
        1000 * {"text": "PAD"}
        fail
      output: ""
      gives: {error: source}
    - {call: stream, pipeline: *count, input: fail, output: "", gives: {error: source}}
    - {call: stream, pipeline: *count, input: "{}", output: '{"n": 1}'}

- name: results come while the source is read, and a slow reader slows the source
  steps:
    - {call: stream, pipeline: "- none", input: *large, meanwhile: stall, output: *large}

- name: a large input cannot deadlock a stream
  steps:
    - {call: stream, form: text, results: json, pipeline: "- none", input: *large, output: *large}

- name: transform takes more than fits in one message
  # Its Transform is the unary call alone.
  except: [cpp]
  steps:
    - {call: transform, form: text, results: json, pipeline: "- none", input: *large, output: *large}
    - {call: transform, pipeline: "- none", input: *twenty, output: *twenty}

- name: transform gives more than fits in one message
  except: [cpp]
  steps:
    - call: transform
      pipeline: *join
      tables: {t: '200 * {"k": 1, "text": "PAD"}'}
      input: '100 * {"k": 1}'
      output: '20000 * {"k": 1, "text": "PAD"}'

- name: a call waits for a sidecar that is starting
  serve: null
  steps:
    - {call: transform, pipeline: "- none", input: "{}", meanwhile: start_server, output: "{}"}

- name: a stream waits for a sidecar that is starting
  serve: null
  steps:
    - {call: stream, pipeline: "- none", input: "{}", meanwhile: start_server, output: "{}"}

- name: without a server a call gives up
  serve: null
  client: {CONNECT_MS: "100"}
  steps:
    - {call: [transform, stream, check], pipeline: "- none", gives: *lost}

- name: TLS and a token
  serve: &guarded [--tls-cert, s.crt, --tls-key, s.key, --tls-client-ca, s.crt, --token-file, token]
  client: {TLS_CA: s.crt, TLS_CERT: s.crt, TLS_KEY: s.key, TOKEN: secret}
  steps:
    - {call: [transform, stream], pipeline: "- none", input: "{}", output: "{}"}

- name: a wrong token is refused
  serve: *guarded
  client: {TLS_CA: s.crt, TLS_CERT: s.crt, TLS_KEY: s.key, TOKEN: wrong}
  steps:
    - {call: [transform, stream, list], pipeline: "- none", gives: {error: other, code: UNAUTHENTICATED}}

- name: a server that another authority signed is not trusted
  serve: *guarded
  client: {TLS_CA: other.crt, TLS_CERT: s.crt, TLS_KEY: s.key, TOKEN: secret, CONNECT_MS: "300"}
  steps:
    - {call: transform, pipeline: "- none", gives: *lost}

- name: messages go in and come out
  steps:
    - call: [transform, stream]
      form: [messages, serialized]
      results: messages
      pipeline: &invoices |
        - join: {table: c, key: customer_id, table_key: id, unmatched: lost}
        - map: {keep: "id, name"}
      tables: &customers {c: '{"id": 1, "name": "Jo"}'}
      input: &orders |
        {"id": 18446744073709551615, "customer_id": 1}
        {"id": 2}
      output: &invoice '{"id": 18446744073709551615, "name": "Jo"}'
      outputs: {lost: '{"id": 2, "customer_id": 0, "status": "STATUS_UNSPECIFIED", "lines": []}'}
    - {call: open, form: messages, results: messages, pipeline: *invoices, tables: *customers}
    - {call: flush, input: *orders, output: *invoice}
    - {call: flush, output: ""}
    - {call: flush, input: *orders, output: *invoice}

- name: a state holds messages
  steps:
    - &sorting {call: open, form: messages, results: messages, pipeline: "[sort: id, map: {keep: id}]"}
    - {call: send, state: saved, input: '{"id": 18446744073709551615}', output: ""}
    - {<<: *sorting, state: saved}
    - {call: flush, input: '{"id": 2}', output: "{\"id\": 2}\n{\"id\": 18446744073709551615}"}

- name: messages and JSON turn into each other
  steps:
    - call: [transform, stream]
      form: [messages, serialized]
      results: [json, objects]
      pipeline: "- map: {keep: id}"
      input: &id '{"id": 18446744073709551615}'
      output: *id
    - {call: [transform, stream], results: messages, pipeline: "- none", input: *id, output: *id}

- name: many empty messages
  steps:
    - call: [transform, stream]
      form: serialized
      results: messages
      pipeline: "- map: {keep: id}"
      input: &empty "150000 * {}"
      output: *empty

- name: server files are inputs and tables
  serve: &files [--read-files, ., --write-files, out]
  steps:
    - call: [transform, stream]
      form: server
      results: [json, objects]
      pipeline: *join
      tables: {t: '{"k": 1, "price": 19.90}'}
      input: '{"k": 1}'
      output: &with_price '{"k": 1, "price": 19.90}'
    - {call: [transform, stream], form: server, pipeline: *count, output: '{"n": 0}'}
    - {call: transform, form: server, pipeline: "- none", input: "{}\n{]", gives: {error: input, line: 2}}
    - {call: open, form: server, pipeline: *join, tables: {t: *with_price}}
    - {call: flush, input: '{"k": 1}', output: *with_price}
    - {call: send, input: '{"k": 1}', output: *with_price}

- name: server files have the format of their names unless one is given
  serve: *files
  steps:
    - &csv_file {call: [transform, stream], form: server, suffix: .csv, pipeline: "- none", input: "a\nx", output: '{"a": "x"}'}
    - {<<: *csv_file, suffix: .csv.gz}
    - {<<: *csv_file, suffix: "", format: csv}
    - {<<: *csv_file, format: jsonl, input: '{"a": "x"}'}
    - {<<: *csv_file, results: csv, output: "a\nx"}

- name: server files name their sources
  serve: *files
  steps:
    - call: [transform, stream]
      form: server
      pipeline: "- none"
      sources: [a, b]
      parts: [b: '{"n": 1}', a: '{"n": 2}']
      output: "{\"n\": 1}\n{\"n\": 2}"

- name: server files may give more than fits in one message
  except: [cpp]
  serve: *files
  steps:
    - {call: transform, form: server, results: json, pipeline: "- none", input: *twenty, output: *twenty}

- name: server files hold messages
  serve: *files
  steps:
    - &message_files
      call: [transform, stream]
      form: server
      format: messages
      results: [messages, objects]
      pipeline: *invoices
      tables: *customers
      input: *orders
      output: *invoice
    - {<<: *message_files, results: messages, files: {"": out/a.binpb}, output: "", written: {out/a.binpb: *invoice}}

- name: server files take outputs
  serve: *files
  steps:
    - &to_files
      call: [transform, stream]
      form: [server, objects]
      results: [json, objects]
      pipeline: &unmatched "- join: {table: t, key: k, unmatched: lost}"
      tables: {t: '{"k": 1}'}
      input: &two_keys "{\"k\":1}\n{\"k\":2}"
      files: {"": out/a.jsonl, lost: out/lost.csv}
      output: ""
      outputs: {lost: ""}
      written: {out/a.jsonl: '{"k":1}', out/lost.csv: "k\n2"}
      gives: {records_in: 2, records_out: 1}
    - {<<: *to_files, files: {lost: out/b}, output: '{"k": 1}', written: {out/b: '{"k":2}'}}
    - {<<: *to_files, files: {"": out/c}, outputs: {lost: '{"k": 2}'}, files_format: csv, written: {out/c: "k\n1"}}
    - {<<: *to_files, results: csv, files: {"": out/d}, outputs: {}, written: {out/d: "k\n1"}}

- name: server files appear only if all went well
  serve: *files
  steps:
    - call: [transform, stream]
      pipeline: "- filter: n"
      input: "{\"n\": true}\n{\"n\": 1}"
      files: &one_file {"": out/a.jsonl}
      gives: {error: record}
      written: &no_file {out/a.jsonl: null}
    - call: stream
      pipeline: "- none"
      input: "1000 * {\"text\": \"PAD\"}\nfail"
      files: *one_file
      gives: {error: source}
      written: *no_file

- name: server files are written once in a session
  serve: *files
  steps:
    - &to_one_file {call: open, pipeline: "- none", files: *one_file}
    - {call: flush, input: "{}", output: "", written: {out/a.jsonl: "{}"}}
    - *to_one_file
    - {call: send, input: "2 * {}", output: "", written: {out/a.jsonl: "2 * {}"}}

- name: server files end their session
  # Its driver names the problem's kind.
  except: [cpp]
  serve: *files
  steps:
    - *to_one_file
    - {call: send, input: "{}"}
    - {call: send, input: "{}", gives: {error: other, message: just one flush or checkpoint}}

- name: server files outside its folders are denied
  serve: [--read-files, out, --write-files, out]
  steps:
    - {call: [transform, stream], form: server, pipeline: "- none", gives: &denied {error: denied, code: PERMISSION_DENIED}}
    - {call: [transform, stream], pipeline: "- none", files: {"": a.jsonl}, gives: *denied, written: {a.jsonl: null}}
