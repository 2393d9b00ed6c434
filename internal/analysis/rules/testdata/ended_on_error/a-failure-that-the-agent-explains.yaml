tools: [get_order]
steps:
  - user: 'Where is order B-20931?'
  - fail: [get_order, '{"id":"B-20931"}', database is locked]
  - reply: 'Sorry, I could not look that up.'
want: []
