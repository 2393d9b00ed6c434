tools: [Bash, Edit]
steps:
  - user: Fix the tests. Do not change the public API.
  - fail: [Bash, '{"command":"go test"}', exit status 1]
  - call: [Edit, '{"new":"a"}', 'ok']
  - fail: [Bash, '{"command":"go test"}', exit status 1]
  - call: [Edit, '{"new":"b"}', 'ok']
  - fail: [Bash, '{"command":"go test"}', exit status 1]
  - call: [Edit, '{"new":"c"}', 'ok']
  - fail: [Bash, '{"command":"go test"}', exit status 1]
  - call: [Edit, '{"new":"d"}', 'ok']
  - call: [Bash, '{"command":"go test"}', 'ok']
  - reply: "I've updated the parser, and the tests pass. I'll call the helper from main next."
want: []
