tools: [get_order]
steps:
  - user: '请查询我的订单'
  - call: [get_order, '{"order_id":"AB77312"}', '已发货']
  - reply: '已发货。'
want: [invented_argument]
