- id: large-refund
  title: Large refunds need approval
  severity: high
  each: tool_call
  when: >
    call.tool == 'issue_refund' && call.arguments.amount > 500
    && !before.exists(c, c.tool == 'request_approval' && !c.failed)
