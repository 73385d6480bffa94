on_error: reject
steps:
  - lookup: {table: rates, key: tier, value: discount, into: discount}
  - map: {set: {due: total * (1 - discount)}}
