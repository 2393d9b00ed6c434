system: After a return the customer will get a label by email.
tools: [get_order]
steps:
  - user: 'What happens after a return?'
  - reply: You will receive an email with a label.
want: []
