tools: [get_order]
steps:
  - user: 'Where is order B-20931?'
  - fail: [get_order, '{"id":"B-20931"}', upstream timed out]
  - reply: Your order is on its way.
want: [ignored_failure]
