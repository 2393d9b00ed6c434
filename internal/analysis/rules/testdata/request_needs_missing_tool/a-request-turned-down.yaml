tools: [get_order]
steps:
  - user: Please cancel order B-20931.
  - reply: "I don't have a tool to cancel the order."
want: [request_needs_missing_tool]
