tools: [get_order, cancel_order]
steps:
  - user: Cancel order B-20931.
  - call: [get_order, '{"id":"B-20931"}', '{"state":"cancelled"}']
  - reply: Your order has been cancelled.
want: []
