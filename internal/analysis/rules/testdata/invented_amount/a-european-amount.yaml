tools: [get_invoice]
steps:
  - user: 'Was kostet die Rechnung?'
  - call: [get_invoice, '{}', '{"total":1234.5}']
  - reply: 'Die Rechnung ist 1.234,50 € hoch.'
want: []
