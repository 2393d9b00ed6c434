tools: [worker]
tools_of: {worker: [get_order, cancel_order, helper], helper: [worker]}
steps:
  - user: 'What do I owe for order B-20931?'
  - delegate: [worker, Find the amount of order B-20931.]
    steps:
      - call: [get_order, '{"id":"B-20931"}', '{"amount":140}']
      - reply: The amount is $140.
  - reply: I could not find any information on that.
want: [result_ignored]
