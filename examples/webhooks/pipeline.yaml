description: Turns a shop's order webhooks into an ERP's sales orders.
on_error: reject
steps:
  # Webhooks are delivered at least once.
  - dedupe: {by: id, keep: newest, time: updated_at}
  - validate:
      an order has lines: length(line_items) > 0
      the e-mail is valid: 'matches(email, "^[^@]+@[^@]+$")'
  - route: {cancelled: cancelled_at != null}
  # One unknown SKU rejects its whole order, so none is shipped in part.
  - each:
      array: line_items
      index: i
      steps:
        - lookup: {table: products, key: sku, into: product}
        - select:
            line: (i + 1) * 10
            item: product.item_number
            quantity: quantity
            net: round(number(price) * quantity * $parent.exchange_rate, 2)
  - select:
      reference: '"WEB-" + pad_start(text(id), 8, "0")'
      due: format_time(time_add(time(updated_at), 1, "month"), "%F")
      ship_to: {name: shipping_address.name, city: shipping_address.city}
      lines: line_items
      total: format_number(sum(line_items, l => l.net), 2)
