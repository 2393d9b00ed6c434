- id: timed
  title: A tool fails again
  when: call.failed && before.exists(c, c.failed && c.tool == call.tool)
