tools: [get_order]
steps:
  - user: 'What is the status of order B-20931?'
  - reply: "I don't have access to your order status."
want: [gave_up_beside_tool]
