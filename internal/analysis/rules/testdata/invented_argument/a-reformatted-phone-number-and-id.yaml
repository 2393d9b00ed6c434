tools: [find_account]
steps:
  - user: My phone is 555 010 2233 and the order is ord 88213.
  - call: [find_account, '{"phone_number":"5550102233","order_id":"ORD-88213"}', found]
  - reply: I found it.
want: []
