# Reconciles a bank's payments with the invoices that they should settle. A payment that can't be
# read stops the run, since its invoice would look unpaid.
tables:
  # In the shape that the payments are brought into.
  owed:
    from: invoices
    steps:
      - map: {rename: {number: invoice, total: euros}, keep: "invoice, euros"}
steps:
  - name: rate_of_the_day
    lookup: {table: rates, key: currency, as_of: {time: day, table_time: since}, value: rate, into: rate}
  - map: {set: {euros: "round(amount * rate, 2)"}}
  - tally: {totals: {received: sum(euros)}}
  # An invoice may be paid in parts, and payers are careless with its number.
  - aggregate:
      by: {invoice: upper(trim(reference))}
      totals: {euros: sum(euros), payments: list(id)}
  # What is paid in full drops out here.
  - diff: {table: owed, key: invoice, ignore: payments}
  - map:
      set:
        invoice: after.invoice ?? before.invoice
        open: (before.euros ?? 0) - (after.euros ?? 0)
        finding: 'change == "added" ? "no such invoice" : change == "removed" ? "unpaid" : open > 0 ? "underpaid" : "overpaid"'
        payments: after.payments ?? []
      keep: invoice, finding, open, payments
  - annotate: {over: so_far, set: {open_so_far: sum(open)}}
