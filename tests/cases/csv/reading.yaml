- name: an undeclared column is text, an empty cell is null, and quotes make empty text
  pipeline: [none]
  input: {csv: "zip,n,a,b\n0451,1.50,,\"\"\n"}
  output: [{zip: "0451", n: "1.50", a: null, b: ""}]
  warning: []
- name: quotes hold separators, line ends and quotes, and are ordinary inside a cell
  pipeline: [none]
  input: {csv: "a,b\r\n\"x,\r\ny\",\"say \"\"hi\"\"\"\r27\" wide,a\"\"b\n\"c\" , d "}
  output: [{a: "x,\r\ny", b: 'say "hi"'}, {a: '27" wide', b: 'a""b'}, {a: c, b: " d "}]
- name: a byte order mark and Excel's line
  pipeline: [none]
  input: {csv: "\uFEFFsep=;\r\na,b;c\r\n1,2;3\r\n"}
  output: [{"a,b": "1,2", c: "3"}]
- name: the separator is the one outside quotes
  pipeline: [none]
  input: {csv: "\"a,b\"|\"c;d\"\n1,5|2\n"}
  output: [{"a,b": "1,5", "c;d": "2"}]
- name: of several separators, the rows pick one
  pipeline: [none]
  input: {csv: "name;price, net\nx;1,5\ny;2\n"}
  output: [{name: x, "price, net": "1,5"}, {name: y, "price, net": "2"}]
- name: or else the option must
  pipeline: [none]
  input: {csv: "a;b,c\n1;2,3\n"}
  error: [line 1, csv.separator]
- name: and does
  pipeline: {csv: {separator: ","}, steps: [none]}
  input: {csv: "a;b,c\n1;2,3\n"}
  output: [{"a;b": "1;2", c: "3"}]
- name: names lose their space, and cells keep theirs
  pipeline: [none]
  input: {csv: " a , \"b\" \n x , y \n"}
  output: [{a: " x ", b: " y "}]
- name: a list as people type it
  pipeline: [none]
  input: {csv: "a, b, c\n1, \"x, y\", z\n2, , \" w\"\n"}
  output: [{a: "1", b: "x, y", c: z}, {a: "2", b: null, c: " w"}]
- name: a repeated name
  pipeline: {on_error: reject, steps: [none]}
  input: {csv: "a,b, a\n1,2,3\n"}
  error: [line 1, repeated, "`a`"]
- name: a column without a name is left out while it is empty
  pipeline: {on_error: reject, steps: [none]}
  input: {csv: "a,,b,\n1,,2,\"\"\n3,,4,x\n"}
  output: [{a: "1", b: "2"}]
  outputs:
    rejects:
      - {position: 2, text: "3,,4,x", error: "line 3, column 6: cell 4 is filled, but its column has no name in the header"}
- name: a file without a header
  pipeline: {csv: {header: [a, b]}, steps: [none]}
  input: {csv: "1,5,6;2\n3;4\n"}
  output: [{a: "1,5,6", b: "2"}, {a: "3", b: "4"}]
- name: empty rows are skipped, and those with separators are counted
  pipeline: [none]
  input: {csv: "\n,\na,b\n\n1,2\n  \n,\n , \n\"\",\"\"\n"}
  output: [{a: "1", b: "2"}, {a: "", b: ""}]
  warning: [3 rows, separators]
- name: blank lines are no cause for a warning
  pipeline: [none]
  input: {csv: "a,b\n\n1,2\n\n"}
  warning: []
- name: an empty file
  pipeline: [none]
  input: {csv: ""}
  output: []
- name: short and long rows are bad records, with their lines
  pipeline: {on_error: reject, steps: [none]}
  input: {csv: "a,b\n\"1\n1\",2\n3\n4,5,6\n7,8"}
  output: [{a: "1\n1", b: "2"}, {a: "7", b: "8"}]
  outputs:
    rejects:
      - {position: 2, error: "line 4, column 1: the row has 1 cell, but the header has 2"}
      - {position: 3, text: "4,5,6"}
- name: an open quote ends the call
  pipeline: {on_error: reject, steps: [none]}
  input: {csv: "a,b\n1,\"2\n3,4\n"}
  error: ["line 2, column 3", never closed]
- name: also where a later one seems to close it
  pipeline: {on_error: reject, steps: [none]}
  input: {csv: "a,b\n1,\"2\n3,\"4\"\n"}
  error: ["line 2, column 3", closing quote]
- name: a title
  pipeline: [none]
  input: {csv: "Prices\n\nsku,price\nA,1\n"}
  error: [title, csv.skip, perhaps 2]
- name: a title from a spreadsheet
  pipeline: [none]
  input: {csv: "Prices;;\n;;\nsku;price;unit\nA;1;kg\n"}
  error: [title, csv.skip, perhaps 2]
- name: titles over another separator don't make one column
  pipeline: [none]
  input: {csv: "Our prices\nMarch\nsku;price\nA;1\n"}
  error: [title, csv.skip, perhaps 2]
- name: a second title is no record
  pipeline: [map: {set: {twice: price * 2}}]
  input: {csv: "# Exported today\n# Source: shop\nsku,price\nA,1\n"}
  error: [title, csv.skip, perhaps 2]
- name: a row of totals gets a warning
  pipeline: [none]
  input: {csv: "sku,price\nA,1\nTotal,1\n,\n"}
  output: [{sku: A, price: "1"}, {sku: Total, price: "1"}]
  warning: [last row, Total]
- name: so does one from a German spreadsheet
  pipeline: [none]
  input: {csv: "sku;price\nA;1\nSumme:;1\n"}
  output: [{sku: A, price: "1"}, {sku: "Summe:", price: "1"}]
  warning: [last row, Total]
- name: a column's name keeps its letter case
  pipeline: [filter: paid]
  input: {csv: "PAID\ntrue\n"}
  output: []
  warning: [did you mean `PAID`]
- name: one column
  pipeline: [none]
  input: {csv: "full name\nA\nB;C\nD\n"}
  output: [{full name: A}, {full name: "B;C"}, {full name: D}]
- name: skipped lines may hold anything
  pipeline: {csv: {skip: 2}, steps: [none]}
  input: {csv: "\"Prices, 5\r\n\r\nsku\tprice\r\nA\t1\r\n"}
  output: [{sku: A, price: "1"}]
- name: declared types
  pipeline: {csv: {columns: {n: number, ok: boolean, zip: text, more: json}}, steps: [none]}
  input: {csv: "n,ok,zip,more\n +007.50 , TRUE,01,\"{\"\"a\"\": [1]}\"\n,False,,2\n\"\",\"\",\"\",\"\"\n-.5e3,,x,null"}
  output:
    - {n: 7.5, ok: true, zip: "01", more: {a: [1]}}
    - {n: null, ok: false, zip: null, more: 2}
    - {n: null, ok: null, zip: "", more: null}
    - {n: -500, ok: null, zip: x, more: null}
- name: a cell of the wrong type is found even if nothing reads it
  pipeline:
    on_error: reject
    csv: {columns: {n: number, ok: boolean}}
    steps: [aggregate: {totals: {rows: count()}}]
  input: {csv: "n,ok\n1,true\nNaN,true\n2,yes\n"}
  output: [{rows: 1}]
  outputs:
    rejects:
      - {error: 'line 3, column 1: the column `n` needs a number, found "NaN"'}
      - {error: 'line 4, column 3: the column `ok` needs true or false, found "yes"'}
- name: a declared column that is not there
  pipeline: {csv: {columns: {qty: number}}, steps: [none]}
  input: {csv: "Qty\n1\n"}
  warning: ["`qty`", "did you mean `Qty`"]
- name: a slip for a column gets its hint
  pipeline: [filter: status == "open"]
  input: {csv: "id,Status\n1,open\n"}
  warning: ["did you mean `Status`"]
- name: between semicolons, either sign is read
  pipeline: {csv: {columns: {n: number}}, steps: [map: {keep: n}]}
  input: {csv: "n;x\n1,5;\n1.5;\n0,500;\n1234.567;\n-12,3456;\n"}
  output: [{n: 1.5}, {n: 1.5}, {n: 0.5}, {n: 1234.567}, {n: -12.3456}]
- name: unless it may group thousands
  pipeline: {csv: {columns: {n: number}}, steps: [none]}
  input: {csv: "n;x\n1.500;\n"}
  error: [line 2, "1.500", decimal]
- name: groups need the option
  pipeline: {csv: {columns: {n: number}}, steps: [none]}
  input: {csv: "n,x\n\"6,718\",\n"}
  error: [line 2, "6,718", decimal]
- name: and are read with it
  pipeline: {on_error: reject, csv: {decimal: ",", columns: {n: number}}, steps: [map: {keep: n}]}
  input: {csv: "n;x\n1.500;\n1,500;\n1 234 567,5;\n1'000;\n1\u00A0000,25;\n1.5;\n1.234 567;\n0.500;\n"}
  output: [{n: 1500}, {n: 1.5}, {n: 1234567.5}, {n: 1000}, {n: 1000.25}]
  outputs: {rejects: [{position: 6}, {position: 7}, {position: 8}]}
- name: a table has its own options
  pipeline:
    csv: {columns: {sku: number}, tables: {prices: {skip: 1, decimal: ",", columns: {sku: number, price: number}}}}
    steps: [join: {table: prices, key: sku}]
  tables: {prices: {csv: "Prices\nsku;price\n07;1.200,50\n"}}
  input: {csv: "sku,price_list\n7,a\n"}
  output: [{sku: 7, price_list: a, price: 1200.5}]
- name: a table's error names its own option
  pipeline: {on_error: reject, steps: [join: {table: prices, key: sku}]}
  tables: {prices: {csv: "Prices\nsku;price\nA;1\n"}}
  error: [table `prices`, line 2, csv.tables.prices.skip]
- {name: an unknown encoding, pipeline: {csv: {encoding: klingon}, steps: [none]}, error: [klingon]}
- {name: a long separator, pipeline: {csv: {separator: ";;"}, steps: [none]}, error: [one character]}
- {name: another decimal, pipeline: {csv: {output: {decimal: x}}, steps: [none]}, error: [decimal]}
- {name: a switch for a header, pipeline: {csv: {header: true}, steps: [none]}, error: [lists]}
- name: options for an unknown table
  pipeline: {csv: {tables: {price: {skip: 1}}}, steps: [join: {table: prices, key: sku}]}
  error: ["did you mean `prices`"]
- name: in one column, an empty line is a null and a blank one is text
  pipeline: [none]
  input: {csv: "\r\nv\r\n\r\na\r\n \r\n\"\"\r\n\r\n"}
  output: [{v: null}, {v: a}, {v: " "}, {v: ""}, {v: null}]
  warning: []
- name: also the first line of a file without a header
  pipeline: {csv: {header: [n], skip: 1, columns: {n: number}}, steps: [sort: n]}
  input: {csv: "Counts\r\n\r\n2\r\n"}
  output: [{n: 2}, {n: null}]
- name: such a null counts in a table too
  pipeline: [append: more, aggregate: {totals: {rows: count(), values: count(v)}}]
  tables: {more: {csv: "v\n\nb\n"}}
  input: {csv: "v\na\n\n"}
  output: [{rows: 4, values: 2}]
- name: an empty line under a title is no null
  pipeline: [map: {set: {twice: price * 2}}]
  input: {csv: "Prices\n\nsku,price\nA,1\n"}
  error: [title, csv.skip]
- name: stray quotes between tabs end the call
  pipeline: {on_error: reject, steps: [none]}
  input: &stray {csv: "id\tsize\n1\t\"wide\r\n\r\n2\tnone\r\n3\t27\"\n"}
  error: ["line 2, column 3", 3 lines, "`quote: none` under `csv`", "quote: double"]
- name: also if they stand in different columns, or between bars
  pipeline: {on_error: reject, steps: [none]}
  input: {csv: "a|b|c\n1|\"x|y\n2|x|y\"\n"}
  error: ["quote: none"]
- name: or start in the header
  pipeline: [none]
  input: {csv: "id\t\"size\n1\t27\"\n2\t3\n"}
  error: [line 1, "quote: none"]
- name: or are in a table
  pipeline: [append: sizes]
  tables: {sizes: *stray}
  error: ["`quote: none` under `csv.tables.sizes`"]
- name: other faults of quotes between tabs name the option too
  pipeline: [none]
  input: {csv: "id\tnote\n1\t\"Big\" sale\n"}
  error: [closing quote, "quote: none"]
- name: without quoting, quotes are kept
  pipeline: {csv: {tables: {sizes: {quote: none}}}, steps: [append: sizes]}
  tables: {sizes: *stray}
  output: [{id: "1", size: '"wide'}, {id: "2", size: none}, {id: "3", size: '27"'}]
- name: also in the header
  pipeline: {csv: {quote: none}, steps: [none]}
  input: {csv: "\"a;b\n\"\";\"x\"\n"}
  output: [{'"a': '""', b: '"x"'}]
- name: quotes that are meant can say so
  pipeline: {csv: {quote: double}, steps: [none]}
  input: {csv: "id\tnote\n1\t\"a\nb\tc\"\n"}
  output: [{id: "1", note: "a\nb\tc"}]
- name: they need not if a line is no row
  pipeline: [append: commas]
  tables: {commas: {csv: "id,note\n2,\"Main St\nSpringfield, IL\"\n"}}
  input: {csv: "id\tnote\n1\t\"a\nb\"\n"}
  output: [{id: "1", note: "a\nb"}, {id: "2", note: "Main St\nSpringfield, IL"}]
- name: a comment is a whole line outside quotes, and may hold anything
  pipeline: {csv: {comment: "#"}, steps: [none]}
  input: {csv: "# a;b,\"c\na,b\n#,\"open\n1,#2\n\"#3\",\"x\n# y\"\r\n#4,5\r\n#"}
  output: [{a: "1", b: "#2"}, {a: "#3", b: "x\n# y"}]
  warning: []
- name: comments don't pick the separator or hide a row of totals
  pipeline: {csv: {comment: "%"}, steps: [select: name]}
  input: {csv: "name;price, net\n%a,b\n%c,d\nTotal;1\n% end\n"}
  output: [{name: Total}]
  warning: [last row]
- name: lines are counted with the comments
  pipeline: {csv: {comment: "#"}, steps: [none]}
  input: {csv: "#\na,b\n#\n1\n"}
  error: [line 4]
- name: a line that looks like a comment names the option
  pipeline: [none]
  input: {csv: "a,b\n1,2\n# end\n"}
  error: [line 3, csv.comment]
- {name: a long comment sign, pipeline: {csv: {comment: "//"}, steps: [none]}, error: [one character]}
- name: the separator can't start comments
  pipeline: {csv: {comment: ";"}, steps: [none]}
  input: {csv: "a;b\n;2\n"}
  error: [csv.comment, separator]
- name: words for null hold in every column, unless they are quoted
  pipeline: {csv: {nulls: [NA, NULL, null, '\N'], columns: {n: number}}, steps: [none]}
  input: {csv: "n,a,b\nNA,NULL,\"NA\"\n\\N,null,na\nNA,NA,NA\n1,,NAB\n"}
  output:
    - {n: null, a: null, b: NA}
    - {n: null, a: null, b: na}
    - {n: null, a: null, b: null}
    - {n: 1, a: null, b: NAB}
- name: a table has its own words for null
  pipeline: {csv: {tables: {more: {nulls: "-", comment: "#"}}}, steps: [append: more]}
  tables: {more: {csv: "a,b\n#1,2\n-,3\n"}}
  input: {csv: "a,b\n#1,-\n"}
  output: [{a: "#1", b: "-"}, {a: null, b: "3"}]
- name: Postgres's booleans
  pipeline: {csv: {columns: {a: boolean}}, steps: [filter: b || c == false]}
  input: {csv: "a,b,c\nt,t,t\nF,f,f\nt,F,T\n"}
  output: [{a: true, b: t, c: t}, {a: false, b: f, c: f}]
