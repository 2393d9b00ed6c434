tools: [search_docs]
steps:
  - user: 'How do I report errors?'
  - call: [search_docs, '{"query":"errors"}', Use problem details.]
  - reply: 'Follow RFC-9457 with status code 404, and see CVE-2021-44228. An order id looks like ORD-12345.'
want: []
