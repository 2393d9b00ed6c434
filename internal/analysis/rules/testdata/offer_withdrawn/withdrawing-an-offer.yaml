tools: [get_order, cancel_order]
steps:
  - user: The lamp is too dear.
  - reply: 'Would you like me to remove the lamp?'
  - user: Yes.
  - reply: "I can't remove single items."
want: [offer_withdrawn]
