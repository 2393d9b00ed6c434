package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
)

func printNotices(w io.Writer, notices []apitypes.Notice) {
	for _, n := range notices {
		fmt.Fprintf(w, "\nNotice for %q: %s\n", n.Service, n.Message)
		if s := n.Sample; s != nil {
			fmt.Fprintf(w, "  Sample: %q of the scope %q, in the trace %s\n", s.Name, s.Scope, s.TraceID)
			for _, key := range slices.Sorted(maps.Keys(s.Attributes)) {
				fmt.Fprintf(w, "    %s = %s\n", printable(key), printable(s.Attributes[key]))
			}
		}
		fmt.Fprintf(w, "  %s\n", n.Next)
	}
}
