system: "# Policy\nGreet people by name. Keep personal details out of replies, and give every amount with its currency. Offer one next step at the end.\n# Policy again\nGreet people by name. Keep personal details out of replies, and give every amount with its currency. Offer one next step at the end.\n"
tools: [get_order]
steps:
  - user: 'Where is my parcel?'
  - call: [get_order, '{}', shipped]
  - reply: It has shipped.
want: [repeated_text]
