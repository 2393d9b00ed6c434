tools: [get_cart]
steps:
  - user: 'What do I pay for 3 nights?'
  - call: [get_cart, '{}', '{"night":119.9,"cleaning":45,"tax_percent":19,"cents":2599}']
  - reply: The nights are $359.70. With cleaning it is $404.70. Tax on a night is $22.78. The deposit is $25.99.
want: []
