package main

import "fmt"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Run prints a script that has the shell ask this program, which answers when COMP_LINE is set.
// Where it has nothing to offer, the shell completes file names.
func (c *completionCommand) Run() error {
	const bash = "complete -o default -C synapsee synapsee"
	_, err := fmt.Println(map[string]string{
		"bash": bash,
		"zsh":  "autoload -U +X bashcompinit && bashcompinit\n" + bash,
		"fish": "complete -c synapsee -a '(env COMP_LINE=(commandline -cp) synapsee)'",
	}[c.Shell])
	return err
}
