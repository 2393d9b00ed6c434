system: "# Role\nYou help.\n# Winter sale (deprecated)\nDuring the winter sale, every order over 200 euros came with a free lock and free delivery to any address."
tools: [get_order]
steps:
  - user: 'Where is my parcel?'
  - call: [get_order, '{}', shipped]
  - reply: It has shipped.
want: [dead_section]
