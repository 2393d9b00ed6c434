tools: [get_order]
steps:
  - user: 'طلبي رقم ٤٨٢٩١٣'
  - call: [get_order, '{"order_id":"482913"}', 'ok']
  - reply: 'تم'
  - user: '我的订单号是ＡＢ７７３１２，请查询'
  - call: [get_order, '{"order_id":"AB77312"}', '已发货']
  - reply: '订单AB77312已发货。'
want: []
