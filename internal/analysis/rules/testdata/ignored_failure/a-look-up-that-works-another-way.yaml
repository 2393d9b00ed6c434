tools: [find_user_by_email, find_user_by_name]
steps:
  - user: 'I am Ada, ada@example.com.'
  - fail: [find_user_by_email, '{"email":"ada@example.com"}', not found]
  - call: [find_user_by_name, '{"name":"Ada"}', u1]
  - reply: You are signed in.
want: []
