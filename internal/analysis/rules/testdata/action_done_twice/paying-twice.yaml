tools: [pay_bill]
steps:
  - user: Pay my bill.
  - call: [pay_bill, '{"bill":"gas"}', 'ok']
  - call: [pay_bill, '{"bill":"gas"}', 'ok']
  - reply: It is paid.
want: [action_done_twice]
