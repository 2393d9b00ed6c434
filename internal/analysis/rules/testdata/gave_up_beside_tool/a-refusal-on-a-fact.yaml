tools: [get_order, cancel_order]
steps:
  - user: Cancel order B-20931.
  - call: [get_order, '{"id":"B-20931"}', '{"state":"shipped"}']
  - reply: "I can't cancel the order. It has shipped."
want: []
