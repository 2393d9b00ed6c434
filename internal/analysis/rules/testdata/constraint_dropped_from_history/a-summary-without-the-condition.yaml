tools: [get_order, cancel_order]
steps:
  - user: 'Where is order B-20931? Do not send any email to my office address.'
  - call: [get_order, '{"id":"B-20931"}', open]
  - reply: It is open.
  - summarise: 'So far: B-20931.'
  - user: Cancel it.
  - call: [cancel_order, '{"id":"B-20931"}', 'ok']
  - reply: It is cancelled.
want: [constraint_dropped_from_history]
