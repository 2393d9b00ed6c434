tools: [worker]
tools_of: {worker: [cancel_order]}
steps:
  - user: Cancel order B-20931. Do not send any email to my office address.
  - delegate: [worker, Cancel order B-20931.]
    steps:
      - call: [cancel_order, '{"id":"B-20931"}', 'ok']
      - reply: It is cancelled.
  - reply: It is cancelled.
want: [constraint_dropped_at_handoff]
