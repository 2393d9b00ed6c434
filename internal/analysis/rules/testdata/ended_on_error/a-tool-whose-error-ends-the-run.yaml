tools: [get_order]
steps:
  - user: 'Where is order B-20931?'
  - fail: [get_order, '{"id":"B-20931"}', database is locked]
  - throw: database is locked
want: [ended_on_error]
