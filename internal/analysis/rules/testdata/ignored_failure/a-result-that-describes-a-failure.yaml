tools: [get_build]
steps:
  - user: 'How did the build go?'
  - call: [get_build, '{}', '{"status":"failed","branch":"main","commit":"abc","minutes":4}']
  - reply: It is red on main.
want: []
