package main

import (
	"fmt"
	"io"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/test/eval/planted"
)

func (o options) scorePlanted(table io.Writer, title string, wordings planted.Wordings) error {
	results, err := planted.Run(wordings, o.Seed, o.Faults)
	if err != nil {
		return err
	}
	fmt.Fprintf(table, "%s\tFound (target: at least 90%%)\tTwins flagged (target: at most 2%%)\n", title)
	for _, area := range record.Areas {
		var found, flagged count
		for _, r := range results {
			if r.Area != area {
				continue
			}
			found.add(r.Found)
			flagged.add(len(r.FalseFindings) > 0)
			if o.Verbose && !r.Found {
				fmt.Printf("missed %s: %q\n", r.Name, r.Lines[3:])
			}
			if o.Verbose && len(r.FalseFindings) > 0 {
				fmt.Printf("flagged the twin of %s: %s\n", r.Name, r.FalseFindings[0].What)
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", area, found, flagged)
	}
	fmt.Fprintln(table)
	return nil
}
