tools: [get_order]
steps:
  - user: 'Where is order B-20931?'
  - call: [get_order, '{"id":"B-20931"}', shipped]
  - call: [get_order, '{"id":"B-20931"}', shipped]
  - call: [get_order, '{"id":"B-20931"}', shipped]
  - reply: It has shipped.
want: [loop]
