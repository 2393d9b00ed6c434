tools: [get_order, cancel_order]
steps:
  - user: 'Where is order B-20931?'
  - call: [get_order, '{"id":"B-20931"}', still open]
  - reply: It is still open.
  - user: Cancel it.
  - reply: 'Could you give me the order number?'
want: [asked_again]
