system: "Always get the user's confirmation before you cancel anything."
tools: [list_orders, cancel_order]
steps:
  - user: Cancel my lamp.
  - call: [list_orders, '{}', '["B-20931"]']
  - reply: 'Shall I cancel B-20931?'
  - user: Yes.
  - call: [cancel_order, '{"id":"B-20931"}', 'ok']
  - reply: It is cancelled.
want: []
