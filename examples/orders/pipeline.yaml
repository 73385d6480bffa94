# What each customer spent, after their tier's discount.
on_error: reject
params: {min_total: 100}
tables:
  rates: [{tier: pro, discount: 0.1}, {tier: free, discount: 0}]
steps:
  - filter: status == "active" && total > $min_total
  - join: {table: customers, key: customer_id, table_key: id}
  - lookup: {table: rates, key: tier, value: discount, into: discount}
  - aggregate:
      by: name
      totals: {orders: count(), spent: sum(total * (1 - discount))}
  - sort: {by: {key: spent, descending: true}}
