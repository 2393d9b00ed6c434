tools: [get_order]
steps:
  - user: 'Where is my parcel?'
  - call: [get_order, '{}', open]
  - reply: It is open. I will email you when it ships.
want: [promise_without_means]
