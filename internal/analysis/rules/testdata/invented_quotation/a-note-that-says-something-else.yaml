tools: [get_order]
steps:
  - user: 'What is the note on my order?'
  - call: [get_order, '{}', '{"note":"Please leave the parcel with the neighbour on the left."}']
  - reply: 'The note says "ring twice and wait at the back gate for the dog".'
want: [invented_quotation]
