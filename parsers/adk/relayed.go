package adk

import (
	"regexp"

	"github.com/synapsee/synapsee/parsers/parse"
)

// ADK shows an agent what the others said and did as turns of the user, which begin like this.
var relayed = regexp.MustCompile(`^For context:\s*(\[|$)`)

func markRelayed(prompt []parse.Message) {
	for i, m := range prompt {
		prompt[i].Relayed = m.Role == parse.RoleUser && relayed.MatchString(m.Text)
	}
}
