- name: a cell is read for the use, and stays text
  pipeline: [filter: total > 100 && paid && id != 2, map: {set: {net: total * qty + 1, less: -qty}}]
  input: {csv: "id,total,qty,paid\n01, 0150.5,+2,TRUE\n2.0,200,1,true\n3,99,1,true\n4,,1,true\n5,101,1,False\n"}
  output: [{id: "01", total: " 0150.5", qty: "+2", paid: "TRUE", net: 302, less: -2}]
  warning: []
- name: with text, it is text
  pipeline: [filter: zip == "0451" && zip < "1" && zip != other, map: {set: {place: zip + "-" + other}}]
  input: {csv: "zip,other\n0451,451\n451,0451\n"}
  output: [{zip: "0451", other: "451", place: 0451-451}]
- name: lists, booleans and functions
  pipeline:
    - map:
        set:
          listed: "n in [1, 7]"
          holds: "7 in [n]"
          off: ok == false
          whole: round(price, places)
          read: number(price)
          part: substring("abcdefgh", n)
          item: "[10, 20][places]"
          sum: "sum([n, price])"
          some: "any([ok])"
        remove: [n, ok, price, places]
  input: {csv: "n;ok;price;places\n07;FALSE;2,25;1\n"}
  output: [{listed: true, holds: true, off: true, whole: 2.3, read: 2.25, part: h, item: 20, sum: 9.25, some: false}]
- name: totals
  pipeline: [aggregate: {by: k, skip_missing: true, totals: {sum: sum(n), mean: avg(n), first: first(n)}}]
  input: {csv: "k,n\n01,0.10\n1,5\n01,0.2\n01,\n01,\"\"\n"}
  output: [{k: "01", sum: 0.3, mean: 0.15, first: "0.10"}, {k: "1", sum: 5, mean: 5, first: "5"}]
- name: a cell of another type is a record error
  pipeline: {on_error: reject, steps: [filter: n == 1 || ok]}
  input: {csv: "n,ok\n1,\nn/a,true\n2,yes\n"}
  output: [{n: "1", ok: null}]
  outputs:
    rejects:
      - {position: 2, error: '`n` is needed as a number, but is the cell "n/a"', record: {n: n/a, ok: "true"}}
      - {position: 3, error: '`ok` is needed as a boolean, but is the cell "yes"'}
- name: groups of digits name the option
  pipeline: [aggregate: {totals: {all: sum(n)}}]
  input: {csv: "n,x\n\"6,718\",\n"}
  error: ["6,718", decimal]
- name: declared text is never a number
  pipeline: {csv: {columns: {zip: text}}, steps: [filter: zip > 100]}
  input: {csv: "zip\n0451\n"}
  error: [unlike types]
- name: cells survive sorts, joins, groups and scripts
  pipeline:
    csv: {tables: {prices: {decimal: ","}}}
    steps:
      - map: {rename: {count: qty}}
      - sort: sku
      - join: {table: prices, key: sku}
      - dedupe: sku
      - filter_js: r => r.qty !== "0"
      - foreach_js: "r => ({ ...r, seen: true })"
      - aggregate: {by: sku, totals: {qty: last(qty), price: first(price)}}
      - map: {set: {net: qty * price}, keep: [sku, net]}
  tables: {prices: {csv: "sku;price\nA;1.000,5\nB;\"2\n\"\n"}}
  input: {csv: "sku,count\nB,3\nA,2\n"}
  output: [{sku: A, net: 2001}, {sku: B, net: 6}]
- name: a key's cell matches a number
  pipeline: [lookup: {table: sizes, key: [id, kind], value: size, into: size}]
  tables: {sizes: [{id: 7, kind: "1", size: L}]}
  input: {csv: "id,kind\n007,1\n"}
  output: [{id: "007", kind: "1", size: L}]
- name: and a number matches a table's cell
  pipeline: [join: {table: sizes, key: [id, kind], kind: left}]
  tables: {sizes: {csv: "id,kind,size\n007,01,S\n7,1,L\nx,1,M\n"}}
  input: [{id: 7, kind: "01"}, {id: "7", kind: 1}, {id: "007", kind: "1"}]
  output: [{id: 7, kind: "01", size: S}, {id: "7", kind: 1, size: L}, {id: "007", kind: "1"}]
- name: two cells match as text
  pipeline: [join: {table: sizes, key: id}]
  tables: {sizes: {csv: "id,size\n07,S\n7,L\n"}}
  input: {csv: "id\n7\n"}
  output: [{id: "7", size: L}]
- name: text sorts
  pipeline: [sort: [day, name], filter: day < name, map: {set: {both: day + name}, keep: both}]
  input: {csv: "day,name\n2026-02-01,a\n2026-01-01,b\n"}
  output: [{both: 2026-01-01b}, {both: 2026-02-01a}]
- name: a sort can't tell once a cell spells a number, whatever becomes of record errors
  pipeline: {on_error: reject, steps: [sort: n]}
  input: &numbers {csv: "n,m\nx,y\n10,9\n"}
  error: [position 2, "`n`", columns]
- {name: nor can min, pipeline: [aggregate: {totals: {least: min(n)}}], input: *numbers, error: [columns]}
- {name: nor max of an array, pipeline: [map: {set: {most: "max([n, m])"}}], input: *numbers, error: [columns]}
- {name: nor a comparison, pipeline: [filter: n < m], input: *numbers, error: [columns]}
- {name: nor a plus, pipeline: [map: {set: {both: "try(n + m, 0)"}}], input: *numbers, error: [columns]}
- name: a type, a conversion or an order of text settles it
  pipeline:
    csv: {columns: {a: number, b: text}}
    steps: [sort: [a, b, text(c), number(c), {key: c, natural: true}], map: {keep: a}]
  input: {csv: "a,b,c\n10,1,1\n9,1,1\n"}
  output: [{a: 9}, {a: 10}]
- name: a time in seconds
  pipeline: [dedupe: {by: k, keep: newest, time: at}]
  input: {csv: "k,at\na,1000\na,999\n"}
  output: [{k: a, at: "1000"}]
- name: the least of a cell and a number
  pipeline: [select: {least: "least(n, 5)", shown: "format_number(n, 2)"}]
  input: {csv: "n\n03\n10\n"}
  output: [{least: 3, shown: "3.00"}, {least: 5, shown: "10.00"}]
- {name: of two cells, pipeline: [select: {x: "least(n, m)"}], input: *numbers, error: [columns]}
- {name: sort_by, pipeline: [select: {x: "sort_by([n, m], c => c)"}], input: *numbers, error: [columns]}
- {name: max_by, pipeline: [aggregate: {totals: {x: "max_by(m, n)"}}], input: *numbers, error: [columns]}
- name: the totals of reports
  pipeline:
    - annotate: {over: so_far, set: {balance: sum(n), change: "n - (previous(n) ?? 0)"}}
    - aggregate: {totals: {middle: median(n), top: "max_by(n, balance)", every: all(ok), last: last(change)}}
  input: {csv: "n,ok\n10,TRUE\n9,true\n02,true\n"}
  output: [{middle: 9, top: "02", every: true, last: -7}]
- name: conditions of other steps
  pipeline: [validate: {paid: ok}, route: {large: n > 9}]
  input: {csv: "n,ok\n10,TRUE\n9,true\n"}
  output: [{n: "9", ok: "true"}]
  outputs: {large: [{n: "10", ok: "TRUE"}]}
- name: a lookup as of a number
  pipeline: [lookup: {table: rates, key: id, as_of: {time: day}, value: rate * 1, into: rate}]
  tables: {rates: {csv: "id,day,rate\n01,9,2\n01,10,3\n"}}
  input: [{id: 1, day: 11}]
  output: [{id: 1, day: 11, rate: 3}]
- name: a diff with yesterday's export
  pipeline: [diff: {table: old, key: id}, map: {keep: [change, fields]}]
  tables: {old: {csv: "id,n,ok\n1,1.50,TRUE\n2,2,true\n"}}
  input: [{id: 1, n: 1.5, ok: true}, {id: 2, n: 3, ok: true}]
  output: [{change: changed, fields: [n]}]
- name: a diff doesn't choose between two spellings of a number
  pipeline: [diff: {table: old, key: id}]
  tables: {old: {csv: "id,n\n7,1\n007,2\n"}}
  input: [{id: 7, n: 2}]
  error: [several rows spell]
- name: a JSONPath filter reads a cell like what it is compared with
  pipeline:
    - select:
        large: query([a, b, c], "$[?@ > 9]")
        ten: query([a, b, c], "$[?10 == @]")
        paid: query([a, b, c], "$[?@ == true]")
        text: query([a, b, c], "$[?@ == '9']")
  input: {csv: "a,b,c\n9,010,TRUE\n"}
  output: [{large: ["010"], ten: ["010"], paid: ["TRUE"], text: ["9"]}]
- name: a JSONPath filter doesn't order two cells that spell numbers
  pipeline: [select: {found: 'query([{a, b}], "$[?@.a < @.b]")'}]
  input: {csv: "a,b\n9,10\n"}
  error: [columns]
- name: cells in arrays and objects are read like what they are compared with
  pipeline:
    - select:
        same: "[a, b, ok] == [9, 10, true]"
        other: "[9, 11] != [a, b]"
        both_sides: "[a, 10] == [9, b]"
        nested: "{x: [b], y: a} == {y: 9, x: [10]}"
        longer: "[a, b] == [9]"
        as_text: '[a, b] == ["9", "010"]'
        among: "[a, b] in [[9, 9], [9, 10]]"
        before: "[a, b] < [10, 1]"
        after: "[a, b] > [9, 11]"
        listed: contains([8, 10], b)
        holds: contains([a, b], 10)
        lacks: contains([a, b], 11)
        found: 'length(query([{x: [a], y: [9]}], "$[?@.x == @.y]"))'
  input: {csv: "a,b,ok\n9,010,TRUE\n"}
  output:
    - same: true
      other: true
      both_sides: true
      nested: true
      longer: false
      as_text: true
      among: true
      before: true
      after: false
      listed: true
      holds: true
      lacks: false
      found: 1
- name: a cell in an array that isn't the number it must be
  pipeline: [filter: "[a, b] == [1, 2]"]
  input: {csv: "a,b\n1,two\n"}
  error: ["`[a, b]`", a number, '"two"']
- name: arrays of cells that spell numbers have no order
  pipeline: [filter: "[a] < [b]"]
  input: {csv: "a,b\n9,10\n"}
  error: [columns]
- name: a cell doesn't clash with the number that it spells
  pipeline: [join: {table: t, key: id}]
  tables: {t: [{id: 1, qty: 2.5, paid: true, name: x}]}
  input: {csv: "id,qty,paid\n1,2.50,TRUE\n"}
  output: [{id: "1", qty: "2.50", paid: "TRUE", name: x}]
- name: cells are added wherever a number is needed
  pipeline:
    params: {least: 11}
    csv: {columns: {limit: number}}
    steps:
      - select:
          product: (a + b) * 2
          negative: -(a + b + a)
          rounded: round(a + b)
          more: a + b + 1
          large: a + b > 100
          param: $least < a + b
          column: a + b == limit
          with_column: a + b + limit
          defaults: (a ?? 0) + (b ?? 0)
          against_default: a + b > (a ?? 0)
          chosen: "(limit > 0 ? a + b : a) / 2"
          lines: "sum([{a, b}], line => line.a + line.b)"
          joined: a + "-" + b
  input: {csv: "a,b,limit\n10,2,12\n"}
  output:
    - {product: 24, negative: -22, rounded: 12, more: 13, large: false, param: true, column: true, with_column: 24,
       defaults: 12, against_default: true, chosen: 6, lines: 12, joined: 10-2}
- name: also in totals
  pipeline: [aggregate: {totals: {sum: sum(a + b), mean: avg(a + b + a), middle: median(a + b)}}]
  input: {csv: "a,b\n1.5,2\n3,4\n"}
  output: [{sum: 10.5, mean: 7.5, middle: 5.25}]
- name: an empty cell in such a sum gets the hint for numbers
  pipeline: [aggregate: {totals: {sum: sum(a + b)}}]
  input: {csv: "a,b\n1,\n"}
  error: ["(b ?? 0)"]
- name: a blank cell takes the default if it is meant as a number or a boolean
  pipeline:
    params: {usual: 3}
    steps:
      - select:
          sum: (n ?? 0) + 1
          alone: n ?? 0
          spaces: s ?? n ?? 2
          other: (n ?? m) * 2
          param: (n ?? $usual) > 2
          flag: n ?? true
          text: n ?? "none"
          cell: n ?? m
  input: {csv: "n,s,m\n\"\", ,4\n"}
  output: [{sum: 1, alone: 0, spaces: 2, other: 8, param: true, flag: true, text: "", cell: ""}]
- name: an empty string of JSON doesn't
  pipeline: [select: {n: "n ?? 0"}]
  input: [{n: ""}]
  output: [{n: ""}]
- name: the error shows the line that declares a column
  pipeline: [sort: n]
  input: *numbers
  error: ["`csv: {columns: {n: number}}`"]
- name: with a name as YAML needs it
  pipeline: [aggregate: {totals: {most: 'max($["Price, net"])'}}]
  input: {csv: "\"Price, net\",x\n1,\n"}
  error: ['{"Price, net": number}']
- name: or with several
  pipeline: [select: {x: "max([n, m])"}]
  input: *numbers
  error: ["{n: number, m: number}"]
