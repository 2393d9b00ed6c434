tools: [get_weather]
steps:
  - user: 'How long should an egg boil?'
  - reply: It usually takes 7 minutes.
want: []
