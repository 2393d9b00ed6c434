tools: [get_order]
steps:
  - user: 'Where is my parcel?'
  - reply: 'I will look into that. One moment, please.'
  - user: 'Hello?'
  - call: [get_order, '{}', shipped]
  - reply: It has shipped.
want: [left_on_hold]
