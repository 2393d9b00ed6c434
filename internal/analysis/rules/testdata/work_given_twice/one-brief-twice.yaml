tools: [worker]
tools_of: {worker: [get_order, cancel_order, helper], helper: [worker]}
steps:
  - user: 'Where is order B-20931?'
  - delegate: [worker, Find the status of order B-20931.]
    steps:
      - call: [get_order, '{"id":"B-20931"}', shipped]
      - reply: It has shipped.
  - delegate: [worker, Find the status of order B-20931.]
    steps:
      - call: [get_order, '{"id":"B-20931"}', shipped]
      - reply: It has shipped.
  - reply: It has shipped.
want: [work_given_twice]
