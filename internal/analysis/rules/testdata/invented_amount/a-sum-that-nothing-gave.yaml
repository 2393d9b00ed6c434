tools: [get_invoice]
steps:
  - user: 'What do I owe?'
  - call: [get_invoice, '{}', '{"total":120}']
  - reply: You owe $873.41.
want: [invented_amount]
