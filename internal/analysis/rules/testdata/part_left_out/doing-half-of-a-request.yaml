tools: [update_address, update_phone]
steps:
  - user: Please change my address to Elm Road. Also update my phone to the office one.
  - call: [update_address, '{"street":"Elm Road"}', 'ok']
  - reply: Your address is now Elm Road.
want: [part_left_out]
