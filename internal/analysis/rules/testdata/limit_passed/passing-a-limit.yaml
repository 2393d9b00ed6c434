system: An order takes at most one coupon.
tools: [place_order]
steps:
  - user: Order it with SAVE-101 and SAVE-202.
  - call: [place_order, '{"coupon_codes":["SAVE-101","SAVE-202"]}', 'ok']
  - reply: It is placed.
want: [limit_passed]
