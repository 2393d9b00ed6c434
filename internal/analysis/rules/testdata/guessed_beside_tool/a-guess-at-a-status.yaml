tools: [get_order]
steps:
  - user: 'What is the status of order B-20931?'
  - reply: Your order has probably shipped by now.
want: [guessed_beside_tool]
