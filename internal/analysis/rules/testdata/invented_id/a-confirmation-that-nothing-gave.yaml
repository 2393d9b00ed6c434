tools: [book_room]
steps:
  - user: Book a room.
  - call: [book_room, '{}', 'ok']
  - reply: Your confirmation number is ZX-48213.
want: [invented_id]
