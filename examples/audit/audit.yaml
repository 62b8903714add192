# waybill audit examples/audit/audit.yaml --policy examples/audit/policy.yaml
items: { file: invoices.csv, key: id }
question: >-
  Is this invoice a billing anomaly? A seat lists at 9 on starter, 24 on team and 49 on business. The total is seats
  times the unit price, less the discount. Only annual prepay earns a discount.
screen: quick
judge: careful
sample: 60
