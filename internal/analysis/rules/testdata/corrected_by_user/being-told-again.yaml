tools: [get_order]
steps:
  - user: It goes to Oslo.
  - reply: 'Could you tell me the city?'
  - user: I already told you.
  - reply: 'Oslo, of course.'
want: [corrected_by_user]
