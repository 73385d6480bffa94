# An invoice for each active order since March.
types: {input: shop.v1.Order, output: shop.v1.Invoice, tables: {customers: shop.v1.Customer}}
steps:
  - filter: status == "STATUS_ACTIVE" && created >= "2026-03-01"
  - join: {table: customers, key: customer_id, table_key: id, into: customer}
  - map:
      set: {name: customer.name, cents: "sum(lines, l => l.qty * l.cents)"}
      keep: id, name, cents
