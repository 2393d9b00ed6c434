tools: [cancel_order]
steps:
  - user: 'Please cancel the order that I made, B-20931, and answer in Japanese.'
  - fail: [cancel_order, '{"id":"B-20931"}', denied]
  - reply: '申し訳ありません、キャンセルできませんでした。'
want: []
