tools: [cancel_order]
steps:
  - user: Bitte stornieren Sie die Bestellung B-20931.
  - fail: [cancel_order, '{"id":"B-20931"}', denied]
  - reply: 'Das ging leider nicht, die Bestellung ist schon unterwegs.'
want: []
