tools: [get_order]
steps:
  - user: 'Give my last order as JSON.'
  - reply: Sure
  - {node: parse, throw: 'JSONDecodeError: Expecting value'}
want: [crash]
