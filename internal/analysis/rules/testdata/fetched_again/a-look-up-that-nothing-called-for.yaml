tools: [get_order]
steps:
  - user: 'Where is order B-20931?'
  - call: [get_order, '{"id":"B-20931"}', '{"state":"open","items":2}']
  - reply: It is open.
  - user: 'How many items does the order contain?'
  - call: [get_order, '{"id":"B-20931"}', '{"state":"open","items":2}']
  - reply: It has 2 items.
want: [fetched_again]
