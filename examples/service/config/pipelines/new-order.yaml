description: Checks an old client's order, and gives it the shape that the service expects.
required_params: [tenant]
steps:
  - validate:
      an order has items: length(items) > 0
      the customer is known: customer != null
  - select: {tenant: $tenant, customer_id: customer, lines: items}
