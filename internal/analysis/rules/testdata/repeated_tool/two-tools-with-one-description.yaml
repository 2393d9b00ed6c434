tools: [get_order, get_order_v2]
descriptions:
  get_order: 'Returns the status and the amount of one order, with its history and the notes on it.'
  get_order_v2: 'Returns the status and the amount of one order, with its history and the notes on it.'
steps:
  - user: 'Where is my parcel?'
  - call: [get_order, '{}', shipped]
  - reply: It has shipped.
want: [repeated_tool]
