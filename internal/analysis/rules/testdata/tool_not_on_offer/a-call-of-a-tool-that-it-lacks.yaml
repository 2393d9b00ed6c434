tools: [get_order]
steps:
  - user: Cancel order B-20931.
  - fail: [cancel_order, '{"id":"B-20931"}', 'Error: unknown function cancel_order']
  - reply: 'Sorry, that failed.'
want: [tool_not_on_offer]
