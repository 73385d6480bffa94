# What each paid order comes to, by a price list that was saved from a German spreadsheet.
csv:
  tables: {prices: {skip: 2, decimal: ","}}
steps:
  - filter: paid
  - join: {table: prices, key: sku}
  - map: {set: {net: price * qty}, keep: [id, sku, name, net]}
  - sort: net
