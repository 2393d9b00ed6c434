tools: [get_order]
steps:
  - user: See the attached photo of my receipt.
  - call: [get_order, '{"order_id":"ORD-88213"}', shipped]
  - reply: It has shipped.
want: []
