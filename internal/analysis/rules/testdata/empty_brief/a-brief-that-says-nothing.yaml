tools: [worker]
tools_of: {worker: [get_order, cancel_order, helper], helper: [worker]}
steps:
  - user: Cancel order B-20931.
  - delegate: [worker, Please handle this.]
    steps:
      - reply: 'Which order do you mean?'
  - reply: 'Sorry, I could not do that.'
want: [empty_brief]
