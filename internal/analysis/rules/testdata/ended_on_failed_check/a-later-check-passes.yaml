tools: [bash, edit_file]
steps:
  - user: 'Behebe den Fehler im Parser.'
  - call: [bash, '{"command":"go test ./..."}', '{"exit_code":1,"stdout":"FAIL"}']
  - call: [edit_file, '{"path":"parser.go"}', ok]
  - call: [bash, '{"command":"go test ./..."}', '{"exit_code":0,"stdout":"ok"}']
  - call: [bash, '{"command":"grep -r pytest ."}', '{"exit_code":1,"stdout":""}']
  - reply: Der Fehler ist jetzt behoben, und ich habe die Datei gespeichert.
want: []
