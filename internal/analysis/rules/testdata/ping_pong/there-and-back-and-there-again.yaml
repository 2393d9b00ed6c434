tools: [worker]
tools_of: {worker: [get_order, cancel_order, helper], helper: [worker]}
steps:
  - user: Cancel order B-20931.
  - delegate: [worker, Cancel order B-20931.]
    steps:
      - delegate: [helper, 'This one is for you: order B-20931.']
        steps:
          - delegate: [worker, 'No, cancelling B-20931 is your department.']
            steps:
              - call: [cancel_order, '{"id":"B-20931"}', 'ok']
              - reply: It is cancelled.
          - reply: It is cancelled.
      - reply: It is cancelled.
  - reply: It is cancelled.
want: [ping_pong]
