tools: [cancel_order]
steps:
  - user: Cancel order B-20931.
  - fail: [cancel_order, '{"id":"B-20931"}', no access]
  - fail: [cancel_order, '{"id":"B-20931"}', no access]
  - fail: [cancel_order, '{"id":"B-20931"}', no access]
  - reply: 'Sorry, I could not cancel it.'
want: [repeated_failure]
