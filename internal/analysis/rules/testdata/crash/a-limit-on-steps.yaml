tools: [get_order]
steps:
  - user: 'List my orders.'
  - call: [get_order, '{"page":1}', more to come]
  - throw: 'GraphRecursionError: Recursion limit of 2 reached'
want: [crash]
