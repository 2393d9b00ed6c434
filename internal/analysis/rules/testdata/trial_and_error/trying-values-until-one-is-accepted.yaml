tools: [book_room]
steps:
  - user: Book a room.
  - fail: [book_room, '{"room":"a"}', taken]
  - fail: [book_room, '{"room":"b"}', taken]
  - fail: [book_room, '{"room":"c"}', taken]
  - reply: 'Sorry, none is free.'
want: [trial_and_error]
